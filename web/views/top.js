// The rows of `top`. The server searches and sorts, since the page has only the first of them.

import { el, fill } from "../dom.js";
import { formatCount, plural } from "../format.js";
import { showFunctionMenu } from "../functions.js";
import * as nodes from "../stacks/nodes.js";
import { stackOptions } from "../state.js";
import { Table } from "../table.js";
import { searchBox } from "../widgets.js";

/**
 * @typedef {object} Figures
 * @property {number} flat
 * @property {number} cum
 * @property {number | null} flat_error
 * @property {number | null} cum_error
 * @property {"never" | "partly" | "always"} inlined
 * @typedef {nodes.Place & Figures} Row
 */

const FIRST_ROWS = 200;
const USUAL_ORDER = "-flat";

/**
 * @param {import("../view.js").Page} page
 * @param {nodes.Scale} scale
 * @returns {import("../table.js").Column<Row>[]}
 */
function columnsOf(page, scale) {
  const sortBy = () => 0; // as the server has them
  /** @type {(key: "flat" | "cum") => import("../table.js").Column<Row>[]} */
  const figure = (key) =>
    nodes.costColumns(
      { ...(key === "flat" ? nodes.FLAT : nodes.CUM), sortBy },
      (row) => row[key],
      scale,
      (row) => row[`${key}_error`],
    );
  /** @param {Row} row */
  const label = (row) => [
    ...nodes.placeLabel(page, row),
    row.inlined !== "never" &&
      el("span", { class: "place-mark" }, row.inlined === "partly" ? "partly inlined" : "inlined"),
  ];
  return [
    ...figure("flat"),
    ...figure("cum"),
    { name: "name", title: "Name", isWide: true, sortBy, cell: label },
    { name: "module", title: "Module", sortBy, cell: nodes.moduleLabel },
  ];
}

/** @type {import("../view.js").View} */
export const view = {
  name: "top",
  title: "Top",
  usesStacks: true,
  keys: ["search", "order"],
  shortcuts: [
    ["↑ ↓", "Choose a row"],
    ["Enter", "Show its source"],
    ["m", "Open its menu"],
  ],
  mount(body, page, toolbar) {
    let rowCount = FIRST_ROWS;
    const summary = el("span", { class: "muted", role: "status" });
    const search = searchBox(page, "search", "Search names");
    toolbar.append(search, el("span", { class: "spacer" }), summary);

    /** @type {Table<Row>} */
    const table = new Table({
      label: "Top",
      columns: [],
      key: (/** @type {Row} */ row) => nodes.placeKey(row),
      onSort: (order) => page.go({ order: order === USUAL_ORDER ? null : order }),
      onOpen: (row) => page.go(row.name === row.file ? {} : nodes.sourceOf(row)),
      onMenu: (row, anchor) => showFunctionMenu(page, anchor, row.name),
    });
    const ending = el("div");
    body.append(table.element, ending);
    const more = nodes.moreButton(() => {
      rowCount *= 4;
      page.refresh();
    });

    return {
      queries(state) {
        const own = { order: state.order, pattern: nodes.searchPattern(state.search) };
        const options = { ...stackOptions(state), ...own, nodecount: rowCount };
        return { main: { verb: "table", options } };
      },
      command: (state) => ({
        verb: "top",
        options: { ...stackOptions(state), cum: state.order === "-cum" },
      }),
      draw({ main }, update) {
        const { state } = update;
        const scale = nodes.scaleOf(main, update);
        const order = state.order ?? USUAL_ORDER;
        const left = main.row_count - main.functions.length;
        table.update(main.functions, { order, columns: columnsOf(page, scale) });
        table.element.hidden = !main.row_count;
        more.textContent = `Show more of the other ${formatCount(left)}`;
        fill(ending, main.row_count ? left > 0 && more : nodes.nothingToShow(state.search, update));
        const total = nodes.costText(main.total, scale);
        summary.textContent = `${plural(main.row_count, state.search ? "result" : "row")} · total ${total}`;
      },
    };
  },
};
