// The scale of time. Close in, the first tick says the time and the rest how much later they are.

import { themeValue } from "../colors.js";
import { timeOption } from "../state.js";

/** @typedef {import("./viewport.js").Stretch} Stretch */

export const RULER_PX = 20;
const LEAST_GAP_PX = 90;
const UNITS = ["ns", "us", "ms", "s"];

/** @param {number} timeNs A round one. */
function roundTime(timeNs) {
  const power = Math.min(UNITS.length - 1, Math.floor(Math.log10(timeNs) / 3));
  return timeNs ? `${timeNs / 1000 ** power}${UNITS[power]}` : "0";
}

/**
 * @param {Stretch} viewport
 * @param {number} width
 */
export function ticksOf({ fromNs, toNs }, width) {
  const leastNs = Math.max(1, ((toNs - fromNs) * LEAST_GAP_PX) / width);
  const decadeNs = 10 ** Math.floor(Math.log10(leastNs));
  const stepNs = decadeNs * ([1, 2, 5].find((times) => times * decadeNs >= leastNs) ?? 10);
  const firstNs = Math.ceil(fromNs / stepNs) * stepNs;
  const isClose = firstNs > 1000 * stepNs;
  const ticks = [];
  for (let timeNs = firstNs; timeNs < toNs; timeNs += stepNs) {
    let text = isClose ? timeOption(timeNs) : roundTime(timeNs);
    if (isClose && ticks.length) text = `+${roundTime(timeNs - firstNs)}`;
    ticks.push({ x: Math.round(((timeNs - fromNs) * width) / (toNs - fromNs)), text });
  }
  return ticks;
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {{x: number, text: string}[]} ticks
 */
export function paintRuler(context, ticks) {
  context.font = `11px ${themeValue("font")}`;
  context.textBaseline = "middle";
  for (const { x, text } of ticks) {
    context.fillStyle = themeValue("border");
    context.fillRect(x, 4, 1, RULER_PX);
    context.fillStyle = themeValue("muted");
    context.fillText(text, x + 4, RULER_PX / 2);
  }
}
