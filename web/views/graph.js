// The call graph. Graphviz gives the shapes; names, figures and colours come from the data.

import { queryUrl } from "../api.js";
import { el, fill } from "../dom.js";
import { formatCount, formatPercent, plural } from "../format.js";
import { functionName, showFunctionMenu } from "../functions.js";
import * as nodes from "../stacks/nodes.js";
import { readPicture } from "../stacks/picture.js";
import { Stage, ZOOM_STEP } from "../stacks/stage.js";
import { stackOptions } from "../state.js";
import { Table } from "../table.js";
import { hideTooltip, showTooltip } from "../tooltip.js";
import { choice, emptyState, facts, searchBox, toggle } from "../widgets.js";

/** @typedef {nodes.Place & {flat: number, cum: number}} Node */
/** @typedef {{caller: number, callee: number, value: number}} Edge */
/** @typedef {{functions: Node[], edges: Edge[]}} Graph */
/** @typedef {import("../view.js").Page} Page */

const NODE_COUNTS = ["40", "20", "80", "160", "300"];

/** @param {import("../state.js").State} state */
function optionsOf(state) {
  const nodecount = state.nodecount ?? NODE_COUNTS[0];
  return { ...stackOptions(state), nodecount, call_tree: state.call_tree };
}

/**
 * @param {SVGElement} part
 * @param {number} value
 * @param {nodes.Scale} scale
 */
function heat(part, value, scale) {
  const share = Math.min(1, Math.abs(value / scale.whole) || 0);
  part.style.setProperty("--heat", String(Math.sqrt(share)));
  part.classList.toggle("is-less", value < 0);
}

/**
 * Colours the parts, and has them answer the pointer. Returns those of the nodes.
 * @param {Map<string, SVGElement>} parts
 * @param {Graph} graph
 * @param {nodes.Scale} scale
 */
function animate(parts, { functions, edges }, scale) {
  /** @type {(value: number) => string} */
  const figure = (value) =>
    `${nodes.costText(value, scale)} (${formatPercent(value, scale.whole)})`;
  /** @type {(edge: Edge) => SVGElement | undefined} */
  const arrow = (edge) => parts.get(`N${edge.caller + 1}->N${edge.callee + 1}`);
  /** @type {(part: SVGElement, near: Edge[], pairs: [string, string][]) => void} */
  const explain = (part, near, pairs) => {
    /** @type {(isOn: boolean) => void} */
    const light = (isOn) => near.forEach((edge) => arrow(edge)?.classList.toggle("is-near", isOn));
    part.addEventListener("pointerenter", () => light(true));
    part.addEventListener("pointermove", (event) => showTooltip(event, facts(pairs)));
    part.addEventListener("pointerleave", () => {
      light(false);
      hideTooltip();
    });
  };

  for (const edge of edges) {
    const part = arrow(edge);
    if (!part) continue;
    heat(part, edge.value, scale);
    const [caller, callee] = [functions[edge.caller].name, functions[edge.callee].name];
    explain(
      part,
      [edge],
      [
        ["Caller", caller],
        ["Callee", callee],
        ["Cost", figure(edge.value)],
      ],
    );
  }
  /** @type {Map<Element, Node>} */
  const boxes = new Map();
  functions.forEach((node, position) => {
    const part = parts.get(`N${position + 1}`);
    if (!part) return;
    heat(part, node.cum, scale);
    const attributes = { tabindex: "0", role: "button", "aria-label": node.name };
    for (const [name, value] of Object.entries(attributes)) part.setAttribute(name, value);
    const near = edges.filter((edge) => edge.caller === position || edge.callee === position);
    explain(part, near, [
      ["Name", node.name],
      ["Flat", figure(node.flat)],
      ["Cum", figure(node.cum)],
    ]);
    boxes.set(part, node);
  });
  return boxes;
}

/**
 * Stands in for the picture where there is no Graphviz.
 * @param {Page} page
 */
function makeCallTable(page) {
  /** @type {Table<Edge>} */
  const table = new Table({
    label: "Calls",
    columns: [],
    key: (edge) => `${edge.caller} ${edge.callee}`,
  });
  /** @type {(graph: Graph, scale: nodes.Scale) => HTMLElement} */
  return ({ functions, edges }, scale) => {
    /** @type {(end: "caller" | "callee", title: string) => import("../table.js").Column<Edge>} */
    const column = (end, title) => ({
      name: end,
      title,
      isWide: true,
      cell: (edge) => functionName(page, functions[edge[end]].name),
    });
    const heading = { name: "value", title: "Cost", help: "Of the stacks that have this call" };
    const figures = nodes.costColumns(heading, (/** @type {Edge} */ edge) => edge.value, scale);
    const rows = [...edges].sort((a, b) => Math.abs(b.value) - Math.abs(a.value));
    table.update(rows, {
      columns: [...figures, column("caller", "Caller"), column("callee", "Callee")],
    });
    return table.element;
  };
}

/** @type {import("../view.js").View} */
export const view = {
  name: "graph",
  title: "Graph",
  usesStacks: true,
  keys: ["search", "nodecount", "call_tree"],
  shortcuts: [
    ["← ↑ → ↓", "Pan"],
    ["+ − 0", "Zoom in, out, or to fit"],
    ["Tab, Enter", "Choose a function, and open its menu"],
  ],
  mount(body, page, toolbar) {
    /** @type {Map<Element, Node>} */
    let boxes = new Map();
    /** @type {string | undefined} */
    let drawnSearch;
    /** @type {(target: Element, anchor: import("../menu.js").Anchor) => void} */
    const act = (target, anchor) => {
      const node = boxes.get(target.closest(".node") ?? target);
      if (node) showFunctionMenu(page, anchor, node.name);
    };
    const stage = new Stage("Call graph", act);
    const targetOf = (/** @type {Event} */ event) => /** @type {Element} */ (event.target);
    stage.element.addEventListener("keydown", (event) => {
      if (event.key !== "Enter") return;
      event.preventDefault();
      act(targetOf(event), targetOf(event));
    });
    stage.element.addEventListener("keyup", (event) => {
      if (event.key === "Tab" && boxes.has(targetOf(event))) stage.centre(targetOf(event));
    });

    const callTable = makeCallTable(page);
    const summary = el("span", { class: "muted", role: "status" });
    const counts = NODE_COUNTS.map((count) => /** @type {[string, string]} */ ([count, count]));
    toolbar.append(
      searchBox(page, "search", "Search names"),
      choice(page, "nodecount", "Nodes", counts),
      toggle(page, "call_tree", "Keep callers apart"),
      el("button", { "aria-label": "Zoom out", onclick: () => stage.zoomBy(1 / ZOOM_STEP) }, "−"),
      el("button", { "aria-label": "Zoom in", onclick: () => stage.zoomBy(ZOOM_STEP) }, "+"),
      el("button", { onclick: () => stage.fit() }, "Fit"),
      el("span", { class: "spacer" }),
      summary,
    );

    /**
     * @param {any} result
     * @param {import("../view.js").Update} update
     */
    function drawGraph(result, update) {
      const { state, isRefresh } = update;
      const scale = nodes.scaleOf(result, update);
      const picture = result.functions.length && result.svg ? readPicture(result.svg) : null;
      const keepsPlace = isRefresh && boxes.size > 0;
      hideTooltip();
      boxes = picture ? animate(picture.parts, result, scale) : new Map();
      const left = result.omitted_count ? `, ${formatCount(result.omitted_count)} left out` : "";
      summary.textContent = `${plural(result.functions.length, "node")}${left} · total ${nodes.costText(result.total, scale)}`;
      if (picture) {
        stage.show(picture);
        if (!stage.element.isConnected) fill(body, stage.element);
        const byFlat = [...boxes].sort(([, a], [, b]) => Math.abs(b.flat) - Math.abs(a.flat));
        if (!keepsPlace) stage.open(byFlat[0]?.[0]);
      } else if (result.functions.length) {
        const href = queryUrl({ verb: "dot", options: optionsOf(state) });
        const advice = [
          `${result.svg_error ?? "What it wrote is not SVG"}. Its calls are listed below. `,
          el("a", { href, download: "graph.dot" }, "Download it in the DOT language"),
        ];
        fill(
          body,
          emptyState("Graphviz could not draw the graph", advice),
          callTable(result, scale),
        );
      } else {
        fill(body, nodes.nothingToShow(undefined, update));
      }
    }

    /** @param {string | undefined} search */
    function markMatches(search) {
      const pattern = nodes.searchRegExp(search);
      for (const [box, { name }] of boxes)
        box.classList.toggle("is-match", Boolean(pattern?.test(name)));
      const first = stage.element.querySelector(".is-match");
      if (first && search !== drawnSearch) stage.centre(first);
      drawnSearch = search;
    }

    return {
      queries: (state) => ({ main: { verb: "graph", options: optionsOf(state) } }),
      command: (state) => ({ verb: "svg", options: optionsOf(state) }),
      draw({ main }, update) {
        if (update.changed.has("main")) drawGraph(main, update);
        markMatches(update.state.search);
      },
    };
  },
};
