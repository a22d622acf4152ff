// CPU time, waits and zones.

import { nameColor, themeValue, waitColor } from "../colors.js";
import { formatCount, formatTime, plural } from "../format.js";
import { LANE_PX, columnLength, cpuWindow, firstZoneLane, showsSamples } from "./data.js";

/** @typedef {import("./brush.js").Brush} Brush */
/** @typedef {import("./data.js").Data} Data */
/** @typedef {import("./data.js").Track} Track */

const STRIP_PX = 5;
const CLOSE_STRIP_PX = 14;

/**
 * How many CPUs were busy in each column.
 * @param {Data} data
 * @param {number[]} cpu
 */
function loadsOf(data, cpu) {
  const before = [0];
  for (const cpuNs of cpu) before.push(before[before.length - 1] + cpuNs);
  return cpu.map((_, column) => {
    const { first, end } = cpuWindow(data, column);
    return (before[end] - before[first]) / ((end - first) * data.column_ns);
  });
}

/**
 * @param {Brush} brush
 * @param {number[]} cpu
 * @param {number} middle
 */
function paintSamples(brush, cpu, middle) {
  brush.context.fillStyle = themeValue("cpu");
  cpu.forEach((cpuNs, column) => {
    if (cpuNs) brush.context.fillRect(brush.columnX(column) - 1, middle - 1.5, 3, 3);
  });
}

/**
 * The part of a track's life that the answer covers, as an item.
 * @param {Data} data
 * @param {Track} track
 */
function lifeOf(data, track) {
  const startNs = Math.max(track.start_ns, data.from_ns);
  return [startNs - data.from_ns, Math.min(track.end_ns, data.to_ns) - startNs];
}

/**
 * A process, or all of them.
 * @param {Brush} brush
 * @param {Track} track
 * @param {number} top
 */
export function paintLoad(brush, track, top) {
  const { data } = brush;
  const height = track.lane_count * LANE_PX;
  const life = lifeOf(data, track);
  if (life[1] > 0 && track.kind === "process")
    brush.fill(life, top + 1, height - 2, themeValue("hover"));
  if (!track.cpu) return brush.remark("CPU time was not recorded", top);
  if (showsSamples(data)) return paintSamples(brush, track.cpu, top + height / 2);

  const loads = loadsOf(data, track.cpu);
  // A few columns may have time that was accounted late, and those must not flatten the rest.
  const busy = loads.filter(Boolean).sort((a, b) => a - b);
  const full = Math.max(1, Math.ceil((busy[Math.floor(busy.length * 0.95)] ?? 0) - 0.35));
  const heights = loads.map((load) => load && Math.max(1, Math.min(1, load / full) * (height - 3)));
  brush.bars(heights, () => top + height - 1, themeValue("cpu"));
  if (full > 1) brush.remark(plural(full, "CPU"), top);
}

/**
 * Each column is shared out among the causes. The rest of the thread's life is time on a CPU.
 * @param {Brush} brush
 * @param {Track} track
 * @param {number} bottom
 * @param {number} height
 */
function paintStates(brush, track, bottom, height) {
  const { context, data } = brush;
  const life = lifeOf(data, track);
  if (!track.waits) return;
  if (life[1] > 0) {
    const { left, width } = brush.extent(life);
    context.fillStyle = themeValue("cpu");
    context.fillRect(left, bottom - height, width, height);
  }
  const taken = new Array(data.column_count).fill(0);
  for (const [cause, columns] of Object.entries(track.waits)) {
    const heights = columns.map((waitNs, column) =>
      Math.min(height - taken[column], (height * waitNs) / columnLength(data, column)),
    );
    brush.bars(heights, (column) => bottom - taken[column], waitColor(cause));
    heights.forEach((part, column) => (taken[column] += part));
  }
}

/**
 * @param {Brush} brush
 * @param {Track} track
 * @param {number} top
 */
export function paintThread(brush, track, top) {
  const { data } = brush;
  const bottom = top + LANE_PX - 1;
  if (showsSamples(data)) {
    paintStates(brush, track, bottom, CLOSE_STRIP_PX);
    paintSamples(brush, track.cpu ?? [], top + 3);
    for (const wait of track.wide_waits ?? []) {
      const [cause, call, object] = wait.slice(2, 5).map((index) => data.texts[index]);
      const text = `${call || cause.replace("_", " ")} ${object}`;
      brush.caption(wait, bottom - CLOSE_STRIP_PX / 2, text);
    }
  } else {
    paintStates(brush, track, bottom, STRIP_PX);
    const room = LANE_PX - STRIP_PX - 3;
    const loads = loadsOf(data, track.cpu ?? []);
    const heights = loads.map((load) => load && Math.max(1, Math.min(1, load) * room));
    brush.context.globalAlpha = 0.6;
    brush.bars(heights, () => bottom - STRIP_PX, themeValue("cpu"));
    brush.context.globalAlpha = 1;
  }
  paintZones(brush, track, top);
}

/**
 * Merged zones are lower than single ones.
 * @param {Brush} brush
 * @param {Track} track
 * @param {number} top
 */
export function paintZones(brush, track, top) {
  const { sites } = brush.data;
  const colors = sites.map((site) => nameColor(site.name));
  track.zones?.forEach((zones, depth) => {
    const y = top + (firstZoneLane(track) - track.lane + depth) * LANE_PX;
    for (const zone of zones) {
      const [, lengthNs, count, site] = zone;
      const { left, width } = brush.extent(zone);
      if (count > 1) {
        brush.context.fillStyle = colors[site];
        brush.context.fillRect(left, y + 5, width, LANE_PX - 10);
      } else {
        brush.fill(zone, y + 1, LANE_PX - 2, colors[site]);
      }
      if (width < 24) continue;
      const name = count > 1 ? `${formatCount(count)} zones` : sites[site].name;
      const hasRoom = width > 6 * name.length + 70;
      brush.caption(zone, y + LANE_PX / 2, hasRoom ? `${name}  ${formatTime(lengthNs)}` : name);
    }
  });
}
