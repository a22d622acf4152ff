// The program's own zones, frames and plots.

import { el, fill } from "../dom.js";
import { basename, formatPercent, formatTime } from "../format.js";
import { exactPattern, selectionOptions } from "../state.js";
import { histogram } from "../subjects/charts.js";
import * as parts from "../subjects/parts.js";
import { emptyState, facts, link, searchBox } from "../widgets.js";

/** @typedef {import("../view.js").Page} Page */

const RANK_COLUMNS = [
  parts.timeColumn("median_ns", "Median"),
  parts.timeColumn("p99_ns", "p99"),
  parts.timeColumn("max_ns", "Max"),
];

const ZONE_COLUMNS = [
  parts.textColumn("name", "Zone"),
  parts.countColumn("count", "Count"),
  parts.timeColumn("total_ns", "Total"),
  parts.timeColumn("self_ns", "Self", "Less the zones inside it"),
  ...RANK_COLUMNS,
];

const FRAME_COLUMNS = [
  parts.textColumn("title", "Frames"),
  parts.countColumn("count", "Count"),
  parts.timeColumn("min_ns", "Min"),
  ...RANK_COLUMNS,
];

const realColumn = parts.columnsOf((value) => String(Number(value?.toPrecision(6))));
const PLOT_COLUMNS = [
  parts.textColumn("name", "Plot"),
  parts.countColumn("count", "Count"),
  ...["Min", "Mean", "Max", "Last"].map((title) => realColumn(title.toLowerCase(), title)),
];

/**
 * @param {Page} page
 * @param {any[]} instances Of a zone, or frames.
 */
function slowest(page, instances) {
  const items = instances.map((instance) => {
    const notes = [instance.fiber, ...(instance.texts ?? []), ...(instance.values ?? [])];
    if (instance.finished === false) notes.push("unfinished");
    return el(
      "li",
      {},
      el("strong", {}, formatTime(instance.duration_ns)),
      parts.timeLink(page, {
        startNs: instance.start_ns,
        durationNs: instance.duration_ns,
        tid: instance.tid,
      }),
      parts.threadLink(page, instance.tid, instance.thread),
      el("span", { class: "muted" }, notes.filter((note) => note || note === 0).join(", ")),
    );
  });
  return items.length > 0 && parts.block("Slowest", el("ol", { class: "instances" }, items));
}

/**
 * @param {Page} page
 * @param {any} zone With its histogram.
 */
function zoneDetail(page, zone) {
  /** @param {number | null} timeNs */
  const share = (timeNs) =>
    timeNs === null
      ? "not measured"
      : `${formatTime(timeNs)} (${formatPercent(timeNs, zone.total_ns)})`;
  /** @type {(measure: string, text: string) => Node} */
  const flame = (measure, text) =>
    link(page, { view: "flame", zone: zone.name, sample_index: measure }, text);
  const places = zone.locations.map((/** @type {any} */ { file, line }) =>
    el("div", { title: file }, `${basename(file)}:${line}`),
  );
  return [
    parts.block(
      zone.name,
      facts([
        ["On a CPU", zone.cpu_ns ? flame("cpu", share(zone.cpu_ns)) : share(zone.cpu_ns)],
        ["Waiting", zone.wait_ns ? flame("wait", share(zone.wait_ns)) : share(zone.wait_ns)],
        zone.unfinished > 0 && ["Unfinished", zone.unfinished],
        ["Source", places],
      ]),
    ),
    zone.count > 0 && parts.block("Durations", histogram(zone.histogram, "var(--series-0)")),
    slowest(page, zone.slowest),
  ];
}

/** @param {import("../state.js").State} state */
function nothing(state) {
  if (state.pattern) return emptyState("No zone matches", "Nor does a frame series or a plot.");
  return emptyState(
    "No zones here",
    'To time a scope, include `<sonde.h>`, put `SONDE_ZONE("name");` at its top, and link with ' +
      "`-lsonde`. `SONDE_FRAME_MARK` ends a frame, and `SONDE_PLOT` records a value.",
  );
}

/** @type {import("../view.js").View} */
export const view = {
  name: "zones",
  title: "Zones",
  needsTrace: true,
  keys: ["pattern", "chosen", "frames"],
  mount(body, page, toolbar) {
    const nested = { view: "flame", sample_index: "zone_time" };
    const flameLink = link(page, nested, "Flame graph of zones");
    toolbar.append(searchBox(page, "pattern", "Name (regex)"), flameLink);
    const { element, list, detail } = parts.listAndDetail();
    const zones = parts.keyedTable("Zones", ZONE_COLUMNS, {
      onSelect: (zone) => page.adjust({ chosen: zone.name, frames: null }),
    });
    const frames = parts.keyedTable("Frames", FRAME_COLUMNS, {
      onSelect: (series) => page.adjust({ chosen: null, frames: series.title }),
    });
    const plots = parts.keyedTable("Plots", PLOT_COLUMNS);
    const sections = [zones, frames, plots].map((table) =>
      el("section", { class: "block" }, table.element),
    );

    return {
      command: parts.commandFor("zones", ["pattern"]),
      queries(state) {
        const options = { ...selectionOptions(state), nodecount: parts.ROW_LIMIT + 1 };
        const { pattern, chosen } = state;
        /** @type {Record<string, import("../api.js").Query>} */
        const queries = {
          main: { verb: "zones", options: { ...options, pattern, histogram: true } },
        };
        if (chosen)
          queries.one = { verb: "zones", options: { ...options, pattern: exactPattern(chosen) } };
        return queries;
      },
      draw({ main, one }, { state }) {
        const zoneRows = parts.keyed(main.zones, ["name"]);
        const frameRows = parts.keyed(main.frames, ["name"]);
        for (const row of frameRows) row.title = row.name || "(main series)";
        const rows = [zoneRows, frameRows, parts.keyed(main.plots, ["name"])];
        flameLink.hidden = !zoneRows.length;
        if (!rows.flat().length) return fill(body, nothing(state));

        [zones, frames, plots].forEach((table, i) => table.update(rows[i]));
        parts.arrange(
          list,
          ...sections.map((section, i) => rows[i].length > 0 && section),
          parts.cutNote(main.zones, "zones"),
        );
        parts.arrange(body, element);

        const name = state.chosen ?? zoneRows[0]?.name;
        const series = frameRows.find((row) => row.title === state.frames || name === undefined);
        const zone = (one ?? main).zones[0];
        frames.select(series?.key ?? null);
        zones.select(series ? null : (zoneRows.find((row) => row.name === name)?.key ?? null));
        if (series)
          fill(detail, parts.block(`Frames: ${series.title}`), slowest(page, series.slowest));
        else if (zone) fill(detail, zoneDetail(page, zone));
        else fill(detail, el("p", { class: "muted" }, "Choose a zone to see its durations."));
      },
    };
  },
};
