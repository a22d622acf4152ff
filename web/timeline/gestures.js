// What the pointer, the wheel and the keys do to the viewport and to the chosen range.

import { timeOption } from "../state.js";
import { hideTooltip, showTooltip } from "../tooltip.js";
import { WHOLE, panned, showing, zoomed } from "./viewport.js";

/** @typedef {import("./timeline.js").Timeline} Timeline */
/** @typedef {import("./viewport.js").Stretch} Stretch */

const LEAST_DRAG_PX = 3;
const HANDLE_PX = 5;
const WHEEL_PX_PER_DOUBLING = 200;
const LINE_PX = 32;
const KEY_ZOOM = 1.5;
const KEY_PAN = 0.15;

/** @type {[key: string, meaning: string][]} */
export const SHORTCUTS = [
  ["W, S or wheel", "Zoom the timeline in and out"],
  ["A, D or Shift+drag", "Pan the timeline"],
  ["Alt+wheel", "Scroll its tracks, as the wheel does over their names"],
  ["Drag", "Choose a range for every view"],
  ["Double click", "Zoom to a zone, frame, wait or pause"],
  ["R", "Choose what is in sight as the range"],
  ["Z", "Zoom to the range, or else out to the whole recording"],
];

/** @param {Stretch} stretch */
function choosing({ fromNs, toNs }) {
  return { from: timeOption(fromNs), to: timeOption(Math.max(toNs, fromNs + 1)) };
}

export class Gestures {
  /**
   * @param {Timeline} timeline
   * @param {HTMLElement[]} surfaces
   */
  constructor(timeline, surfaces) {
    this.timeline = timeline;
    /** @type {PointerEvent | null} The last, while the pointer is over a surface. */
    this.pointer = null;
    /** @type {{x: number, viewport: Stretch, anchorNs: number | null, moved: boolean} | null} */
    this.drag = null;
    /** @type {Stretch | null} The range that is being dragged out. */
    this.draft = null;

    for (const surface of surfaces) {
      surface.addEventListener("wheel", (event) => this.onWheel(event), { passive: false });
      surface.addEventListener("pointerdown", (event) => this.onDown(event, surface));
      surface.addEventListener("pointermove", (event) => this.onMove(event, surface));
      surface.addEventListener("pointerup", (event) => this.onUp(event));
      surface.addEventListener("pointercancel", () => this.endDrag());
      surface.addEventListener("pointerleave", () => this.onLeave());
      surface.addEventListener("dblclick", (event) => this.zoomTo(timeline.probe(event)?.stretch));
      surface.addEventListener("contextmenu", (event) => event.preventDefault());
    }
  }

  /** @param {Stretch} viewport */
  move(viewport) {
    const { page } = this.timeline;
    page.adjust(showing(viewport, page.status));
  }

  /** @param {Stretch | null | undefined} stretch */
  zoomTo(stretch) {
    const { page } = this.timeline;
    if (stretch) page.go(showing(zoomed(stretch, 1.1, 0.5), page.status));
  }

  /** @param {WheelEvent} event */
  onWheel(event) {
    event.preventDefault();
    const { timeline } = this;
    const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : LINE_PX;
    const [dx, dy] = [event.deltaX * unit, event.deltaY * unit];
    if (event.altKey) timeline.scroller.scrollBy(0, dy);
    else if (event.shiftKey || Math.abs(dx) > Math.abs(dy))
      this.move(panned(timeline.viewport, (dx || dy) / timeline.width));
    else
      this.move(
        zoomed(timeline.viewport, 2 ** (dy / WHEEL_PX_PER_DOUBLING), timeline.shareAt(event)),
      );
  }

  /**
   * The far end of the range, if the pointer is on one of its ends.
   * @param {PointerEvent} event
   */
  farEndAt(event) {
    const { range, viewport, width } = this.timeline;
    const timeNs = this.timeline.timeAt(event);
    const reachNs = ((viewport.toNs - viewport.fromNs) * HANDLE_PX) / width;
    if (range && Math.abs(range.toNs - timeNs) <= reachNs) return range.fromNs;
    return range && Math.abs(range.fromNs - timeNs) <= reachNs ? range.toNs : null;
  }

  /**
   * @param {PointerEvent} event
   * @param {HTMLElement} surface
   */
  onDown(event, surface) {
    const pans = event.button !== 0 || event.shiftKey;
    const anchorNs = pans ? null : (this.farEndAt(event) ?? this.timeline.timeAt(event));
    this.drag = { x: event.clientX, viewport: this.timeline.viewport, anchorNs, moved: false };
    surface.setPointerCapture(event.pointerId);
  }

  /**
   * @param {PointerEvent} event
   * @param {HTMLElement} surface
   */
  onMove(event, surface) {
    const { drag, timeline } = this;
    this.pointer = event;
    if (!drag) {
      surface.classList.toggle("on-handle", this.farEndAt(event) !== null);
      this.tell();
      return;
    }
    drag.moved ||= Math.abs(event.clientX - drag.x) >= LEAST_DRAG_PX;
    if (!drag.moved) return;
    hideTooltip();
    if (drag.anchorNs === null) {
      this.move(panned(drag.viewport, (drag.x - event.clientX) / timeline.width));
      return;
    }
    const ends = [drag.anchorNs, timeline.timeAt(event)];
    this.draft = { fromNs: Math.min(...ends), toNs: Math.max(...ends) };
    timeline.placeRange();
  }

  /** @param {PointerEvent} event */
  onUp(event) {
    const { page, range } = this.timeline;
    const timeNs = this.timeline.timeAt(event);
    const isClick = this.drag && !this.drag.moved && this.drag.anchorNs === timeNs;
    if (this.draft) page.go(choosing(this.draft));
    else if (isClick && range && (timeNs < range.fromNs || timeNs > range.toNs))
      page.go({ from: null, to: null });
    this.endDrag();
  }

  endDrag() {
    this.drag = this.draft = null;
    this.timeline.placeRange();
  }

  onLeave() {
    this.pointer = null;
    hideTooltip();
  }

  /** Brings the tooltip up to date with what is under the pointer. */
  tell() {
    if (!this.pointer || this.drag) return;
    const found = this.timeline.probe(this.pointer);
    if (found) showTooltip(this.pointer, found.content);
    else hideTooltip();
  }

  /**
   * Returns whether it used the key.
   * @param {KeyboardEvent} event
   * @param {boolean} hasFocus With the focus, arrows and signs work too.
   */
  onKey(event, hasFocus) {
    if (event.ctrlKey || event.metaKey || event.altKey) return false;
    /** @type {Record<string, string>} */
    const aliases = { "+": "w", "=": "w", "-": "s", ArrowLeft: "a", ArrowRight: "d" };
    const { page, range, viewport } = this.timeline;
    const pivot = this.pointer ? this.timeline.shareAt(this.pointer) : 0.5;
    /** @type {Record<string, () => void>} */
    const actions = {
      w: () => this.move(zoomed(viewport, 1 / KEY_ZOOM, pivot)),
      s: () => this.move(zoomed(viewport, KEY_ZOOM, pivot)),
      a: () => this.move(panned(viewport, -KEY_PAN)),
      d: () => this.move(panned(viewport, KEY_PAN)),
      r: () => page.go(choosing(viewport)),
      z: () => (range ? this.zoomTo(range) : page.go(WHOLE)),
    };
    const action = actions[(hasFocus && aliases[event.key]) || event.key.toLowerCase()];
    action?.();
    return Boolean(action);
  }
}
