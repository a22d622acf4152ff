// Small charts, of a few hundred points at most. They scale with their box and follow the theme.

import { el, svg } from "../dom.js";
import { formatCount, formatTime } from "../format.js";
import { hideTooltip, showTooltip } from "../tooltip.js";

/** @typedef {{color: string, values: number[]}} Layer */

/**
 * Areas, stacked from the first upwards.
 * @param {number[]} places Of the values, from 0 to 1.
 * @param {Layer[]} layers
 * @param {number} top The value at the upper edge.
 */
export function areas(places, layers, top) {
  let floor = places.map(() => 0);
  /** @param {number[]} levels */
  const edge = (levels) => levels.map((level, i) => `${places[i]},${1 - level / (top || 1)}`);
  const shapes = layers.map(({ color, values }) => {
    const lower = edge(floor).reverse();
    floor = floor.map((level, i) => level + Math.max(0, values[i]));
    return svg("polygon", { points: [...edge(floor), ...lower].join(" "), style: { fill: color } });
  });
  const attributes = { class: "areas", viewBox: "0 0 1 1", preserveAspectRatio: "none" };
  return svg("svg", { ...attributes, "aria-hidden": "true" }, shapes);
}

/**
 * Areas over time, with their scales and a tooltip.
 * @param {object} chart
 * @param {number[]} chart.timesNs Rising.
 * @param {Layer[]} chart.layers
 * @param {number} chart.top
 * @param {(value: number) => string} chart.format
 * @param {(index: number) => import("../dom.js").Child} chart.describe
 */
export function timeChart({ timesNs, layers, top, format, describe }) {
  const [startNs, endNs] = [timesNs[0], timesNs[timesNs.length - 1]];
  const places = timesNs.map((timeNs) => (timeNs - startNs) / (endNs - startNs || 1));
  const cursor = el("div", { class: "cursor" });
  /** @param {PointerEvent} event */
  const onpointermove = (event) => {
    const box = plot.getBoundingClientRect();
    const distances = places.map((at) => Math.abs(box.left + at * box.width - event.clientX));
    const index = distances.indexOf(Math.min(...distances));
    cursor.style.left = `${100 * places[index]}%`;
    showTooltip(event, el("strong", {}, `At ${formatTime(timesNs[index])}`), describe(index));
  };
  const attributes = { class: "plot", onpointermove, onpointerleave: hideTooltip };
  const plot = el("div", attributes, areas(places, layers, top), cursor);
  return el(
    "figure",
    { class: "time-chart" },
    el("div", { class: "scale" }, format(top)),
    plot,
    el(
      "div",
      { class: "scale" },
      [startNs, endNs].map((timeNs) => el("span", {}, formatTime(timeNs))),
    ),
  );
}

/**
 * A bar for each bucket of durations. One that is not empty is never too short to see.
 * @param {{from_ns: number, to_ns: number, count: number}[]} buckets
 * @param {string} color
 */
export function histogram(buckets, color) {
  const most = Math.max(...buckets.map((bucket) => bucket.count));
  const rows = buckets.map(({ from_ns, to_ns, count }) => {
    const width = count ? `max(2px, ${(100 * count) / most}%)` : "0";
    return el(
      "tr",
      {},
      el("th", { scope: "row" }, `${formatTime(from_ns)} – ${formatTime(to_ns)}`),
      el("td", { class: !count && "muted" }, formatCount(count)),
      el("td", {}, el("div", { style: { width, background: color } })),
    );
  });
  return el("table", { class: "histogram", "aria-label": "Durations" }, el("tbody", {}, rows));
}

/**
 * One bar that is divided among parts.
 * @param {{title: string, color: string, value: number}[]} parts
 */
export function shares(parts) {
  const total = parts.reduce((sum, part) => sum + Math.max(0, part.value), 0);
  const pieces = parts
    .filter((part) => part.value > 0)
    .map(({ title, color, value }) =>
      el("span", { title, style: { width: `${(100 * value) / total}%`, background: color } }),
    );
  return el("div", { class: "shares" }, pieces);
}
