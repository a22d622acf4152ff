// Puts the page together: the header, the timeline, the tabs and the chosen view.

import { el, fill } from "../dom.js";
import { SELECTION_KEYS } from "../state.js";
import { view as timelineView } from "../timeline/timeline.js";
import { hideTooltip } from "../tooltip.js";
import { prose } from "../widgets.js";
import { CommandBar } from "./command.js";
import { explainRequestError } from "./failure.js";
import { FilterBar } from "./filters.js";
import { listenToKeys, showHelp } from "./keyboard.js";
import { Follower } from "./live.js";
import { Loader } from "./loader.js";
import { Navigation } from "./navigation.js";
import { Slot } from "./slot.js";
import { tabs } from "./tabs.js";
import { themeEvents, toggleTheme } from "./theme.js";
import { TimelinePanel } from "./timeline_panel.js";
import { VIEWS } from "./views.js";

/** @typedef {import("../view.js").View} View */
/** @typedef {import("../api.js").RequestError} RequestError */

/**
 * @param {Navigation} navigation
 * @param {Follower} follower
 * @param {Loader} loader
 * @returns {import("../view.js").Page}
 */
function pageOf(navigation, follower, loader) {
  return {
    get state() {
      return navigation.state;
    },
    get status() {
      return follower.status;
    },
    go: (changes) => navigation.go(changes),
    adjust: (changes) => navigation.adjust(changes),
    href: (changes) => navigation.href(changes),
    watch: (listener) => navigation.watch(listener),
    ask: (query) => loader.ask(query),
    refresh: () => loader.update(),
  };
}

export class Shell {
  /** @type {Map<View, Slot>} */ #slots = new Map();
  /** @type {Slot | null} */ #timeline = null;
  #views;
  #navigation;
  /** @type {Follower} */ #follower;
  #page;
  #filters;
  /** @type {Loader} */
  #loader = new Loader({ jobs: () => this.#plan(), onOutcome: (error) => this.#report(error) });
  #panel = new TimelinePanel(() => this.#loader.update());
  #command = new CommandBar();
  #banner = el("div", { class: "banner", role: "alert", hidden: true });
  #main = el("main");

  /** @param {import("../api.js").Status} status */
  constructor(status) {
    this.#views = VIEWS.filter((view) => status.has_trace || !view.needsTrace);
    this.#navigation = new Navigation(this.#views, status.options);
    this.#follower = new Follower(status, {
      onChange: () => this.#loader.reload(),
      onOutcome: (error) => this.#report(error),
    });
    this.#page = pageOf(this.#navigation, this.#follower, this.#loader);
    this.#filters = new FilterBar(this.#page);

    fill(
      document.body,
      this.#header(),
      this.#banner,
      status.has_trace && [this.#panel.content, this.#panel.grip],
      tabs(this.#page, this.#views),
      this.#filters.element,
      this.#main,
      this.#command.element,
      [...document.querySelectorAll(".tooltip")],
    );
    if (status.has_trace)
      this.#timeline = new Slot(timelineView, this.#page, this.#panel.content, []);

    this.#navigation.watch(() => this.#onState());
    themeEvents.addEventListener("change", () => this.#visible().forEach((slot) => slot.repaint()));
    listenToKeys(
      this.#shortcuts(),
      () => this.#visible(),
      () => this.#focusView(),
    );
  }

  /** The chosen view, which is mounted when it is first needed. */
  get #current() {
    const { view } = this.#navigation;
    const slot = this.#slots.get(view) ?? this.#mount(view);
    this.#slots.set(view, slot);
    return slot;
  }

  /** @param {View} view */
  #mount(view) {
    return new Slot(view, this.#page, this.#main, timelineView.keys ?? []);
  }

  #visible() {
    return this.#timeline && this.#panel.isOpen ? [this.#current, this.#timeline] : [this.#current];
  }

  #subject() {
    const { command, sources } = this.#page.status;
    return command || sources.join(" ");
  }

  #header() {
    const { sources, has_base, has_trace, version } = this.#page.status;
    const baseChip = el("span", { class: "chip" }, "less a base profile");
    this.#page.watch((state) => (baseChip.hidden = !has_base || Boolean(state.no_base)));
    const onHelp = () => this.#showHelp();
    return el(
      "header",
      {},
      el("img", { src: "assets/icon.svg", alt: "", width: 16, height: 16 }),
      el("strong", { title: `Version ${version}` }, "Sonde"),
      el("h1", { title: [this.#subject(), ...sources].join("\n") }, this.#subject()),
      baseChip,
      this.#follower.element,
      has_trace && this.#panel.button,
      el("button", { onclick: toggleTheme, title: "Light or dark (T)" }, "Theme"),
      el("button", { onclick: onHelp, title: "Keys (?)", "aria-label": "Keys" }, "?"),
    );
  }

  #onState() {
    const { view } = this.#navigation;
    const hadFocus = this.#main.contains(document.activeElement);
    const isSwitch = this.#slots.get(view)?.element.hidden !== false;
    for (const [each, slot] of this.#slots) slot.element.hidden = each !== view;
    this.#filters.draw(view);
    for (const slot of this.#visible()) slot.pane.onState?.(this.#page.state);
    if (isSwitch) {
      hideTooltip();
      document.title = `${view.title} · ${this.#subject()} · Sonde`;
      if (hadFocus) this.#focusView();
    }
    this.#loader.update();
  }

  #plan() {
    const { state, status } = this.#page;
    const jobs = this.#visible().map((slot) => {
      const held = slot === this.#timeline ? state : this.#follower.hold(state);
      return { slot, plan: slot.plan(held, status) };
    });
    const { pane, view } = this.#current;
    const { plan } = jobs[0];
    const query = pane.command ? pane.command(plan.state) : plan.needs[0]?.query;
    this.#command.draw(query, status, Boolean(view.usesStacks));
    this.#filters.drawMeasures();
    return jobs;
  }

  /** @param {RequestError | null} error */
  #report(error) {
    this.#banner.hidden = !error;
    if (!error) return;
    const { title, advice } = explainRequestError(error, this.#page.status.is_live);
    const retry = el("button", { onclick: () => this.#loader.reload() }, "Try again");
    fill(this.#banner, el("strong", {}, title), el("span", {}, prose(advice)), retry);
  }

  #focusView() {
    const { body } = this.#current;
    // Some may be hidden, and so refuse it.
    for (const target of [...body.querySelectorAll('[tabindex="0"]'), body]) {
      if (target instanceof HTMLElement) target.focus({ preventScroll: true });
      if (document.activeElement === target) return;
    }
    if (document.activeElement instanceof HTMLElement) document.activeElement.blur();
  }

  #focusSearch() {
    const input = this.#current.toolbar.querySelector("input[type=search]");
    if (input instanceof HTMLInputElement) input.select();
    else this.#filters.toggleFields();
  }

  #showHelp() {
    const views = this.#visible().map((slot) => slot.view);
    showHelp(this.#shortcuts(), views);
  }

  /** @param {number} index */
  #openTab(index) {
    this.#page.go({ view: this.#views.at(index % this.#views.length)?.name });
    this.#focusView();
  }

  /** @returns {import("./keyboard.js").Shortcut[]} */
  #shortcuts() {
    const digits = "123456789".slice(0, this.#views.length);
    const tab = () => this.#views.indexOf(this.#navigation.view);
    const cleared = Object.fromEntries(SELECTION_KEYS.map((key) => [key, null]));
    const ofTraces = [
      { keys: "x", meaning: "clear the range and threads", run: () => this.#page.go(cleared) },
      { keys: "t", meaning: "show or hide the timeline", run: () => this.#panel.toggle() },
      { keys: "p", meaning: "pause or resume, when live", run: () => this.#follower.togglePause() },
    ];
    return [
      {
        keys: digits,
        label: `1…${digits.length}`,
        meaning: "go to a view",
        run: (key) => this.#openTab(digits.indexOf(key)),
      },
      { keys: "[", meaning: "previous view", run: () => this.#openTab(tab() - 1) },
      { keys: "]", meaning: "next view", run: () => this.#openTab(tab() + 1) },
      { keys: "v", meaning: "put the focus in the view", run: () => this.#focusView() },
      { keys: "/", meaning: "search", run: () => this.#focusSearch() },
      { keys: "f", meaning: "show or hide the filters", run: () => this.#filters.toggleFields() },
      { keys: "M", meaning: "choose the measure", run: () => this.#filters.focusMeasure() },
      ...(this.#page.status.has_trace ? ofTraces : []),
      { keys: "c", meaning: "copy the command", run: () => this.#command.copy() },
      { keys: "T", meaning: "light or dark", run: toggleTheme },
      { keys: "?", meaning: "this help", run: () => this.#showHelp() },
    ];
  }
}
