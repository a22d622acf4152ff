// The self-contained page's top tables.

import { el, fill } from "../dom.js";
import { FlameTree } from "../flame/tree.js";
import { basename, formatCount, formatPercent } from "../format.js";
import { exactPattern } from "../state.js";
import { Table } from "../table.js";
import { link, noteList } from "../widgets.js";

/** @typedef {{name: string, module: string} & Record<"flat" | "cum" | "flat_error" | "cum_error", number>} Row */
/** @typedef {import("../table.js").Column<Row>} Column */

/**
 * @param {"flat" | "cum"} name
 * @param {FlameTree} tree It has the unit, and the whole.
 * @returns {Column[]}
 */
function figureColumns(name, tree) {
  /** @param {Row} row */
  const cell = (row) => {
    const error = row[name === "flat" ? "flat_error" : "cum_error"];
    return el("span", { title: error > 0 && `±${tree.amount(error)}` }, tree.amount(row[name]));
  };
  /** @param {Row} row */
  const share = (row) => el("span", { class: "muted" }, formatPercent(row[name], tree.data.whole));
  return [
    { name, title: name, isNumeric: true, cell, sortBy: (row) => Math.abs(row[name]) },
    { name: `${name}_share`, title: `${name}%`, isNumeric: true, cell: share },
  ];
}

/**
 * @param {import("../view.js").Page} page
 * @returns {import("./page.js").Tab}
 */
export function mountTop(page) {
  /** @param {Row} row */
  const inFlame = (row) => ({ view: "flame", search: exactPattern(row.name), zoom: null });
  /** @type {Column[]} */
  const identity = [
    {
      name: "name",
      title: "function",
      isWide: true,
      cell: (row) => link(page, inFlame(row), el("code", { title: row.name }, row.name)),
    },
    { name: "module", title: "module", cell: (row) => basename(row.module) },
  ];
  /** @type {Table<Row>} */
  const table = new Table({
    label: "Top functions",
    columns: identity,
    key: (row) => `${row.name}\n${row.module}`,
    onSort: (order) => page.go({ order }),
    onOpen: (row) => page.go(inFlame(row)),
  });
  const count = el("span", { class: "muted" });
  const notes = el("div");

  return {
    controls: [count],
    body: el("div", {}, notes, table.element),
    draw({ top, flame }) {
      const tree = new FlameTree(flame);
      const order = page.state.order ?? "-flat";
      const by = order.endsWith("cum") ? "cum" : "flat";
      /** @type {Row[]} */
      const rows = [...top.functions].sort((a, b) => Math.abs(b[by]) - Math.abs(a[by]));
      const columns = [...figureColumns("flat", tree), ...figureColumns("cum", tree), ...identity];
      table.update(rows.slice(0, top.row_count), { order, columns });
      fill(notes, noteList(top.warnings));
      const part = `${formatCount(top.row_count)} of ${formatCount(top.function_count)}`;
      count.textContent = `Total ${tree.amount(top.total)}. The first ${part} functions by ${by}.`;
    },
  };
}
