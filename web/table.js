// A sortable table for the mouse and the keyboard. It keeps its order, its selection and the focus
// when it is given new rows, and makes elements only for those that have been scrolled to.

import { el, fill } from "./dom.js";

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} name
 * @property {string} title
 * @property {(row: Row) => import("./dom.js").Child | import("./dom.js").Child[]} cell
 * @property {(row: Row) => number | string | null} [sortBy] Without it, it cannot be sorted.
 * @property {boolean} [isNumeric] Aligned right, and first sorted from the largest.
 * @property {boolean} [isWide] Takes the width that is left, and cuts its text to fit.
 * @property {string} [help]
 */

/**
 * @template Row
 * @typedef {object} TableOptions
 * @property {string} label
 * @property {Column<Row>[]} columns
 * @property {(row: Row) => string} key What makes a row the same one after an update.
 * @property {string} [order] A column's name, after "-" for descending. Otherwise as given.
 * @property {(order: string) => void} [onSort] For keeping the order in the state.
 * @property {(row: Row) => void} [onSelect] A click, or an arrow key.
 * @property {(row: Row) => void} [onOpen] A double click, or Enter.
 * @property {(row: Row, anchor: import("./menu.js").Anchor) => void} [onMenu] A right click, or `m`.
 * @property {(row: Row, event: KeyboardEvent) => boolean} [onKey] Returns whether it used the key.
 */

const ROWS_AT_ONCE = 100;
const ROWS_PER_PAGE = 20;

/**
 * @param {number | string | null} a
 * @param {number | string | null} b
 */
function compare(a, b) {
  if (a === b) return 0;
  return a === null || (b !== null && a < b) ? -1 : 1;
}

/** @template Row */
export class Table {
  /** @type {TableOptions<Row>} */ #options;
  /** @type {Row[]} */ #given = [];
  /** @type {Row[]} */ #rows = [];
  /** @type {string | null} */ #selectedKey = null;
  #order = "";
  #head = el("tr");
  #body = el("tbody");
  #foot = el("tfoot");

  /** @param {TableOptions<Row>} options */
  constructor(options) {
    this.#options = options;
    this.#order = options.order ?? "";
    const attributes = { class: "table", role: "grid", tabindex: 0, "aria-label": options.label };
    this.element = el("table", attributes, el("thead", {}, this.#head), this.#body, this.#foot);
    this.element.addEventListener("keydown", (event) => this.#onKey(event));
    this.#foot.append(el("tr", {}, el("td")));
    new IntersectionObserver((entries) => {
      if (entries.some((entry) => entry.isIntersecting))
        this.#extendTo(this.#body.rows.length + ROWS_AT_ONCE);
    }).observe(this.#foot);
  }

  /** @returns {Row | undefined} */
  get selected() {
    return this.#rows[this.#selectedIndex()];
  }

  /**
   * @param {Row[]} rows
   * @param {{order?: string, columns?: Column<Row>[]}} [changes]
   */
  update(rows, { order = this.#order, columns = this.#options.columns } = {}) {
    this.#given = rows;
    this.#order = order;
    this.#options = { ...this.#options, columns };

    const sortBy = columns.find((column) => column.name === order.replace(/^-/, ""))?.sortBy;
    const sign = order.startsWith("-") ? -1 : 1;
    this.#rows = sortBy ? [...rows].sort((a, b) => sign * compare(sortBy(a), sortBy(b))) : rows;

    const count = Math.max(ROWS_AT_ONCE, this.#body.rows.length);
    const headings = columns.map((column) => this.#heading(column));
    const shown = this.#rows.slice(0, count).map((row) => this.#row(row));
    fill(this.#head, headings);
    fill(this.#body, shown);
  }

  /**
   * Does not call onSelect.
   * @param {string | null} key
   * @param {{reveals?: boolean}} [how]
   */
  select(key, { reveals = false } = {}) {
    this.#body.querySelector("[aria-selected]")?.removeAttribute("aria-selected");
    this.#selectedKey = key;
    const index = this.#selectedIndex();
    if (reveals) this.#extendTo(index + 1);
    const element = this.#body.rows[index];
    element?.setAttribute("aria-selected", "true");
    if (reveals) element?.scrollIntoView({ block: "nearest" });
  }

  #selectedIndex() {
    return this.#rows.findIndex((row) => this.#options.key(row) === this.#selectedKey);
  }

  /** @param {number} count */
  #extendTo(count) {
    for (const row of this.#rows.slice(this.#body.rows.length, count))
      this.#body.append(this.#row(row));
  }

  /** @param {Column<Row>} column */
  #heading(column) {
    const [rising, falling] = [column.name, `-${column.name}`];
    const [first, second] = column.isNumeric ? [falling, rising] : [rising, falling];
    const onclick = () => {
      this.update(this.#given, { order: this.#order === first ? second : first });
      this.#options.onSort?.(this.#order);
    };
    const sort = this.#order === rising ? "ascending" : this.#order === falling && "descending";
    return el(
      "th",
      { class: classOf(column), title: column.help, "aria-sort": sort },
      column.sortBy ? el("button", { onclick }, column.title) : column.title,
    );
  }

  /** @param {Row} row */
  #row(row) {
    const { columns, key, onOpen, onMenu } = this.#options;
    const element = el(
      "tr",
      { "aria-selected": key(row) === this.#selectedKey && "true" },
      columns.map((column) => el("td", { class: classOf(column) }, column.cell(row))),
    );
    // The arrow keys reach a row, so Tab need not stop at each.
    for (const control of element.querySelectorAll(".function"))
      control.setAttribute("tabindex", "-1");
    element.addEventListener("click", () => this.#choose(row));
    element.addEventListener("dblclick", () => onOpen?.(row));
    element.addEventListener("contextmenu", (event) => {
      if (!onMenu) return;
      event.preventDefault();
      this.#choose(row);
      onMenu(row, event);
    });
    return element;
  }

  /** @param {Row} row */
  #choose(row) {
    const key = this.#options.key(row);
    const isNew = key !== this.#selectedKey;
    this.select(key, { reveals: true });
    if (isNew) this.#options.onSelect?.(row);
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    if (event.ctrlKey || event.metaKey || event.altKey || !this.#rows.length) return;
    if (event.key === "Enter" && event.target !== this.element) return;
    const { onKey, onOpen, onMenu } = this.#options;
    const at = this.#selectedIndex();
    const row = this.#rows[at];
    const last = this.#rows.length - 1;
    const target = {
      ArrowDown: at + 1,
      ArrowUp: at - 1,
      j: at + 1,
      k: at - 1,
      PageDown: at + ROWS_PER_PAGE,
      PageUp: at - ROWS_PER_PAGE,
      Home: 0,
      End: last,
    }[event.key];

    if (at >= 0 && onKey?.(row, event)) return event.preventDefault();
    if (target !== undefined) this.#choose(this.#rows[Math.max(0, Math.min(last, target))]);
    else if (at < 0) return;
    else if (event.key === "Enter" && onOpen) onOpen(row);
    else if (event.key !== "m" && event.key !== "Enter") return;
    else if (onMenu) onMenu(row, this.#body.rows[at] ?? this.element);
    else this.#body.rows[at]?.querySelector(".function")?.dispatchEvent(new Event("click"));
    event.preventDefault();
  }
}

/** @param {{isNumeric?: boolean, isWide?: boolean}} column */
function classOf(column) {
  return column.isNumeric ? "numeric" : column.isWide && "wide";
}
