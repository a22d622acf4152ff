// The script in `sonde flame`'s SVG. It draws again, as report/flame_svg.c did, at each zoom.

import { fill, svg } from "../dom.js";
import { fitLabel, FlameTree, MATCH_HUE, tintColor } from "./tree.js";

/**
 * @typedef {object} Layout In pixels.
 * @property {number} width Of a box that takes the whole row.
 * @property {number} row
 * @property {number} column Of one character.
 * @property {number} padding
 * @property {number} top
 * @property {number} margin
 */

/** @param {string} id */
function part(id) {
  return /** @type {Element} */ (document.getElementById(id));
}

/**
 * @param {FlameTree} tree
 * @param {import("./tree.js").Shape} shape
 * @param {Layout} layout
 */
function drawShape(tree, { kind, box, depth, x, width }, layout) {
  const isBox = kind === "box";
  const isMatch = kind === "match" || (isBox && tree.matches(box));
  const color = isMatch
    ? `hsl(${MATCH_HUE},85%,76%)`
    : tintColor(isBox ? tree.tint(box) : [0, 0], false);
  const y = depth * layout.row;
  const rect = svg("rect", { x, y, width, height: layout.row - 1, fill: color });
  const columns = Math.floor((width - 2 * layout.padding) / layout.column);
  const label = isBox && fitLabel(tree.name(box), columns);
  return svg(
    "g",
    { class: kind, "data-box": box },
    svg("title", {}, isBox ? tree.title(box) : "too narrow to draw"),
    rect,
    label && svg("text", { x: x + layout.padding, y: y + layout.row - 5 }, label),
  );
}

/**
 * @param {Layout} layout
 * @param {string} text
 * @param {(text: string) => void} onSearch
 */
function addSearchBox(layout, text, onSearch) {
  const input = /** @type {HTMLInputElement} */ (
    document.createElementNS("http://www.w3.org/1999/xhtml", "input")
  );
  Object.assign(input, { id: "search", type: "search", placeholder: "Search", value: text });
  input.addEventListener("input", () => onSearch(input.value));
  const width = Math.min(200, layout.width / 3);
  const x = layout.margin + layout.width - width;
  document.documentElement.append(svg("foreignObject", { x, y: 6, width, height: 24 }, input));
  return input;
}

/** @param {{flame: import("./tree.js").FlameData, layout: Layout, search: string | null}} data */
export function start({ flame, layout, search }) {
  const tree = new FlameTree(flame);
  const root = document.documentElement;
  let zoomed = flame.zoomed;

  const draw = () => {
    const shapes = tree.layOut(zoomed, layout.width);
    const drawn = document.createDocumentFragment();
    for (const shape of shapes) drawn.append(drawShape(tree, shape, layout));
    if (shapes.length) fill(part("boxes"), drawn);
    const rows = shapes.reduce((most, shape) => Math.max(most, shape.depth + 1), 1);
    const height = layout.top + rows * layout.row + layout.margin;
    root.setAttribute("height", String(height));
    root.setAttribute("viewBox", `0 0 ${layout.width + 2 * layout.margin} ${height}`);
    part("matched").textContent = tree.matchedText();
    part("reset").setAttribute("visibility", zoomed === flame.zoomed ? "hidden" : "visible");
  };
  /** @param {number} box */
  const zoomTo = (box) => {
    zoomed = Math.max(box, flame.zoomed); // the file has nothing beside the box of --zoom
    draw();
  };
  /** @param {string} text */
  const searchFor = (text) => {
    tree.search(text);
    draw();
  };
  /** @param {Event} event */
  const groupAt = (event) => /** @type {Element} */ (event.target).closest("[data-box]");

  const input = addSearchBox(layout, search ?? "", searchFor);
  part("reset").addEventListener("click", () => zoomTo(0));
  root.addEventListener("click", (event) => {
    const group = groupAt(event);
    if (group) zoomTo(Number(group.getAttribute("data-box")));
  });
  root.addEventListener("mouseover", (event) => {
    const text = groupAt(event)?.firstChild?.textContent ?? "";
    const figureAt = Math.max(0, text.lastIndexOf(" ("));
    const columns = Math.floor(layout.width / layout.column) - (text.length - figureAt);
    part("details").textContent = fitLabel(text.slice(0, figureAt), columns) + text.slice(figureAt);
  });
  document.addEventListener("keydown", (event) => {
    const isFind = event.key === "/" || (event.key === "f" && (event.ctrlKey || event.metaKey));
    if (isFind && event.target !== input) {
      event.preventDefault();
      input.focus();
    } else if (event.key === "Escape") {
      zoomed = flame.zoomed;
      searchFor((input.value = ""));
    }
  });
  draw();
}
