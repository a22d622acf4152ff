// The call paths that lead to a function, as a list or as a tree of callers.

import { el, fill } from "../dom.js";
import { formatCount, plural } from "../format.js";
import { functionName, stackList } from "../functions.js";
import * as nodes from "../stacks/nodes.js";
import { FunctionPicker } from "../stacks/picker.js";
import { TREE_SHORTCUTS, TreeTable, linkBranches } from "../stacks/tree_table.js";
import { exactPattern, stackOptions } from "../state.js";
import { choice, emptyState, link, searchBox, toggle } from "../widgets.js";

/** @typedef {import("../stacks/tree_table.js").Branch} Branch */
/** @typedef {import("../state.js").State} State */

const FIRST_PATHS = { list: 25, tree: 200 };
const OPEN_LEVELS = 24;
const NOT_TAKEN = { granularity: null, mean: null, drop_negative: null, divide_by: null };

/** @type {Record<string, string>} */
const MODES = {
  outermost: "Each stack counts once, at the first call from its root. The total is the cum.",
  executing: "Only stacks in which it is running. The total is the flat.",
  "executing-base": "Only stacks in which it, or code that was inlined into it, is running.",
  reached: "Every call counts, so that under recursion the total can pass the profile's.",
};

/**
 * Without a chosen function, all that the search finds count as one.
 * @param {State} state
 */
function patternOf(state) {
  return state.function ? exactPattern(state.function) : nodes.searchPattern(state.search);
}

/**
 * @param {any} result
 * @param {Map<string, string>} ids Of paths, so that each keeps its own from one result to the next.
 */
function treeOf(result, ids) {
  /** @type {Branch[]} */
  const branches = [];
  const pending = [
    { node: { name: "", value: result.total, callers: result.tree }, depth: 0, above: "" },
  ];
  for (let next; (next = pending.pop()); ) {
    const { node, depth, above } = next;
    const key = `${above} ${node.name}`;
    const id = ids.get(key) ?? String(ids.size);
    ids.set(key, id);
    const place = { name: node.name, file: "", module: "" };
    branches.push({ id, depth, place, flat: 0, cum: node.value, children: [] });
    for (const caller of [...node.callers].reverse())
      pending.push({ node: caller, depth: depth + 1, above: id });
  }
  return linkBranches(branches);
}

/**
 * @param {import("../view.js").Page} page
 * @param {{value: number, value_error: number | null, stack: string[]}} path
 * @param {nodes.Scale} scale
 */
function pathItem(page, { value, value_error, stack }, scale) {
  const figures = [nodes.cost(value, scale, value_error), nodes.share(value, scale)];
  return el(
    "li",
    {},
    el("div", { class: "entry-cost" }, figures),
    stackList(page, stack, { most: 8 }),
  );
}

/** @type {import("../view.js").View} */
export const view = {
  name: "entries",
  title: "Entries",
  usesStacks: true,
  keys: ["search", "mode", "tree"],
  shortcuts: TREE_SHORTCUTS,
  mount(body, page, toolbar) {
    let pages = 1;
    let drawnShape = "";
    /** @type {Map<string, string>} */
    const ids = new Map();
    const modes = Object.keys(MODES).map((mode) => /** @type {[string, string]} */ ([mode, mode]));
    const meaning = el("span", { class: "muted" });
    toolbar.append(
      searchBox(page, "search", "Search functions"),
      choice(page, "mode", "Mode", modes),
      toggle(page, "tree", "Tree"),
      meaning,
    );
    page.watch((state) => (meaning.textContent = MODES[state.mode ?? "outermost"] ?? ""));

    const picker = new FunctionPicker(page);
    const tree = new TreeTable(page, "Callers");
    const heading = el("header", { class: "subject" });
    const paths = el("div", { class: "entry-paths" });
    const more = nodes.moreButton(() => {
      pages *= 4;
      page.refresh();
    });
    body.append(el("div", { class: "picked" }, picker.element, el("section", {}, heading, paths)));

    /**
     * @param {State} state
     * @returns {import("../api.js").Query | null}
     */
    function entriesQuery(state) {
      const own = { pattern: patternOf(state), mode: state.mode, tree: state.tree };
      const options = { ...stackOptions(state), ...NOT_TAKEN, ...own };
      return own.pattern ? { verb: "entries", options } : null;
    }

    /**
     * @param {any} result
     * @param {State} state
     * @param {nodes.Scale} scale
     */
    function drawTree(result, state, scale) {
      const shape = JSON.stringify([patternOf(state), state.mode, state.sample_index]);
      if (shape !== drawnShape) ids.clear();
      const top = treeOf(result, ids);
      if (shape !== drawnShape) tree.reset(top, OPEN_LEVELS);
      drawnShape = shape;
      const column = { name: "cum", title: "Cost", help: "Of the paths through this caller" };
      const figures = nodes.costColumns(column, (/** @type {Branch} */ row) => row.cum, scale);
      tree.update(top, [...figures, tree.nameColumn("Function, then its callers")]);
      return tree.element;
    }

    /**
     * @param {any} result
     * @param {import("../view.js").Update} update
     */
    function drawEntries(result, update) {
      const { state } = update;
      const scale = nodes.scaleOf({ unit: result.unit, whole: result.magnitude }, update);
      const total = nodes.costText(result.total, scale);
      fill(
        heading,
        state.function ? functionName(page, state.function) : `All that match “${state.search}”`,
        el(
          "span",
          { class: "muted", role: "status" },
          `${total} by ${plural(result.stack_count, "path")}`,
        ),
        state.function && state.search && link(page, { function: null }, "All matches as one"),
      );
      if (!result.stacks.length)
        return fill(paths, emptyState("No paths", "In this mode and selection it has no cost."));
      const left = result.stack_count - result.stacks.length;
      more.textContent = `Show more of the other ${formatCount(left)}`;
      const item = (/** @type {any} */ path) => pathItem(page, path, scale);
      const shown = result.tree
        ? drawTree(result, state, scale)
        : el("ol", {}, result.stacks.map(item));
      fill(paths, shown, left > 0 && more);
    }

    return {
      queries(state) {
        const functions = picker.query(state);
        const query = entriesQuery(state);
        if (!query) return /** @type {Record<string, import("../api.js").Query>} */ ({ functions });
        const nodecount = pages * FIRST_PATHS[state.tree ? "tree" : "list"];
        return { main: { ...query, options: { ...query.options, nodecount } }, functions };
      },
      command: entriesQuery,
      draw({ functions, main }, update) {
        if (update.changed.has("functions")) picker.draw(functions, update);
        picker.mark(update.state.function);
        heading.hidden = !main;
        if (main) drawEntries(main, update);
        else
          fill(
            paths,
            emptyState("Choose a function", "Its entry stacks are the call paths that lead to it."),
          );
      },
    };
  },
};
