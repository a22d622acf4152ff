// What garbage collection cost, and what set it off.

import { el, fill } from "../dom.js";
import { formatCount, formatSize, formatTime } from "../format.js";
import { selectionOptions } from "../state.js";
import { histogram } from "../subjects/charts.js";
import * as parts from "../subjects/parts.js";
import { emptyState, facts, link } from "../widgets.js";

/** @typedef {import("../view.js").Page} Page */

const MEASURE = "gc_alloc_space";
const SITE_LIMIT = 20;
const COLLECTOR_LIMIT = 10;
const PHASES = ["prep", "mark", "sweep", "recover"];

/**
 * @param {number | null} timeNs
 * @param {number | null} percent
 */
function withPercent(timeNs, percent) {
  return formatTime(timeNs) + (percent === null ? "" : ` (${percent.toFixed(1)}%)`);
}

/** @param {any} pause */
function momentOf(pause) {
  return { startNs: pause.time_ns, durationNs: pause.duration_ns };
}

/** @param {any} collector */
function summary(collector) {
  const title = [collector.name, collector.version].filter(Boolean).join(" ");
  return el(
    "div",
    {},
    el("h2", {}, `${title}, in process ${collector.pid}`),
    collector.note && el("p", { class: "muted" }, collector.note),
    parts.headline([
      ["Collections", formatCount(collector.collections)],
      ["Collecting", withPercent(collector.total_ns, collector.total_percent)],
      ["Paused", withPercent(collector.pause_ns, collector.pause_percent)],
      ["Median pause", formatTime(collector.median_pause_ns)],
      ["p99", formatTime(collector.p99_pause_ns)],
      ["Longest", formatTime(collector.max_pause_ns)],
      ["Heap", formatSize(collector.heap_bytes)],
      ["Largest heap", formatSize(collector.max_heap_bytes)],
    ]),
  );
}

/** @param {any} collector */
function phases(collector) {
  const known = PHASES.filter((phase) => collector[`${phase}_ns`] !== null);
  const times = facts(known.map((phase) => [phase, formatTime(collector[`${phase}_ns`])]));
  return known.length > 0 && parts.block("Phases", times);
}

/**
 * The section on one collector.
 * @param {Page} page
 */
function makeSection(page) {
  const pauses = parts.keyedTable(
    "Longest pauses",
    [
      parts.timeColumn("duration_ns", "Pause"),
      {
        ...parts.timeColumn("time_ns", "At"),
        cell: (pause) => parts.timeLink(page, momentOf(pause)),
      },
      { name: "tid", title: "Set off by", cell: (pause) => parts.threadLink(page, pause.tid) },
      parts.siteColumn(page, "wall"),
    ],
    { onOpen: (pause) => page.go(parts.rangeAround(momentOf(pause))) },
  );
  const triggers = parts.keyedTable("Triggers", [
    parts.countColumn("collections", "Collections"),
    parts.timeColumn("total_ns", "Time"),
    parts.timeColumn("pause_ns", "Paused"),
    parts.siteColumn(page, "wall"),
  ]);
  const sites = parts.keyedTable(
    "Allocation sites",
    [
      parts.sizeColumn("bytes", "Allocated"),
      parts.countColumn("objects", "Objects"),
      parts.siteColumn(page, MEASURE),
    ],
    { onOpen: (site) => page.go(parts.flameOf(site, MEASURE)) },
  );
  const flame = link(page, { view: "flame", sample_index: MEASURE }, "flame graph");
  const pausesBlock = parts.block("Longest pauses", pauses.element);
  const triggersBlock = parts.block("What set collections off", triggers.element);
  const sitesBlock = parts.block(["What filled the heap (", flame, ")"], sites.element);
  const columns = el("div", { class: "columns" });
  const element = el("section", { class: "collector" });

  /** @param {any} collector */
  return (collector) => {
    pauses.update(parts.keyed(collector.longest_pauses ?? [], ["time_ns"]));
    triggers.update(parts.keyedSites(collector.triggers ?? []));
    sites.update(parts.keyedSites(collector.allocation_sites ?? []));
    const hasPauses = collector.longest_pauses?.length > 0;
    const spread = hasPauses && histogram(collector.pause_histogram, "var(--gc)");
    parts.arrange(
      columns,
      spread && parts.block("Pauses", spread),
      hasPauses && pausesBlock,
      collector.triggers?.length > 0 && triggersBlock,
      collector.allocation_sites?.length > 0 && sitesBlock,
      phases(collector),
    );
    parts.arrange(element, summary(collector), columns);
    return element;
  };
}

/** @type {import("../view.js").View} */
export const view = {
  name: "gc",
  title: "GC",
  needsTrace: true,
  mount(body, page) {
    const element = el("div", { class: "subject" });
    /** @type {ReturnType<typeof makeSection>[]} */
    const sections = [];
    const advice =
      "Sonde finds D's druntime and Boehm's collector in the programs that it starts. " +
      "Any other can tell of itself through `sonde_gc_register()` in `<sonde.h>`.";
    return {
      command: parts.commandFor("gc"),
      queries: (state) => ({
        main: {
          verb: "gc",
          options: { ...selectionOptions(state), nodecount: SITE_LIMIT, limit: COLLECTOR_LIMIT },
        },
      }),
      draw({ main }) {
        /** @type {any[]} */
        const collectors = main.collectors;
        if (!collectors.length) return fill(body, emptyState("No garbage collector here", advice));
        const text = `Only the ${COLLECTOR_LIMIT} busiest are shown. Pick a process for any other.`;
        parts.arrange(
          element,
          ...collectors.map((collector, i) => (sections[i] ??= makeSection(page))(collector)),
          collectors.length === COLLECTOR_LIMIT && el("p", { class: "muted" }, text),
        );
        parts.arrange(body, element);
      },
    };
  },
};
