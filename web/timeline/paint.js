// The tracks that are in sight, and over them the stretches in which nothing was measured.

import { themeValue } from "../colors.js";
import { LANE_PX } from "./data.js";
import { paintEvents, paintMemory, paintPlot, paintSpans } from "./paint_series.js";
import { paintLoad, paintThread, paintZones } from "./paint_threads.js";

/** @typedef {import("./brush.js").Brush} Brush */

const PAINTERS = {
  total: paintLoad,
  process: paintLoad,
  thread: paintThread,
  fiber: paintZones,
  memory: paintMemory,
  plot: paintPlot,
  frames: paintSpans,
  gc: paintSpans,
  messages: paintEvents,
  marks: paintEvents,
};

/**
 * @param {Brush} brush
 * @param {import("./data.js").Item} item
 * @param {number} height
 * @param {string} reason
 */
function paintGap(brush, item, height, reason) {
  const { context } = brush;
  const { left, width } = brush.extent(item);
  context.save();
  context.beginPath();
  context.rect(left, 0, width, height);
  context.clip();
  context.globalAlpha = 0.85;
  context.fillStyle = themeValue("surface");
  context.fill();
  context.beginPath();
  for (let x = left - (left % 8) - height; x < left + width; x += 8) {
    context.moveTo(x, height);
    context.lineTo(x + height, 0);
  }
  context.strokeStyle = themeValue("border");
  context.stroke();
  context.restore();
  brush.caption(item, LANE_PX / 2, reason, themeValue("muted"));
}

/**
 * @param {Brush} brush
 * @param {object} scene
 * @param {number} scene.scrollTop
 * @param {number} scene.height
 * @param {{x: number}[]} scene.ticks
 * @param {import("../api.js").Status} scene.status
 * @param {(track: import("./data.js").Track) => boolean} scene.isLeftOut
 */
export function paintTracks(brush, { scrollTop, height, ticks, status, isLeftOut }) {
  const { context, data } = brush;
  context.fillStyle = themeValue("grid");
  for (const { x } of ticks) context.fillRect(x, 0, 1, height);

  for (const track of data.tracks) {
    const top = track.lane * LANE_PX - scrollTop;
    const trackHeight = track.lane_count * LANE_PX;
    if (top >= height || top + trackHeight <= 0) continue;
    context.fillStyle = themeValue(track.kind === "process" ? "border" : "grid");
    context.fillRect(0, top, brush.width, 1);
    if (track.kind !== "marks") PAINTERS[track.kind](brush, track, top);
    if (!isLeftOut(track)) continue;
    context.globalAlpha = 0.6;
    context.fillStyle = themeValue("background");
    context.fillRect(0, top + 1, brush.width, trackHeight - 1);
    context.globalAlpha = 1;
  }

  for (const pause of data.pauses) paintGap(brush, pause, height, "paused");
  const pendingNs = status.end_ns - status.watermark_ns;
  if (status.is_live && pendingNs > 0)
    paintGap(brush, [status.watermark_ns - data.from_ns, pendingNs], height, "arriving");
  // Over the gaps, because a mark can be made in one.
  const marks = data.tracks.find((track) => track.kind === "marks");
  if (marks) PAINTERS.marks(brush, marks, marks.lane * LANE_PX - scrollTop);
}
