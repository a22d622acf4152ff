// Graphviz's SVG, made again from its geometry and its text alone. Nothing that was parsed enters
// the page, so no link, script, style or id can, whatever a name or Graphviz does.

import { svg } from "../dom.js";

/** @type {Map<string, string[]>} */
const KEPT = new Map([
  ["g", ["transform"]],
  ["polygon", ["points", "stroke-width"]],
  ["polyline", ["points"]],
  ["path", ["d", "stroke-width", "stroke-dasharray"]],
  ["text", ["x", "y", "text-anchor", "font-size"]],
]);

/**
 * @typedef {object} Picture
 * @property {SVGElement} element
 * @property {number} width
 * @property {number} height
 * @property {Map<string, SVGElement>} parts Nodes and edges by their names, "N1" and "N1->N2".
 */

/**
 * @param {Element} original
 * @param {Picture["parts"]} parts
 * @returns {SVGElement[]}
 */
function copy(original, parts) {
  const tag = /** @type {keyof SVGElementTagNameMap} */ (original.localName);
  const children = () => [...original.children].flatMap((child) => copy(child, parts));
  if (tag === "a") return children(); // which Graphviz uses for a tooltip
  const kept = KEPT.get(tag);
  if (!kept) return [];
  const attributes = Object.fromEntries(kept.map((name) => [name, original.getAttribute(name)]));
  const element = svg(tag, attributes, tag === "text" ? original.textContent : children());
  const kind = original.getAttribute("class");
  if (kind === "node" || kind === "edge") {
    element.classList.add(kind);
    parts.set(original.querySelector("title")?.textContent ?? "", element);
  }
  return [element];
}

/**
 * @param {string} text
 * @returns {Picture | null} Null if it is not SVG.
 */
export function readPicture(text) {
  const root = new DOMParser().parseFromString(text, "image/svg+xml").documentElement;
  const [, , width, height] = (root.getAttribute("viewBox") ?? "").split(" ").map(Number);
  if (!(width > 0 && height > 0)) return null;
  const parts = new Map();
  const content = [...root.children].flatMap((child) => copy(child, parts));
  return { element: svg("g", {}, content), width, height, parts };
}
