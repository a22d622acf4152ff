// The flame graph: one canvas, or two for the callers and callees of a function.

import { el, fill } from "../dom.js";
import { FlameCanvas } from "../flame/canvas.js";
import { zoomPath } from "../flame/path.js";
import { FlameTree } from "../flame/tree.js";
import { showFunctionMenu } from "../functions.js";
import { hasBaseRange, stackOptions } from "../state.js";
import { emptyState, searchBox, toggle } from "../widgets.js";

/** @typedef {import("../view.js").Page} Page */
/** @typedef {import("../state.js").State} State */

const NO_ZOOM = { zoom: null, zoom_callers: null };
const NO_BASE_RANGE = { base_from: null, base_to: null };

/** The width asked for moves in steps, so that most resizing needs no request. */
const WIDTH_STEP_PX = 400;
const MOST_WIDTH_PX = 16000;

/**
 * The controls that choose what the graph is compared with.
 * @param {Page} page
 */
function comparisonControls(page) {
  const usesBase = el("input", {
    type: "checkbox",
    name: "uses_base",
    onchange: () => page.go({ ...NO_BASE_RANGE, no_base: !usesBase.checked, normalize: null }),
  });
  const baseLabel = el("label", {}, usesBase, "Compare with base");
  const onclick = () => {
    const { state, status } = page;
    const range = { base_from: state.from ?? "0s", base_to: state.to, no_base: status.has_base };
    page.go(hasBaseRange(state) ? { ...NO_BASE_RANGE, normalize: null } : range);
  };
  const rangeButton = el("button", { name: "base_range", onclick }, "Use range as base");
  const normalize = toggle(page, "normalize", "Normalize");
  normalize.title = "Scale to the base's total, so that shares are compared";

  page.watch((state) => {
    const { has_base, has_trace } = page.status;
    usesBase.checked = has_base && !state.no_base;
    baseLabel.hidden = !has_base;
    normalize.hidden = !usesBase.checked && !hasBaseRange(state);
    rangeButton.hidden = !has_trace;
    rangeButton.ariaPressed = String(hasBaseRange(state));
    rangeButton.title = hasBaseRange(state) ? "Stop comparing" : "Then choose another range";
  });
  return [baseLabel, rangeButton, normalize];
}

/**
 * @param {FlameTree} tree
 * @param {State} state
 */
function whyEmpty(tree, state) {
  if (state.pivot) return emptyState("Nothing here has this function", "Try a wider range.");
  if (!tree.data.diff) return emptyState("No samples", "Try another measure, range or filter.");
  const advice = hasBaseRange(state) ? "Drag another range in the timeline." : "";
  return emptyState("No difference", `Every stack costs what it does in the base. ${advice}`);
}

/** @type {import("../view.js").View} */
export const view = {
  name: "flame",
  title: "Flame graph",
  usesStacks: true,
  keys: ["search", "zoom", "zoom_callers", "pivot", "inverted"],
  shortcuts: [
    ["← ↑ → ↓", "Move among the boxes"],
    ["Enter", "Zoom to the box"],
    ["Backspace", "Zoom out by one"],
    ["Esc", "Zoom out fully, then leave callers and callees"],
    ["c", "Callers and callees (or double-click)"],
    ["m", "The function's menu (or right-click)"],
    ["i", "Invert"],
  ],
  mount(body, page, toolbar) {
    /**
     * @param {string} label
     * @param {"zoom" | "zoom_callers"} key
     */
    const makeCanvas = (label, key) => {
      /** @type {import("../flame/canvas.js").Actions} */
      const actions = {
        onZoom(tree, box) {
          const names = tree.lineage(box).map((each) => tree.name(each));
          if (names.length <= (tree.data.pivot ? 1 : 0)) return page.go(NO_ZOOM);
          // The server's answer then adds what was too narrow.
          if (names.length >= tree.data.zoomed) canvas.zoomTo(box);
          page.go({ [key]: zoomPath(names) });
        },
        onPivot: (pivot) => page.go({ ...NO_ZOOM, pivot }),
        onMenu: (name, at) => showFunctionMenu(page, at, name, { changes: NO_ZOOM }),
      };
      const canvas = new FlameCanvas(label, actions, key === "zoom_callers");
      return canvas;
    };
    const callers = makeCanvas("Callers", "zoom_callers");
    const graph = makeCanvas("Flame graph", "zoom");
    const empty = el("div", { hidden: true });
    callers.element.hidden = true;
    body.classList.add("flame-view");
    body.append(callers.element, graph.element, empty);

    const invert = () => page.go({ ...NO_ZOOM, inverted: !page.state.inverted });
    const unpivot = () => page.go({ ...NO_ZOOM, pivot: null });
    const inverted = el("button", { name: "inverted", onclick: invert }, "Inverted");
    const reset = el("button", { name: "reset", onclick: () => page.go(NO_ZOOM) }, "Reset zoom");
    const pivot = el("button", { name: "pivot", "aria-pressed": "true", onclick: unpivot });
    const matched = el("output", { class: "flame-matched" });
    const total = el("output", { class: "flame-total muted" });
    const spacer = el("span", { class: "spacer" });
    toolbar.append(searchBox(page, "search", "Search functions"), matched, spacer, total, reset);
    toolbar.append(inverted, pivot, ...comparisonControls(page));
    page.watch((state) => {
      inverted.ariaPressed = String(Boolean(state.inverted));
      inverted.hidden = Boolean(state.pivot);
      pivot.hidden = !state.pivot;
      pivot.textContent = "Callers and callees ×";
      reset.disabled = !state.zoom && !state.zoom_callers;
    });

    return {
      queries(state) {
        const steps = Math.ceil((2 * body.clientWidth + 1) / WIDTH_STEP_PX);
        const width = Math.min(MOST_WIDTH_PX, steps * WIDTH_STEP_PX);
        const shared = { ...stackOptions(state), search: state.search, pivot: state.pivot, width };
        const options = { ...shared, zoom: state.zoom, inverted: !state.pivot && state.inverted };
        /** @type {Record<string, import("../api.js").Query>} */
        const queries = { main: { verb: "flame", options } };
        if (state.pivot) {
          const options = { ...shared, zoom: state.zoom_callers, inverted: true };
          queries.callers = { verb: "flame", options };
        }
        return queries;
      },
      draw(results, { state }) {
        const tree = new FlameTree(results.main);
        const isEmpty = !tree.width[0];
        fill(empty, isEmpty && whyEmpty(tree, state));
        empty.hidden = !isEmpty;
        graph.element.hidden = isEmpty;
        callers.element.hidden = isEmpty || !results.callers;
        if (results.callers)
          callers.show(new FlameTree(results.callers), results.callers.zoomed, 2);
        graph.show(tree, tree.data.zoomed, results.callers ? 1 : 0);
        matched.textContent = tree.matchedText();
        total.textContent = tree.data.diff
          ? `Red grew, blue shrank. Change: ${tree.figure(tree.data.total)}`
          : "";
      },
      repaint() {
        callers.repaint();
        graph.repaint();
      },
      onKey({ key, ctrlKey, metaKey, altKey }) {
        const { state } = page;
        if (ctrlKey || metaKey || altKey) return false;
        if (key === "i" && !state.pivot) invert();
        else if (key === "Escape" && (state.zoom || state.zoom_callers)) page.go(NO_ZOOM);
        else if (key === "Escape" && state.pivot) unpivot();
        else return graph.onKey(key);
        return true;
      },
    };
  },
};
