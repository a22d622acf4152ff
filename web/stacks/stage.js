// A window on a picture, which the pointer, the wheel and the keys pan and zoom.

import { svg } from "../dom.js";

const MOST_ZOOM = 6;
const LEGIBLE_ZOOM = 0.8;
const DRAG_PX = 4;
const KEY_STEP_PX = 80;
const MARGIN_PX = 12;
export const ZOOM_STEP = 1.4;

export class Stage {
  #content = svg("g");
  #size = { width: 1, height: 1 };
  #view = { x: 0, y: 0, zoom: 1 };

  /**
   * @param {string} label
   * @param {(target: Element, event: PointerEvent) => void} onClick Not called for a drag.
   */
  constructor(label, onClick) {
    this.element = svg("svg", { class: "stage", tabindex: 0, "aria-label": label }, this.#content);
    this.element.addEventListener("pointerdown", (event) => this.#drag(event, onClick));
    this.element.addEventListener("wheel", (event) => this.#onWheel(event), { passive: false });
    this.element.addEventListener("keydown", (event) => this.#onKey(event));
  }

  /** @param {import("./picture.js").Picture} picture */
  show(picture) {
    this.#size = picture;
    this.#content.replaceChildren(picture.element);
  }

  fit() {
    const { width, height } = this.element.getBoundingClientRect();
    const zoom = this.#fittingZoom();
    const [x, y] = [width - zoom * this.#size.width, height - zoom * this.#size.height];
    this.#set(x / 2, y / 2, zoom);
  }

  /**
   * Shows the whole picture if it can be read at that size, and otherwise what is round one part.
   * @param {Element | undefined} part
   */
  open(part) {
    this.fit();
    if (!part || this.#view.zoom >= 0.8 * LEGIBLE_ZOOM) return;
    this.zoomBy(LEGIBLE_ZOOM / this.#view.zoom);
    this.centre(part);
  }

  /**
   * As far as the picture's edges allow.
   * @param {Element} part
   */
  centre(part) {
    const [box, stage] = [part, this.element].map((each) => each.getBoundingClientRect());
    const { x, y, zoom } = this.#view;
    /** @type {(wanted: number, spare: number) => number} */
    const within = (wanted, spare) =>
      spare > 0 ? spare / 2 : Math.max(spare - MARGIN_PX, Math.min(MARGIN_PX, wanted));
    this.#set(
      within(
        x + stage.x - box.x + (stage.width - box.width) / 2,
        stage.width - zoom * this.#size.width,
      ),
      within(
        y + stage.y - box.y + (stage.height - box.height) / 2,
        stage.height - zoom * this.#size.height,
      ),
      zoom,
    );
  }

  /**
   * @param {number} factor
   * @param {{clientX: number, clientY: number}} [point] Which stays in place; or else the middle.
   */
  zoomBy(factor, point) {
    const stage = this.element.getBoundingClientRect();
    const atX = point ? point.clientX - stage.x : stage.width / 2;
    const atY = point ? point.clientY - stage.y : stage.height / 2;
    const { x, y, zoom } = this.#view;
    const next = Math.max(this.#fittingZoom() / 2, Math.min(MOST_ZOOM, zoom * factor));
    this.#set(atX - ((atX - x) * next) / zoom, atY - ((atY - y) * next) / zoom, next);
  }

  #fittingZoom() {
    const { width, height } = this.element.getBoundingClientRect();
    const across = (width - 2 * MARGIN_PX) / this.#size.width;
    const down = (height - 2 * MARGIN_PX) / this.#size.height;
    return Math.max(0.01, Math.min(across, down, 1.5));
  }

  /**
   * @param {number} x
   * @param {number} y
   * @param {number} zoom
   */
  #set(x, y, zoom) {
    this.#view = { x, y, zoom };
    this.#content.setAttribute("transform", `translate(${x} ${y}) scale(${zoom})`);
  }

  /**
   * @param {PointerEvent} down
   * @param {(target: Element, event: PointerEvent) => void} onClick
   */
  #drag(down, onClick) {
    if (down.button) return;
    const start = this.#view;
    const ending = new AbortController();
    let hasMoved = false;
    /** @param {PointerEvent} event */
    const move = (event) => {
      const [dx, dy] = [event.clientX - down.clientX, event.clientY - down.clientY];
      hasMoved ||= Math.hypot(dx, dy) > DRAG_PX;
      if (hasMoved) this.#set(start.x + dx, start.y + dy, start.zoom);
    };
    /** @param {PointerEvent} event */
    const end = (event) => {
      ending.abort();
      if (!hasMoved && event.type === "pointerup")
        onClick(/** @type {Element} */ (down.target), event);
    };
    this.element.setPointerCapture(down.pointerId);
    this.element.addEventListener("pointermove", move, { signal: ending.signal });
    this.element.addEventListener("pointerup", end, { signal: ending.signal });
    this.element.addEventListener("pointercancel", end, { signal: ending.signal });
  }

  /** @param {WheelEvent} event */
  #onWheel(event) {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
    const isPinch = event.ctrlKey;
    this.zoomBy(Math.exp(-Math.max(-0.5, Math.min(0.5, pixels / (isPinch ? 100 : 400)))), event);
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const { x, y, zoom } = this.#view;
    const pan = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] }[
      event.key
    ];
    const factor = { "+": ZOOM_STEP, "=": ZOOM_STEP, "-": 1 / ZOOM_STEP }[event.key];
    if (pan) this.#set(x + KEY_STEP_PX * pan[0], y + KEY_STEP_PX * pan[1], zoom);
    else if (factor) this.zoomBy(factor);
    else if (event.key === "0") this.fit();
    else return;
    event.preventDefault();
  }
}
