// One pane of lines or of instructions, with costs in its margin.

import { el, fill } from "../dom.js";
import { functionName } from "../functions.js";
import { cost, costText } from "./nodes.js";

/**
 * @typedef {object} Entry A line or an instruction.
 * @property {number} flat
 * @property {number} cum
 * @property {string} number
 * @property {string} text
 * @property {string} [aside]
 * @property {{name: string, value: number}[]} [calls]
 * @property {string | null} line The line of the shown function that it is, or comes from.
 */

/** @typedef {{heading: import("../dom.js").Child[], entries: Entry[]}} Part */

/** Rows are grouped so that the browser can skip those that are out of sight. */
const ROWS_PER_GROUP = 100;
/** Calls under this part of an entry's cost, as interrupts are, share one row. */
const MINOR_SHARE = 0.05;

/** @param {Entry[]} entries */
function costliest(entries) {
  /** @type {(entry: Entry) => number} */
  const size = (entry) => Math.abs(entry.cum) || Math.abs(entry.flat);
  return entries.length ? entries.reduce((a, b) => (size(b) > size(a) ? b : a)) : undefined;
}

export class Listing {
  /** @type {Map<Entry, HTMLElement>} */ #rows = new Map();
  /** @type {Entry | undefined} */ #cursor;
  #page;
  #onChoose;
  #numberTitle;

  /**
   * @param {import("../view.js").Page} page
   * @param {string} label
   * @param {string} numberTitle
   * @param {(entry: Entry) => void} onChoose
   */
  constructor(page, label, numberTitle, onChoose) {
    this.#page = page;
    this.#onChoose = onChoose;
    this.#numberTitle = numberTitle;
    this.label = label;
    this.element = el("div", { class: "listing", role: "group", tabindex: 0, "aria-label": label });
    this.element.addEventListener("keydown", (event) => this.#onKey(event));
  }

  get entries() {
    return [...this.#rows.keys()];
  }

  /**
   * Keeps its place.
   * @param {Part[]} parts
   * @param {import("./nodes.js").Scale} scale
   */
  update(parts, scale) {
    const cursor = this.#cursor;
    const all = parts.flatMap((part) => part.entries);
    const most = Math.abs(costliest(all)?.cum ?? 0) || 1;
    this.#rows.clear();
    this.#cursor = all.find(
      ({ number, line }) => number === cursor?.number && line === cursor.line,
    );
    const titles = ["Flat", "Cum", this.#numberTitle, this.label].map((title) =>
      el("span", {}, title),
    );
    const sections = parts.map(({ heading, entries }) => {
      const rows = entries.flatMap((entry) => this.#rowsOf(entry, most, scale));
      const groups = [];
      for (let i = 0; i < rows.length; i += ROWS_PER_GROUP) {
        const some = rows.slice(i, i + ROWS_PER_GROUP);
        groups.push(el("div", { class: "code-rows", style: { "--count": some.length } }, some));
      }
      return el("section", {}, el("header", {}, heading), groups);
    });
    const columns = all.reduce(
      (n, { text }) => Math.max(n, text.replaceAll("\t", "    ").length),
      0,
    );
    this.element.style.setProperty("--columns", String(columns));
    const { scrollTop, scrollLeft } = this.element;
    fill(this.element, el("div", { class: "code-row code-titles" }, titles), sections);
    this.element.scrollTo(scrollLeft, scrollTop);
  }

  /**
   * Marks what belongs to a line.
   * @param {string | undefined} line
   */
  mark(line) {
    for (const [entry, row] of this.#rows) {
      row.classList.toggle("is-linked", entry.line === line);
      row.classList.toggle("is-cursor", entry === this.#cursor);
    }
  }

  /**
   * Goes to the costliest entry of a line, or of all if it has none.
   * @param {string | undefined} line
   */
  reveal(line) {
    const linked = this.entries.filter((entry) => entry.line === line);
    this.#cursor =
      costliest(linked.length || (line && this.#cursor) ? linked : this.entries) ?? this.#cursor;
    const row = this.#cursor && this.#rows.get(this.#cursor);
    if (!row) return;
    const top = row.getBoundingClientRect().top - this.element.getBoundingClientRect().top;
    const height = this.element.clientHeight;
    if (top < 0.1 * height || top > 0.9 * height) this.element.scrollTop += top - height / 3;
  }

  /** Forgets its place, for another function. */
  rewind() {
    this.#cursor = undefined;
    this.element.scrollTo(0, 0);
  }

  /**
   * @param {Entry} entry
   * @param {number} most
   * @param {import("./nodes.js").Scale} scale
   */
  #rowsOf(entry, most, scale) {
    /** @type {(value: number) => HTMLElement} */
    const cell = (value) => (value ? cost(value, scale) : el("span"));
    const heat = entry.cum && 6 + 34 * Math.min(1, Math.abs(entry.cum) / most);
    const row = el(
      "div",
      {
        class: entry.cum < 0 ? "code-row is-less" : "code-row",
        style: heat ? { "--heat": `${heat}%` } : null,
        onclick: () => this.#choose(entry),
      },
      [cell(entry.flat), cell(entry.cum), el("span", { class: "muted" }, entry.number)],
      el("code", { title: entry.text.length > 40 && entry.text }, entry.text),
      entry.aside && el("span", { class: "code-aside", title: entry.aside }, entry.aside),
    );
    this.#rows.set(entry, row);
    /** @type {(call: {name: string, value: number}) => boolean} */
    const isMinor = ({ value }) => Math.abs(value) < MINOR_SHARE * Math.abs(entry.cum);
    /** @type {(value: number, callees: import("../dom.js").Child[]) => HTMLElement} */
    const callRow = (value, callees) =>
      el(
        "div",
        { class: "code-row code-call" },
        el("span"),
        cell(value),
        el("span"),
        el("span", { class: value ? "code-callee" : null }, "↳ ", callees),
      );
    const calls = (entry.calls ?? [])
      .filter((call) => !isMinor(call))
      .map(({ name, value }) => callRow(value, [functionName(this.#page, name)]));
    const minor = (entry.calls ?? [])
      .filter(isMinor)
      .flatMap(({ name, value }) => [
        `${costText(value, scale)} `,
        functionName(this.#page, name),
        "  ",
      ]);
    if (minor.length) calls.push(callRow(0, minor));
    return [row, ...calls];
  }

  /** @param {Entry} entry */
  #choose(entry) {
    this.#cursor = entry;
    this.#onChoose(entry);
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    const step = { ArrowDown: 1, j: 1, n: 1, ArrowUp: -1, k: -1, p: -1 }[event.key];
    if (!step || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    const needsCost = event.key === "n" || event.key === "p";
    const stops = this.entries.filter(
      (entry) => !needsCost || entry.cum || entry.flat || entry === this.#cursor,
    );
    const next = stops[this.#cursor ? stops.indexOf(this.#cursor) + step : 0];
    if (!next) return;
    this.#choose(next);
    this.#rows.get(next)?.scrollIntoView({ block: "nearest" });
  }
}
