// The page that `sonde html` writes. Its state is the URL's fragment, so Back works in a file too.

import { el, fill } from "../dom.js";
import { themeEvents, toggleTheme } from "../shell/theme.js";
import { fromSearch, toSearch, withChanges } from "../state.js";
import { choice } from "../widgets.js";
import { mountFlame } from "./flame.js";
import { mountOverview } from "./overview.js";
import { mountTop } from "./top.js";

/** @typedef {import("../state.js").State} State */
/** @typedef {import("../state.js").Changes} Changes */
/** @typedef {import("../view.js").Page} Page */
/** @typedef {import("../flame/tree.js").FlameData} FlameData */

/**
 * @typedef {object} Measure
 * @property {string} key Its value of the state's `sample_index`.
 * @property {FlameData} flame
 * @property {FlameData} inverted
 * @property {any} top As `sonde top --json`, with `row_count` rows in each order.
 */

/**
 * @typedef {object} Report
 * @property {string} title
 * @property {string[]} heading
 * @property {any} summary As `sonde summary --json`; null for a profile.
 * @property {Measure[]} measures
 * @property {number} main
 * @property {string[]} texts The `name` and `module` of a row come as indices in this.
 */

/** @typedef {{controls: Node[], body: HTMLElement, draw: (measure: Measure) => void}} Tab */

/** @param {Report} report */
function unpack({ measures, texts }) {
  measures.forEach((measure, index) => {
    const name = measure.flame.measure;
    const isClear = name && !measures.slice(0, index).some((other) => other.key === name);
    measure.key = isClear ? name : String(index);
    for (const row of [measure.flame.names, measure.inverted.names, measure.top.functions].flat())
      Object.assign(row, { name: texts[row.name], module: texts[row.module] });
  });
}

/**
 * As much of the served page's object as the shared widgets use.
 * @returns {Page}
 */
function makePage() {
  /** @type {((state: State) => void)[]} */
  const listeners = [];
  /** @param {State} state */
  const set = (state) => {
    page.state = state;
    for (const listener of listeners) listener(state);
  };
  /** @type {(method: "pushState" | "replaceState") => (changes: Changes) => void} */
  const moving = (method) => (changes) => {
    history[method](null, "", page.href(changes));
    set(withChanges(page.state, changes));
  };
  const page = {
    state: fromSearch(location.hash.slice(1)),
    go: moving("pushState"),
    adjust: moving("replaceState"),
    /** @type {(changes: Changes) => string} */
    href: (changes) => `#${toSearch(withChanges(page.state, changes))}`,
    /** @param {(state: State) => void} listener */
    watch(listener) {
      listeners.push(listener);
      listener(page.state);
    },
  };
  addEventListener("popstate", () => set(fromSearch(location.hash.slice(1))));
  return /** @type {Page} */ (page);
}

/** @param {Report} report */
export function start(report) {
  unpack(report);
  const page = makePage();
  const main = report.measures[report.main];
  const tabs = [
    { name: "overview", title: "Overview", ...mountOverview(page, report) },
    { name: "flame", title: "Flame graph", ...mountFlame(page) },
    { name: "top", title: "Top", ...mountTop(page) },
  ].map((tab) => {
    const onclick = () => page.go({ view: tab.name });
    return { ...tab, button: el("button", { onclick }, tab.title) };
  });

  const keys = [main, ...report.measures.filter((each) => each !== main)].map(({ key }) => key);
  const picker = choice(
    page,
    "sample_index",
    "Measure",
    keys.map((key) => [key, key]),
  );
  const toolbar = el("div", { class: "toolbar" });
  const buttons = tabs.map((tab) => tab.button);
  const theme = el("button", { name: "theme", onclick: toggleTheme }, "Light / dark");
  const title = el("h1", { title: report.title }, report.title);
  const bodies = tabs.map((tab) => tab.body);
  const header = el("header", {}, el("nav", {}, buttons), title, theme);
  document.body.append(header, toolbar, el("main", {}, bodies));

  /** @type {Tab | undefined} */
  let shown;
  const draw = () => {
    const { view, sample_index } = page.state;
    const current = tabs.find((tab) => tab.name === view) ?? tabs[0];
    for (const tab of tabs) {
      tab.body.hidden = tab !== current;
      tab.button.ariaPressed = String(tab === current);
    }
    toolbar.hidden = current === tabs[0];
    if (current !== shown) fill(toolbar, picker, current.controls);
    shown = current;
    current.draw(report.measures.find(({ key }) => key === sample_index) ?? main);
  };
  page.watch(draw);
  themeEvents.addEventListener("change", draw);
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target instanceof HTMLInputElement) return;
    event.preventDefault();
    toolbar.querySelector("input")?.focus();
  });
}
