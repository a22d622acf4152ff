// One tab for each view.

import { el } from "../dom.js";
import { link } from "../widgets.js";

/**
 * @param {import("../view.js").Page} page
 * @param {import("../view.js").View[]} views
 */
export function tabs(page, views) {
  const anchors = views.map((view) => link(page, { view: view.name }, view.title));
  page.watch((state) => {
    views.forEach((view, i) => (anchors[i].ariaCurrent = view.name === state.view ? "page" : null));
  });
  return el("nav", { class: "tabs", "aria-label": "Views" }, anchors);
}
