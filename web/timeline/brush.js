// Draws an answer on a canvas, at the scale of the viewport, which may have moved since.

import { themeValue } from "../colors.js";

/** @typedef {import("./data.js").Data} Data */
/** @typedef {import("./data.js").Item} Item */

const CHARACTER_PX = 6;
const TEXT_MARGIN_PX = 4;

export class Brush {
  /**
   * @param {CanvasRenderingContext2D} context
   * @param {Data} data
   * @param {import("./viewport.js").Stretch} viewport
   * @param {number} width
   */
  constructor(context, data, viewport, width) {
    this.context = context;
    this.data = data;
    this.width = width;
    this.pxPerNs = width / (viewport.toNs - viewport.fromNs);
    this.offsetNs = data.from_ns - viewport.fromNs;
    context.font = `11px ${themeValue("font")}`;
    context.textBaseline = "middle";
  }

  /**
   * Never far off the canvas, where it would lose precision.
   * @param {number} timeNs Counted from the start of the answer, as an item's is.
   */
  x(timeNs) {
    return Math.max(-8, Math.min(this.width + 8, (timeNs + this.offsetNs) * this.pxPerNs));
  }

  /** @param {number} column */
  columnX(column) {
    const { from_ns, to_ns, column_ns } = this.data;
    return Math.round(this.x(Math.min(column * column_ns, to_ns - from_ns)));
  }

  /**
   * At least a pixel wide.
   * @param {Item} item
   */
  extent([startNs, lengthNs]) {
    const left = Math.round(this.x(startNs));
    return { left, width: Math.max(1, Math.round(this.x(startNs + lengthNs)) - left) };
  }

  /**
   * @param {Item} item
   * @param {number} top
   * @param {number} height
   * @param {string | CanvasPattern} color
   */
  fill(item, top, height, color) {
    const { left, width } = this.extent(item);
    this.context.fillStyle = color;
    this.context.fillRect(left, top, width > 2 ? width - 1 : width, height);
  }

  /**
   * Writes as much as fits, in the part of the item that is in sight.
   * @param {Item} item
   * @param {number} middle
   * @param {string} text
   * @param {string} [color]
   */
  caption(item, middle, text, color = themeValue("text")) {
    const extent = this.extent(item);
    const left = Math.max(0, extent.left) + TEXT_MARGIN_PX;
    const room = Math.min(this.width, extent.left + extent.width) - TEXT_MARGIN_PX - left;
    const fit = Math.floor(room / CHARACTER_PX);
    if (fit < 3) return;
    this.context.fillStyle = color;
    this.context.fillText(
      text.length > fit ? `${text.slice(0, fit - 1)}…` : text,
      left,
      middle,
      room,
    );
  }

  /**
   * Stands a bar on each column, and joins neighbours that are alike.
   * @param {number[]} heights
   * @param {(column: number) => number} bottomOf
   * @param {string} color
   */
  bars(heights, bottomOf, color) {
    this.context.fillStyle = color;
    for (let first = 0, end = 1; first < heights.length; first = end++) {
      const height = heights[first];
      if (!height) continue;
      const bottom = bottomOf(first);
      while (heights[end] === height && bottomOf(end) === bottom) end++;
      const left = this.columnX(first);
      this.context.fillRect(left, bottom - height, this.columnX(end) - left, height);
    }
  }

  /**
   * Says something of a whole track at its top left, such as its scale.
   * @param {string} text
   * @param {number} top
   */
  remark(text, top) {
    const { context } = this;
    const width = context.measureText(text).width + 2 * TEXT_MARGIN_PX;
    context.globalAlpha = 0.75;
    context.fillStyle = themeValue("background");
    context.fillRect(0, top + 1, width, 13);
    context.globalAlpha = 1;
    context.fillStyle = themeValue("muted");
    context.fillText(text, TEXT_MARGIN_PX, top + 8);
  }
}
