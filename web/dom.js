// Builds elements. A string is always text: nothing in the page is parsed as markup.

/** @typedef {Node | string | number | null | undefined | false} Child */
/** @typedef {(Child | Child[])[]} Children */
/** @typedef {Record<string, any>} Attributes */

/**
 * @param {Element & ElementCSSInlineStyle} node
 * @param {Attributes} attributes
 */
function setAttributes(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === null || value === undefined || value === false) continue;
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name !== "style") node.setAttribute(name, value === true ? "" : value);
    else for (const property in value) node.style.setProperty(property, value[property]);
  }
}

/** @param {Children} children */
function toNodes(children) {
  return children
    .flat()
    .filter((child) => child !== null && child !== undefined && child !== false)
    .map((child) => (child instanceof Node ? child : String(child)));
}

/**
 * As in `el("a", {class: "x", onclick: f, style: {"margin-left": "1em"}}, "text", [more])`.
 * Attributes and children that are null, undefined or false are left out.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} [attributes]
 * @param {Children} children
 */
export function el(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  setAttributes(node, attributes);
  node.append(...toNodes(children));
  return node;
}

/**
 * The same, for SVG.
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} [attributes]
 * @param {Children} children
 */
export function svg(tag, attributes = {}, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  setAttributes(node, attributes);
  node.append(...toNodes(children));
  return node;
}

/**
 * Replaces the children. If the focus was on one, it goes to the one that takes its place.
 * @param {Element} parent
 * @param {Children} children
 */
export function fill(parent, ...children) {
  const focusable = () => [...parent.querySelectorAll("a[href], button, summary, [tabindex]")];
  const active = document.activeElement;
  const hadFocus = active !== null && active !== parent && parent.contains(active);
  const place = hadFocus ? focusable().indexOf(active) : -1;
  parent.replaceChildren(...toNodes(children));
  if (!hadFocus) return;
  const heir = active.isConnected ? active : focusable()[place];
  if (heir instanceof HTMLElement) heir.focus({ preventScroll: true });
}

/**
 * Sizes a canvas for the screen's density and clears it. The context then takes CSS pixels.
 * @param {HTMLCanvasElement} canvas
 * @param {number} width
 * @param {number} height
 */
export function prepareCanvas(canvas, width, height) {
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  canvas.style.width = `${width}px`;
  canvas.style.height = `${height}px`;
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.scale(devicePixelRatio, devicePixelRatio);
  return context;
}

/**
 * Puts a floating element beside a point of the window, and wholly inside the window.
 * @param {HTMLElement} node
 * @param {number} x
 * @param {number} y
 * @param {number} gap
 */
export function placeNear(node, x, y, gap) {
  node.style.left = node.style.top = "0";
  const { width, height } = node.getBoundingClientRect();
  const top = y + gap + height > innerHeight ? y - gap - height : y + gap;
  node.style.left = `${Math.max(0, Math.min(x + gap, innerWidth - width - 4))}px`;
  node.style.top = `${Math.max(0, top)}px`;
}
