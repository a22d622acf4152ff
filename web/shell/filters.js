// The measure, the filters, and a chip for each thing that narrows what is shown.

import { el, fill } from "../dom.js";
import { formatTime } from "../format.js";
import { hasBaseRange, rangeOf, SELECTION_KEYS, STACK_KEYS, SWITCH_KEYS } from "../state.js";
import { choice, searchBox, toggle } from "../widgets.js";

/** @typedef {import("../view.js").Page} Page */
/** @typedef {import("../state.js").State} State */

const MEASURE_MEANINGS = new Map(
  Object.entries({
    samples: "CPU samples",
    cpu: "time on a CPU",
    waits: "times that a thread waited",
    wait: "time spent waiting",
    wall: "time running or waiting",
    alloc_objects: "blocks allocated",
    alloc_space: "bytes allocated",
    inuse_objects: "blocks live at the end",
    inuse_space: "bytes live at the end",
    peak_objects: "blocks live at the peak",
    peak_space: "bytes live at the peak",
    resident_space: "bytes in RAM",
    gc_alloc_objects: "collected blocks allocated",
    gc_alloc_space: "collected bytes allocated",
    zone_calls: "zones entered",
    zone_time: "time in zones",
  }),
);

const GRANULARITIES = ["functions", "filefunctions", "files", "lines", "addresses"];

/** @type {[key: string, hint: string][]} */
const STACK_FIELDS = [
  ["focus", "keep stacks with a match"],
  ["ignore", "drop stacks with a match"],
  ["hide", "leave matching frames out"],
  ["show", "leave all other frames out"],
  ["show_from", "drop the callers of a match"],
  ["prune_from", "drop what a match calls"],
  ["tagfocus", "keep samples with KEY=MATCH"],
  ["tagignore", "drop samples with KEY=MATCH"],
  ["tagroot", "labels as outermost frames"],
];

/** @type {[key: string, hint: string][]} */
const TRACE_FIELDS = [
  ["thread", "id, or pattern of names"],
  ["zone", "only inside this zone"],
  ["pool", "take this pool for the heap"],
];

/** Keys that a control always shows, so that they need no chip. */
const SHOWN_ELSEWHERE = ["from", "to", "sample_index", "granularity", "base_from", "base_to"];

/** @param {string} key */
const spelled = (key) => key.replaceAll("_", "-");

/** @param {State} state */
function rangeText(state) {
  const { fromNs, toNs } = rangeOf(state);
  const from = fromNs === null ? (state.from ?? "start") : formatTime(fromNs);
  const to = toNs === null ? (state.to ?? "end") : formatTime(toNs);
  const length = toNs === null ? "" : ` (${formatTime(toNs - (fromNs ?? 0))})`;
  return `${from} – ${to}${length}`;
}

export class FilterBar {
  #page;
  #measures = el("select", { name: "sample_index", title: "Measure (M)" });
  #button = el("button", { title: "Filter the stacks (f)" }, "Filters");
  #fields = el("div", { class: "filter-fields" });
  #chips = el("div", { class: "chips" });
  #controls;

  /** @param {Page} page */
  constructor(page) {
    this.#page = page;
    this.#measures.addEventListener("change", () =>
      page.go({ sample_index: this.#measures.value }),
    );
    this.#button.addEventListener("click", () => this.toggleFields());
    this.#button.ariaPressed = "false";
    this.#controls = el(
      "div",
      { class: "stack-controls" },
      el("label", {}, "Measure", this.#measures),
      choice(
        page,
        "granularity",
        "By",
        GRANULARITIES.map((name) => [name, name]),
      ),
      this.#button,
    );

    const fields = [...STACK_FIELDS, ...(page.status.has_trace ? TRACE_FIELDS : [])];
    fill(
      this.#fields,
      fields.map(([key, hint]) => {
        const input = searchBox(page, key, spelled(key));
        input.placeholder = hint;
        return el("label", { class: "field" }, el("span", {}, spelled(key)), input);
      }),
      el("div", { class: "switches" }, [
        toggle(page, "hide_external", "Fold system libraries into callers"),
        toggle(page, "noinlines", "Fold inlined functions into callers"),
        toggle(page, "relative_percentages", "Percentages of what is left"),
      ]),
    );
    this.#fields.hidden = true;
    const bar = el("div", { class: "filter-bar" }, this.#controls, this.#chips);
    this.element = el("div", { class: "filters" }, bar, this.#fields);
  }

  focusMeasure() {
    this.#measures.focus();
  }

  toggleFields() {
    if (this.#controls.hidden) return;
    const opens = this.#fields.hidden;
    this.#button.ariaPressed = String(opens);
    this.#fields.hidden = !opens;
    if (opens) this.#fields.querySelector("input")?.focus();
  }

  /** @param {import("../view.js").View} view */
  draw(view) {
    const { state } = this.#page;
    this.#controls.hidden = !view.usesStacks;
    this.#fields.hidden = !view.usesStacks || this.#button.ariaPressed !== "true";
    this.drawMeasures();

    const keys = [...SELECTION_KEYS, ...(view.usesStacks ? STACK_KEYS : [])];
    fill(
      this.#chips,
      (state.from || state.to) && this.#chip("range", rangeText(state), ["from", "to"]),
      view.usesStacks &&
        hasBaseRange(state) &&
        this.#chip("compared with", rangeText({ from: state.base_from, to: state.base_to }), [
          "base_from",
          "base_to",
        ]),
      keys
        .filter((key) => state[key] && !SHOWN_ELSEWHERE.includes(key))
        .map((key) => this.#chip(spelled(key), SWITCH_KEYS.includes(key) ? "" : state[key], [key])),
    );
  }

  drawMeasures() {
    const { state, status } = this.#page;
    const chosen = state.sample_index ?? status.default_sample_type;
    const names = [...new Set([...status.sample_types, chosen])];
    // Rebuilding would close the list under a user who is choosing during a live update.
    if (names.join() !== [...this.#measures.options].map((option) => option.value).join()) {
      const options = names.map((name) => {
        const meaning = status.has_trace && MEASURE_MEANINGS.get(name);
        return el("option", { value: name }, meaning ? `${name}: ${meaning}` : name);
      });
      fill(this.#measures, options);
    }
    if (this.#measures.value !== chosen) this.#measures.value = chosen;
  }

  /**
   * @param {string} label
   * @param {string | undefined} text
   * @param {string[]} keys
   */
  #chip(label, text, keys) {
    const onclick = () => this.#page.go(Object.fromEntries(keys.map((key) => [key, null])));
    return el(
      "span",
      { class: "chip", "data-chip": label, title: text },
      el("span", { class: "muted" }, label),
      text && el("span", { class: "chip-value" }, text),
      el("button", { onclick, "aria-label": `Clear ${label}` }, "×"),
    );
  }
}
