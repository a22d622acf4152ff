// The ledger: who owns each resident byte of a process.

import { el, fill } from "../dom.js";
import { formatPercent, formatSize, formatTime } from "../format.js";
import { selectionOptions } from "../state.js";
import { shares, timeChart } from "../subjects/charts.js";
import * as parts from "../subjects/parts.js";
import { emptyState, facts, swatch } from "../widgets.js";

/** @typedef {import("../view.js").Page} Page */

const MEASURE = "resident_space";
const POINT_LIMIT = 400;
const PROCESS_LIMIT = 30;

/** The rows of a ledger, which add up to its RSS. */
const CATEGORIES = Object.entries({
  heap_live: "live heap blocks",
  heap_free: "free, but held by the allocator",
  mapped: "the program's own mappings",
  gc_heap: "a garbage collector's heap, garbage included",
  stacks: "thread stacks",
  files: "code and mapped files",
  shared: "shared memory",
  profiler: "Sonde's agent",
  other: "other anonymous memory",
}).map(([key, meaning]) => ({ key, meaning, color: `var(--ledger-${key})` }));

/** @param {any} process */
function ledgerRows(process) {
  /** @type {(bytes: number | null, text: string) => string} */
  const aside = (bytes, text) => (bytes ? ` (${text.replace("#", formatSize(bytes))})` : "");
  /** @type {Record<string, string>} */
  const asides = {
    heap_live: aside(process.padding_bytes, "# of padding"),
    heap_free: aside(process.heap_error_bytes, "±#"),
    other: aside(process.static_bytes, "# of static data"),
  };
  const { ledger } = process;
  return CATEGORIES.filter(({ key }) => key !== "gc_heap" || ledger[key]).map((category) => ({
    ...category,
    meaning: category.meaning + (asides[category.key] ?? ""),
    value: ledger[category.key],
    title: category.key,
    share: formatPercent(ledger[category.key], ledger.rss),
  }));
}

/** @type {parts.Column[]} */
const LEDGER_COLUMNS = [
  { name: "key", title: "Category", cell: (row) => [swatch(row.color), row.key] },
  parts.columnsOf((bytes) => (bytes === null ? "not measured" : formatSize(bytes)))(
    "value",
    "Size",
  ),
  { name: "share", title: "Share", isNumeric: true, cell: (row) => row.share },
  { ...parts.textColumn("meaning", ""), sortBy: undefined },
];

/**
 * The ledgers over time, or the RSS alone where there are too few.
 * @param {any[]} series
 */
function history(series) {
  const audited = series.filter((point) => point.ledger);
  const hasLedgers = audited.length > 1;
  const points = hasLedgers ? audited : series;
  if (points.length < 2) {
    const text = "Too few readings to draw. Choose a longer range, or a shorter ";
    return el("p", { class: "muted" }, text, el("code", {}, "--memory-interval"), ".");
  }
  const totals = points.map((point) => (hasLedgers ? point.ledger.rss : point.rss_bytes));
  const layers = hasLedgers
    ? CATEGORIES.map((row) => ({ ...row, values: points.map((at) => at.ledger[row.key] ?? 0) }))
    : [];
  return timeChart({
    timesNs: points.map((point) => point.uptime_ns),
    layers: hasLedgers ? layers : [{ color: "var(--ledger-other)", values: totals }],
    top: Math.max(...totals),
    format: formatSize,
    describe: (i) =>
      facts([
        ["RSS", formatSize(totals[i])],
        ...layers.map(
          ({ key, color, values }) =>
            values[i] !== 0 &&
            /** @type {[string, any]} */ ([key, [swatch(color), formatSize(values[i])]]),
        ),
      ]),
  });
}

/** @param {any} process */
function summary(process) {
  return el(
    "div",
    {},
    parts.headline([
      [`RSS at ${formatTime(process.latest_ns)}`, formatSize(process.latest_rss_bytes)],
      ["Peak", formatSize(process.peak_rss_bytes)],
      ["PSS", formatSize(process.pss_bytes)],
    ]),
    el("p", { class: "muted" }, `Process ${process.pid}: `, el("code", {}, process.command)),
  );
}

/** @param {Page} page */
function makeTables(page) {
  /** @param {any} site */
  const onOpen = (site) => page.go(parts.flameOf(site, MEASURE));
  const sites = parts.keyedTable(
    "Resident sites",
    [
      parts.sizeColumn("resident_bytes", "Resident"),
      parts.sizeColumn("size_bytes", "Size", "What was asked for, resident or not"),
      { name: "kind", title: "Kind", sortBy: (site) => site.kind, cell: (site) => site.kind },
      parts.siteColumn(page, MEASURE),
    ],
    { onOpen },
  );
  const pins = parts.keyedTable(
    "Pinning sites",
    [parts.sizeColumn("pinned_bytes", "Pinned"), parts.siteColumn(page, MEASURE)],
    { onOpen },
  );
  const processColumns = [
    parts.processColumn(page),
    parts.sizeColumn("latest_rss_bytes", "Last RSS"),
    parts.sizeColumn("peak_rss_bytes", "Peak"),
    parts.textColumn("command", "Command"),
  ];
  const processes = parts.keyedTable("Processes", processColumns, {
    onOpen: (row) => page.go({ pid: row.pid, thread: null }),
  });
  return { ledger: parts.keyedTable("Ledger", LEDGER_COLUMNS), sites, pins, processes };
}

/** @type {import("../view.js").View} */
export const view = {
  name: "memory",
  title: "Memory",
  needsTrace: true,
  mount(body, page) {
    const { ledger, sites, pins, processes } = makeTables(page);
    const element = el("div", { class: "subject memory" });
    const columns = el("div", { class: "columns" });
    const ledgerBlock = el("section", { class: "block" });
    const sitesBlock = parts.block("Where it was allocated", sites.element);
    const pinsBlock = parts.block("Blocks that keep free pages resident", pins.element);
    const processesBlock = parts.block("Processes", processes.element);
    const advice =
      "`sonde record` reads memory once a second. " +
      "For a short run or range, give it `--memory-interval=100ms`.";

    /** @param {any} process */
    function drawLedger(process) {
      const rows = ledgerRows(process);
      const title = `${formatSize(process.ledger.rss)} at ${formatTime(process.ledger_ns)}`;
      ledger.update(rows);
      parts.arrange(ledgerBlock, el("h3", {}, `Ledger: ${title}`), shares(rows), ledger.element);
      return ledgerBlock;
    }

    return {
      command: parts.commandFor("memory"),
      queries(state) {
        const options = { ...selectionOptions(state), nodecount: parts.ROW_LIMIT + 1, limit: 1 };
        const brief = { from: state.from, to: state.to, nodecount: 1, points: 1 };
        return {
          main: { verb: "memory", options: { ...options, points: POINT_LIMIT }, isOptional: true },
          all: { verb: "memory", options: { ...brief, limit: PROCESS_LIMIT }, isOptional: true },
        };
      },
      draw({ main, all }, update) {
        if (!main) return fill(body, parts.absence("No memory readings", update, advice));
        const [process] = main.processes;
        if (!process) return fill(body, emptyState("No memory readings here", advice));

        const others = parts.keyed(all?.processes ?? [], ["pid"]);
        processes.update(others);
        processes.select(others.find((row) => row.pid === process.pid)?.key ?? null);
        sites.update(parts.keyedSites(process.sites));
        pins.update(parts.keyedSites(process.pins));
        const lack = el("p", { class: "muted" }, "No detailed reading was taken in this range.");
        parts.arrange(
          columns,
          process.ledger ? drawLedger(process) : lack,
          parts.block("Over time", history(process.series)),
        );
        parts.arrange(
          element,
          summary(process),
          columns,
          others.length > 1 && processesBlock,
          others.length === PROCESS_LIMIT &&
            el("p", { class: "muted" }, "Pick any other process in the timeline."),
          process.pins.length > 0 && pinsBlock,
          process.sites.length > 0 && sitesBlock,
          parts.cutNote(process.sites, "sites"),
        );
        parts.arrange(body, element);
      },
    };
  },
};
