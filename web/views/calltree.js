// The call tree. The server sends its heaviest nodes, and more below those that the user opens.

import { el, fill } from "../dom.js";
import * as nodes from "../stacks/nodes.js";
import { TREE_SHORTCUTS, TreeTable, linkBranches } from "../stacks/tree_table.js";
import { stackOptions } from "../state.js";
import { searchBox, toggle } from "../widgets.js";

/** @typedef {import("../stacks/tree_table.js").Branch} Branch */

const MAX_EXPANDED = 256; // the server's limit
const OPEN_LEVELS = 24;

/** @param {any} result */
function treeOf({ nodes: rows, functions }) {
  /** @type {(row: any) => Branch} */
  const branch = (row) => ({
    ...row,
    place: functions[row.function] ?? null,
    isMatch: functions[row.function]?.is_match,
    omittedCount: row.omitted_count,
    children: [],
  });
  return linkBranches(rows.map(branch));
}

/**
 * What makes it another tree, and not the same one with other figures.
 * @param {import("../state.js").State} state
 */
function shapeOf({ sample_index, granularity, inverted, search, focus, show_from }) {
  return JSON.stringify([sample_index, granularity, inverted, search, focus, show_from]);
}

/** @type {import("../view.js").View} */
export const view = {
  name: "calltree",
  title: "Call tree",
  usesStacks: true,
  keys: ["search", "inverted"],
  shortcuts: TREE_SHORTCUTS,
  mount(body, page, toolbar) {
    /** @type {string[]} */
    let expanded = [];
    let drawnShape = "";
    const summary = el("span", { class: "muted", role: "status" });
    toolbar.append(
      searchBox(page, "search", "Only stacks with…"),
      toggle(page, "inverted", "Inverted"),
      el("span", { class: "spacer" }),
      summary,
    );
    const tree = new TreeTable(page, "Call tree", ({ id }) => {
      expanded = [...expanded, id].slice(-MAX_EXPANDED);
      page.refresh();
    });
    const ending = el("div");
    body.append(tree.element, ending);

    return {
      queries(state) {
        const pattern = nodes.searchPattern(state.search);
        const own = { inverted: state.inverted, pattern, expand: expanded.join(".") };
        return { main: { verb: "calltree", options: { ...stackOptions(state), ...own } } };
      },
      command: () => null,
      draw({ main }, update) {
        const { state } = update;
        const scale = nodes.scaleOf(main, update);
        const top = treeOf(main);
        const isNew = shapeOf(state) !== drawnShape;
        const match = isNew && tree.reset(top, state.inverted ? 0 : OPEN_LEVELS);
        drawnShape = top.children.length ? shapeOf(state) : "";

        /** @type {(row: Branch) => import("../dom.js").Child} */
        const flat = (row) => row.flat !== 0 && nodes.cost(row.flat, scale);
        tree.element.hidden = !top.children.length;
        tree.update(top, [
          ...nodes.costColumns(nodes.CUM, (/** @type {Branch} */ row) => row.cum, scale),
          { ...nodes.FLAT, isNumeric: true, cell: flat },
          tree.nameColumn(state.inverted ? "Name, then its callers" : "Name"),
          {
            name: "module",
            title: "Module",
            cell: (row) => row.place && nodes.moduleLabel(row.place),
          },
        ]);
        if (match) tree.select(match);
        fill(ending, !top.children.length && nodes.nothingToShow(state.search, update));
        const [shown, total] = [top.cum, main.total].map((value) => nodes.costText(value, scale));
        summary.textContent = state.search ? `${shown} of ${total}` : `total ${total}`;
      },
    };
  },
};
