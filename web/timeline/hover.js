// What lies at a point of the timeline, in words.

import { ledgerColor, levelColor, themeValue, waitColor } from "../colors.js";
import { el } from "../dom.js";
import { basename, formatCount, formatPercent, formatSize, formatTime } from "../format.js";
import { timeOption } from "../state.js";
import { facts, swatch } from "../widgets.js";
import { columnLength, cpuWindow, firstZoneLane, showsSamples, valuesOf } from "./data.js";
import { titleOf } from "./labels.js";
import { formatPlotted } from "./paint_series.js";

/** @typedef {import("./data.js").Data} Data */
/** @typedef {import("./data.js").Item} Item */
/** @typedef {import("./data.js").Track} Track */
/** @typedef {Parameters<typeof facts>[0]} Facts */
/** @typedef {{title: string, facts: Facts, item?: Item}} Finding */

/**
 * @typedef {object} Probe
 * @property {Data} data
 * @property {Track} track
 * @property {number} lane
 * @property {number} timeNs Counted from the start of the answer, as an item's is.
 */

const REACH_COLUMNS = 4;

/**
 * The item at the probe, or else the nearest within a few columns.
 * @param {Probe} probe
 * @param {Item[]} [items]
 */
function itemAt({ data, timeNs }, items = [], reachColumns = REACH_COLUMNS) {
  let nearest;
  let leastNs = reachColumns * data.column_ns;
  for (const item of items) {
    const distanceNs = Math.max(0, item[0] - timeNs, timeNs - item[0] - item[1]);
    if (distanceNs <= leastNs) [nearest, leastNs] = [item, distanceNs];
  }
  return nearest;
}

/**
 * @param {Probe} probe
 * @param {Item[]} [items]
 */
function lastBefore({ timeNs }, items = []) {
  return items.filter((item) => item[0] <= timeNs).pop();
}

/**
 * @param {Data} data
 * @param {Item} item
 */
function startOf(data, item) {
  return timeOption(data.from_ns + item[0]);
}

/**
 * @param {Probe} probe
 * @returns {Finding | undefined}
 */
function findZone(probe) {
  const { data, track, lane } = probe;
  const item = itemAt(probe, track.zones?.[lane - firstZoneLane(track)]);
  if (!item) return;
  const [, lengthNs, count, site, isCutOff, ...notes] = item;
  const { name, file, line } = data.sites[site];
  /** @type {Facts} */
  const known = [
    count > 1 && ["Among them", name],
    [count > 1 ? "Within" : "Duration", `${isCutOff ? "at least " : ""}${formatTime(lengthNs)}`],
    ["Start", startOf(data, item)],
    count === 1 && file !== "" && ["Source", `${basename(file)}:${line}`],
  ];
  for (const note of notes) known.push(["Note", data.texts[note]]);
  return { title: count > 1 ? `${formatCount(count)} zones` : name, facts: known, item };
}

/**
 * @param {Probe} probe
 * @param {number} column
 * @returns {Facts[number]}
 */
function cpuFact({ data, track }, column) {
  if (!track.cpu) return ["CPU", "not recorded"];
  const { first, end } = showsSamples(data)
    ? { first: Math.max(0, column - 2), end: column + 3 }
    : cpuWindow(data, column);
  const cpuNs = track.cpu.slice(first, end).reduce((sum, part) => sum + part, 0);
  if (showsSamples(data)) return cpuNs > 0 && ["Sampled here", `${formatTime(cpuNs)} of CPU time`];
  const windowNs = (end - first - 1) * data.column_ns + columnLength(data, end - 1);
  const text = `${formatPercent(cpuNs, windowNs)} over ${formatTime(windowNs)}`;
  return ["CPU", [swatch(themeValue("cpu")), text]];
}

/**
 * @param {Probe} probe
 * @param {Item} wait
 * @returns {Facts}
 */
function waitFacts({ data }, wait) {
  const [cause, call, object] = wait.slice(2, 5).map((index) => data.texts[index]);
  const [holderTid, isEstimated] = wait.slice(5);
  return [
    ["Wait", [swatch(waitColor(cause)), cause, isEstimated ? " (estimated)" : ""]],
    ["Duration", formatTime(wait[1])],
    ["Start", startOf(data, wait)],
    call !== "" && ["Call", `${call} ${object}`],
    holderTid > 0 && ["Held by", `thread ${holderTid}`],
  ];
}

/**
 * @param {Probe} probe
 * @returns {Finding | undefined}
 */
function findActivity(probe) {
  const { data, track, timeNs } = probe;
  const column = Math.floor(timeNs / data.column_ns);
  const id = track.tid ?? track.pid;
  const title = id === undefined ? titleOf(track) : `${titleOf(track)} (${id})`;
  const item = itemAt(probe, track.wide_waits, 0);
  if (item) return { title, facts: waitFacts(probe, item), item };

  /** @type {Facts} */
  const known = [["Time", startOf(data, [timeNs])], cpuFact(probe, column)];
  if (track.waits === null) known.push(["Waits", "not recorded"]);
  for (const [cause, columns] of Object.entries(track.waits ?? {})) {
    const share = formatPercent(columns[column], columnLength(data, column));
    if (columns[column]) known.push([cause, [swatch(waitColor(cause)), share]]);
  }
  return { title, facts: known };
}

/**
 * @param {Probe} probe
 * @returns {Finding | undefined}
 */
function findSpan(probe) {
  const item = itemAt(probe, probe.track.spans);
  if (!item) return;
  const [, , count, longestNs] = item;
  const noun = probe.track.kind === "gc" ? "GC pause" : "frame";
  return {
    title: count > 1 ? `${formatCount(count)} ${noun}s` : `A ${noun}`,
    facts: [
      [count > 1 ? "Longest" : "Duration", formatTime(longestNs)],
      ["Start", startOf(probe.data, item)],
    ],
    item,
  };
}

/**
 * @param {Probe} probe
 * @returns {Finding | undefined}
 */
function findEvent(probe) {
  const { data, track } = probe;
  const item = itemAt(probe, track.events);
  if (!item) return;
  const [, , count, level, text, tid] = item;
  return {
    title: data.texts[text] || data.texts[level],
    facts: [
      ["Kind", [swatch(levelColor(data.texts[level])), data.texts[level]]],
      tid !== undefined && ["Thread", tid],
      count > 1 && ["One of", `${formatCount(count)} ${track.kind}`],
      [count > 1 ? "From" : "Time", startOf(data, item)],
    ],
    item,
  };
}

/**
 * @param {Probe} probe
 * @returns {Finding | undefined}
 */
function findValue(probe) {
  const { data, track, timeNs } = probe;
  const item = lastBefore(probe, track.values);
  if (!item) return;
  const { count, last, least, greatest } = valuesOf(item);
  const isMemory = track.kind === "memory";
  const format = isMemory ? formatSize : formatPlotted;
  /** @type {Facts} */
  const known = [
    [isMemory ? "RSS" : "Value", format(last)],
    ["At", startOf(data, [item[0] + item[1]])],
    least < greatest && [`Of ${formatCount(count)}`, `${format(least)} to ${format(greatest)}`],
  ];
  const ledger = lastBefore(probe, track.ledgers);
  if (ledger && timeNs <= ledger[0] + ledger[1]) {
    known.push(["Ledger at", startOf(data, ledger)]);
    data.ledger_rows.forEach((row, i) => {
      const bytes = ledger[i + 2];
      const text = bytes === null ? "not measured" : formatSize(bytes);
      if (bytes !== 0) known.push([row, [swatch(ledgerColor(row)), text]]);
    });
  }
  return { title: titleOf(track), facts: known };
}

/**
 * @param {Probe} probe
 * @returns {Finding | undefined}
 */
function find(probe) {
  const { data, track, lane, timeNs } = probe;
  const pause = itemAt(probe, data.pauses, 0);
  if (pause)
    return {
      title: "The recording was paused",
      facts: [["For", formatTime(pause[1])]],
      item: pause,
    };
  if (track.zones && lane >= firstZoneLane(track)) return findZone(probe);
  if (track.spans) return findSpan(probe);
  if (track.events) return findEvent(probe);
  if (data.from_ns + timeNs < track.start_ns || data.from_ns + timeNs > track.end_ns) return;
  return track.values ? findValue(probe) : findActivity(probe);
}

/**
 * The content of a tooltip, and the stretch of what it tells of if that has one.
 * @param {Data} data
 * @param {number} lane
 * @param {number} timeNs
 */
export function describe(data, lane, timeNs) {
  const track = data.tracks.find((one) => lane >= one.lane && lane < one.lane + one.lane_count);
  if (!track || timeNs < data.from_ns || timeNs >= data.to_ns) return null;
  const finding = find({ data, track, lane, timeNs: timeNs - data.from_ns });
  if (!finding) return null;
  const { item } = finding;
  return {
    content: [el("strong", {}, finding.title), facts(finding.facts)],
    stretch: item && { fromNs: data.from_ns + item[0], toNs: data.from_ns + item[0] + item[1] },
  };
}
