// Function names and stacks, with the actions that every view offers on them.

import { el } from "./dom.js";
import { basename } from "./format.js";
import { showMenu } from "./menu.js";
import { exactPattern } from "./state.js";

/** @typedef {import("./view.js").Page} Page */
/** @typedef {import("./state.js").Changes} Changes */
/** @typedef {string | {function: string, file?: string | null, line?: number | null}} Frame */

/**
 * @param {Page} page
 * @param {import("./menu.js").Anchor} anchor
 * @param {string} name
 * @param {object} [more]
 * @param {Changes} [more.changes] Made along with any action, such as a choice of measure.
 * @param {import("./menu.js").MenuItem[]} [more.items] The view's own, which come first.
 */
export function showFunctionMenu(page, anchor, name, { changes = {}, items = [] } = {}) {
  const pattern = exactPattern(name);
  /** @type {(label: string, own: Changes) => import("./menu.js").MenuItem} */
  const item = (label, own) => ({ label, run: () => page.go({ ...changes, ...own }) });
  /** @type {(key: string) => Changes} */
  const adding = (key) => ({ [key]: page.state[key] ? `${page.state[key]}|${pattern}` : pattern });
  showMenu(anchor, name, [
    ...(items.length ? [...items, null] : []),
    item("Show in flame graph", { view: "flame", search: pattern, pivot: null }),
    item("Callers and callees", { view: "flame", pivot: name, search: null }),
    item("Entry stacks", { view: "entries", function: name }),
    item("Source", { view: "source", function: name }),
    null,
    item("Focus", { focus: pattern }),
    item("Ignore", adding("ignore")),
    item("Hide", adding("hide")),
    item("Show from", { show_from: pattern }),
  ]);
}

/**
 * A name that opens the menu.
 * @param {Page} page
 * @param {string} name
 * @param {Changes} [changes] As for showFunctionMenu().
 */
export function functionName(page, name, changes) {
  const button = el("button", { class: "function", title: name, "aria-haspopup": "menu" }, name);
  for (const type of ["click", "contextmenu"]) {
    button.addEventListener(type, (event) => {
      event.preventDefault();
      event.stopPropagation();
      showFunctionMenu(page, button, name, { changes });
    });
  }
  return button;
}

/**
 * Shows the innermost frame first, and folds the outer ones of a deep stack.
 * @param {Page} page
 * @param {Frame[]} frames Root first, as in JSON.
 * @param {{most?: number, changes?: Changes}} [options]
 */
export function stackList(page, frames, { most = 12, changes } = {}) {
  const rows = [...frames].reverse().map((each) => {
    const frame = typeof each === "string" ? { function: each } : each;
    const place = frame.file && basename(frame.file) + (frame.line ? `:${frame.line}` : "");
    const where = place && el("span", { class: "muted", title: frame.file }, place);
    return el("li", {}, functionName(page, frame.function, changes), where);
  });
  if (rows.length <= most + 1) return el("ol", { class: "stack" }, rows);

  const onclick = () => {
    fold.replaceWith(...rows.slice(most));
    rows[most].querySelector("button")?.focus();
  };
  const label = `… ${rows.length - most} more`;
  const fold = el("li", {}, el("button", { class: "link", onclick }, label));
  return el("ol", { class: "stack" }, rows.slice(0, most), fold);
}
