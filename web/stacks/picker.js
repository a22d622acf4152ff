// The list of functions beside a view that is about one of them.

import { el, fill } from "../dom.js";
import { formatCount } from "../format.js";
import { showFunctionMenu } from "../functions.js";
import { stackOptions } from "../state.js";
import { Table } from "../table.js";
import * as nodes from "./nodes.js";

/** @typedef {nodes.Place & {flat: number, cum: number}} Row */

const ROW_COUNT = 200;

export class FunctionPicker {
  /** @type {Table<Row>} */ #table;
  /** @type {Row[]} */ #rows = [];
  #order = "-flat";
  #ending = el("p", { class: "muted" });

  /** @param {import("../view.js").Page} page */
  constructor(page) {
    this.#table = new Table({
      label: "Functions",
      columns: [],
      key: (/** @type {Row} */ row) => nodes.placeKey(row),
      onSort: (order) => {
        this.#order = order;
        page.refresh();
      },
      onSelect: (row) => page.go({ function: row.name, line: null }),
      onMenu: (row, anchor) => showFunctionMenu(page, anchor, row.name),
    });
    this.element = el("nav", { class: "picker" }, this.#table.element, this.#ending);
  }

  /**
   * @param {import("../state.js").State} state
   * @returns {import("../api.js").Query}
   */
  query(state) {
    const own = { order: this.#order, pattern: nodes.searchPattern(state.search) };
    const options = { ...stackOptions(state), ...own, granularity: null, nodecount: ROW_COUNT };
    return { verb: "table", options };
  }

  /**
   * @param {any} result
   * @param {import("../view.js").Update} update
   */
  draw(result, update) {
    const scale = nodes.scaleOf(result, update);
    const sortBy = () => 0; // as the server has them
    /** @type {(row: Row) => HTMLElement} */
    const name = (row) => el("span", { class: "mono", title: row.name }, row.name);
    this.#rows = result.functions;
    this.#table.update(this.#rows, {
      order: this.#order,
      columns: [
        { name: "name", title: "Function", isWide: true, sortBy, cell: name },
        { ...nodes.FLAT, isNumeric: true, sortBy, cell: (row) => nodes.cost(row.flat, scale) },
        { ...nodes.CUM, isNumeric: true, sortBy, cell: (row) => nodes.cost(row.cum, scale) },
      ],
    });
    const left = result.row_count - this.#rows.length;
    fill(
      this.#ending,
      left > 0 && `Search to reach ${formatCount(left)} more.`,
      !result.row_count && "None.",
    );
  }

  /** @param {string | undefined} name */
  mark(name) {
    if (name !== undefined && this.#table.selected?.name === name) return;
    const row = this.#rows.find((each) => each.name === name);
    this.#table.select(row ? nodes.placeKey(row) : null);
  }
}
