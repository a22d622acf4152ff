// Frames, pauses of a collector, messages, marks, plots and memory.

import { ledgerColor, levelColor, nameColor, themeValue } from "../colors.js";
import { formatSize, formatTime } from "../format.js";
import { LANE_PX, valuesOf } from "./data.js";

/** @typedef {import("./brush.js").Brush} Brush */
/** @typedef {import("./data.js").Item} Item */
/** @typedef {import("./data.js").Track} Track */

const CAPTIONED_PX = 50;

/** @param {number} value */
export function formatPlotted(value) {
  const digits = Number.isInteger(value) ? 16 : 6;
  const magnitude = Math.abs(value);
  if (magnitude >= 1e15 || (magnitude && magnitude < 1e-4)) return value.toExponential(3);
  return value.toLocaleString("en-US", { maximumSignificantDigits: digits });
}

/**
 * Where they are too narrow to show their lengths, their heights do.
 * @param {Brush} brush
 * @param {Track} track
 * @param {number} top
 */
export function paintSpans(brush, { kind, spans = [] }, top) {
  const longestNs = Math.max(1, ...spans.map((span) => span[3]));
  const isClose = longestNs * brush.pxPerNs >= CAPTIONED_PX;
  const isGc = kind === "gc";
  brush.context.globalAlpha = isClose ? 0.35 : 0.8;
  for (const span of spans) {
    const height = isClose ? LANE_PX - 2 : Math.max(2, ((LANE_PX - 2) * span[3]) / longestNs);
    brush.fill(span, top + LANE_PX - 1 - height, height, themeValue(isGc ? "gc" : "accent"));
  }
  brush.context.globalAlpha = 1;
  if (isClose)
    for (const span of spans) brush.caption(span, top + LANE_PX / 2, formatTime(span[3]));
  else if (spans.length) brush.remark(`longest ${formatTime(longestNs)}`, top);
}

/**
 * @param {Brush} brush
 * @param {Track} track
 * @param {number} top
 */
export function paintEvents(brush, { kind, events = [] }, top) {
  const { context, data } = brush;
  events.forEach(([startNs, , count, level, text], i) => {
    const x = brush.x(startNs);
    const middle = top + LANE_PX / 2;
    context.fillStyle = kind === "marks" ? themeValue("text") : levelColor(data.texts[level]);
    context.beginPath();
    context.moveTo(x - 3.5, middle - 4);
    context.lineTo(x + 3.5, middle - 4);
    context.lineTo(x, middle + 4);
    context.fill();
    if (count > 1) context.fillRect(x - 2, middle - 7, 4, 2);

    const freeNs = (events[i + 1]?.[0] ?? data.to_ns - data.from_ns) - startNs;
    const caption = ` ${data.texts[text] || data.texts[level]}`;
    if (x >= 0 && freeNs * brush.pxPerNs > CAPTIONED_PX)
      brush.caption([startNs, freeNs], middle, caption, themeValue("muted"));
  });
}

/**
 * A value holds until the next, or to the end of the track. A column's values are one stroke.
 * @param {Brush} brush
 * @param {Track} track
 * @param {(value: number) => number} yOf
 * @param {number} bottom
 */
function stepsOf(brush, { values = [], end_ns }, yOf, bottom) {
  const { data } = brush;
  const line = new Path2D();
  let y = 0;
  values.forEach((item, i) => {
    const { last, least, greatest } = valuesOf(item);
    const x = brush.x(item[0]);
    if (i) line.lineTo(x, y);
    for (const value of [least, greatest, last]) line.lineTo(x, (y = yOf(value)));
  });
  const endNs = Math.max(values[values.length - 1][0], Math.min(end_ns, data.to_ns) - data.from_ns);
  line.lineTo(brush.x(endNs), y);
  const area = new Path2D(line);
  area.lineTo(brush.x(endNs), bottom);
  area.lineTo(brush.x(values[0][0]), bottom);
  return { line, area };
}

/**
 * @param {Brush} brush
 * @param {Track} track
 */
function hasValues(brush, track) {
  return Boolean(track.values?.length) && track.end_ns >= brush.data.from_ns;
}

/**
 * @param {Brush} brush
 * @param {Track} track
 * @param {number} top
 */
export function paintPlot(brush, track, top) {
  if (!hasValues(brush, track)) return;
  const { context } = brush;
  const values = (track.values ?? []).map(valuesOf);
  const least = Math.min(...values.map((value) => value.least));
  const greatest = Math.max(...values.map((value) => value.greatest));
  const bottom = top + track.lane_count * LANE_PX - 1;
  /** @param {number} value */
  const shareOf = (value) => (value / 2 - least / 2) / (greatest / 2 - least / 2);
  /** @param {number} value */
  const yOf = (value) =>
    bottom - 3 - (greatest > least ? shareOf(value) : 0.5) * (bottom - top - 6);

  const { line, area } = stepsOf(brush, track, yOf, bottom);
  context.globalAlpha = 0.45;
  context.fillStyle = nameColor(track.name);
  context.fill(area);
  context.globalAlpha = 1;
  context.strokeStyle = themeValue("muted");
  context.stroke(line);
  brush.remark([...new Set([least, greatest])].map(formatPlotted).join(" to "), top);
}

/**
 * The outline is RSS. The last ledger is stacked inside it, and what that leaves is not broken down.
 * @param {Brush} brush
 * @param {Track} track
 * @param {number} top
 */
export function paintMemory(brush, track, top) {
  if (!hasValues(brush, track)) return;
  const { context, data } = brush;
  const greatest = Math.max(1, ...(track.values ?? []).map((item) => valuesOf(item).greatest));
  const bottom = top + track.lane_count * LANE_PX - 1;
  const pxPerByte = (bottom - top - 3) / greatest;
  const { line, area } = stepsOf(brush, track, (bytes) => bottom - bytes * pxPerByte, bottom);

  context.fillStyle = themeValue("border");
  context.fill(area);
  context.save();
  context.clip(area);
  track.ledgers?.forEach(([startNs, lengthNs, ...rows], i, ledgers) => {
    const endNs = Math.min(startNs + lengthNs, ledgers[i + 1]?.[0] ?? Infinity);
    const { left, width } = brush.extent([startNs, endNs - startNs]);
    let y = bottom;
    rows.forEach((bytes, row) => {
      const height = Math.max(0, bytes ?? 0) * pxPerByte;
      context.fillStyle = ledgerColor(data.ledger_rows[row]);
      context.fillRect(left, (y -= height), width, height);
    });
  });
  context.restore();
  context.strokeStyle = themeValue("muted");
  context.stroke(line);
  brush.remark(formatSize(greatest), top);
}
