// The self-contained page's flame graphs.

import { el, fill } from "../dom.js";
import { FlameCanvas } from "../flame/canvas.js";
import { FlameTree } from "../flame/tree.js";
import { emptyState, noteList, searchBox } from "../widgets.js";

/**
 * @param {import("../view.js").Page} page
 * @returns {import("./page.js").Tab}
 */
export function mountFlame(page) {
  /** @type {FlameTree | undefined} */
  let tree;
  // A name has no line break in it.
  const canvas = new FlameCanvas("Flame graph", {
    onZoom(shown, box) {
      const names = shown.lineage(box).map((each) => shown.name(each));
      page.go({ zoom: names.join("\n") });
    },
  });
  const invert = () => page.go({ zoom: null, inverted: !page.state.inverted });
  const inverted = el("button", { name: "inverted", onclick: invert }, "Inverted");
  const unzoom = () => page.go({ zoom: null });
  const reset = el("button", { name: "reset", onclick: unzoom }, "Reset zoom");
  const matched = el("output", { class: "flame-matched" });
  const legend = el("span", { class: "muted" }, "Red grew, blue shrank");
  const notes = el("div");
  const search = searchBox(page, "search", "Search functions");

  return {
    controls: [search, matched, el("span", { class: "spacer" }), legend, reset, inverted],
    body: el("div", { class: "flame-view" }, notes, canvas.element),
    draw(measure) {
      const { state } = page;
      const data = state.inverted ? measure.inverted : measure.flame;
      if (tree?.data !== data) tree = new FlameTree(data);
      tree.search(state.search ?? "");
      const nothing = data.diff ? "No difference" : "No samples";
      fill(notes, noteList(data.warnings), !tree.width[0] && emptyState(nothing));
      canvas.show(tree, tree.find(state.zoom?.split("\n") ?? []));
      matched.textContent = tree.matchedText();
      legend.hidden = !data.diff;
      inverted.ariaPressed = String(Boolean(state.inverted));
      reset.disabled = !state.zoom;
    },
  };
}
