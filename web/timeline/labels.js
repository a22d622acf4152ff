// The names beside the tracks, with the buttons that pick and fold them.

import { ledgerColor } from "../colors.js";
import { el } from "../dom.js";
import { basename, formatTime } from "../format.js";
import { swatch } from "../widgets.js";
import { LANE_PX } from "./data.js";
import { isPicked, picking } from "./picks.js";

/** @typedef {import("../view.js").Page} Page */
/** @typedef {import("./data.js").Track} Track */

const LEGEND_CATEGORIES = 3;
const LEGEND_LEAST_SHARE = 0.05;

const TITLES = {
  total: "All processes",
  marks: "Marks",
  memory: "Memory",
  frames: "Frames",
  gc: "GC pauses",
  messages: "Messages",
  thread: "Thread",
  fiber: "Fiber",
  process: "Process",
  plot: "Plot",
};

/** @param {Track} track */
export function titleOf({ kind, name }) {
  if (kind === "process" && name) return name.replace(/^\S+/, basename);
  if (kind === "frames" && name) return `Frames: ${name}`;
  return name || TITLES[kind];
}

/**
 * Zones go from the outer ones to all, to none, and back.
 * @param {Page} page
 * @param {Track} track
 */
function foldButton(page, { kind, key, is_open, depth = 0, shown_depth = 0 }) {
  if (kind !== "process" && depth <= (kind === "fiber" ? 1 : 0)) return el("span");
  const isOpen = kind === "process" ? is_open : shown_depth === depth;
  const onclick = () => {
    const words = page.state.unfold?.split(",") ?? [];
    const others = words.filter((word) => word !== key && word !== `-${key}`);
    page.go({ unfold: [...others, isOpen ? `-${key}` : key].join(",") });
  };
  const subject = kind === "process" ? "its tracks" : `its zones (${depth} deep)`;
  const title = `${isOpen ? "Hide" : "Show"} ${subject}`;
  const attributes = { class: "fold", title, "aria-label": title, "aria-expanded": String(isOpen) };
  return el("button", { ...attributes, onclick });
}

/**
 * Names the colours that stand out in a track of memory.
 * @param {import("./data.js").Item[]} ledgers
 * @param {string[]} categories
 */
function ledgerLegend(ledgers, categories) {
  const peaks = categories
    .map((name, i) => ({ name, bytes: Math.max(0, ...ledgers.map((item) => item[2 + i] ?? 0)) }))
    .sort((a, b) => b.bytes - a.bytes);
  const entries = peaks
    .slice(0, LEGEND_CATEGORIES)
    .filter(({ bytes }) => bytes > LEGEND_LEAST_SHARE * peaks[0].bytes)
    .map(({ name }) => el("span", {}, swatch(ledgerColor(name)), name));
  return el("div", { class: "categories" }, entries);
}

/**
 * @param {Page} page
 * @param {Track} track
 * @param {string[]} ledgerRows
 */
export function labelOf(page, track, ledgerRows) {
  const { kind, lane, lane_count, cpu_ns } = track;
  const id = kind === "process" ? track.pid : (track.tid ?? track.fiber);
  const content = [
    el("span", { class: "name" }, titleOf(track)),
    id !== undefined && el("span", { class: "id" }, kind === "fiber" ? `fiber ${id}` : id),
    cpu_ns !== undefined && el("span", { class: "cpu" }, formatTime(cpu_ns)),
  ];
  const pickAttributes = {
    class: "title",
    title: `${track.name}\nThe time is CPU time in sight. Click to pick, Ctrl+click to add.`,
    "aria-pressed": String(isPicked(page.state, track)),
    /** @param {MouseEvent} event */
    onclick: (event) =>
      page.go(picking(page.state, track, event.ctrlKey || event.metaKey || event.shiftKey)),
  };
  return el(
    "div",
    {
      class: "timeline-label",
      "data-kind": kind,
      "data-id": id,
      style: { top: `${lane * LANE_PX}px`, height: `${lane_count * LANE_PX}px` },
    },
    foldButton(page, track),
    kind === "thread" || kind === "process"
      ? el("button", pickAttributes, content)
      : el("span", { class: "title", title: track.name }, content),
    track.ledgers && ledgerLegend(track.ledgers, ledgerRows),
  );
}
