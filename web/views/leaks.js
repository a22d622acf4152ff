// Allocation sites, judged by how their memory grew.

import { el, fill } from "../dom.js";
import { formatCount, formatSize, formatTime } from "../format.js";
import { rangeOf, selectionOptions } from "../state.js";
import { areas, timeChart } from "../subjects/charts.js";
import * as parts from "../subjects/parts.js";
import { emptyState, facts, link, prose, swatch } from "../widgets.js";

/** @typedef {import("../view.js").Page} Page */

const MEASURE = "inuse_space";
const STEP_COUNT = 64;
const SITE_LIMIT = 40; // of each verdict

/**
 * From the most to the least suspect.
 * @type {Record<string, {color: string, meaning: string}>}
 */
const VERDICTS = {
  leak: { color: "var(--bad)", meaning: "It grew steadily, and was still growing at the end." },
  unclear: {
    color: "var(--series-3)",
    meaning: "Too few blocks to show a trend. Record for longer, or with `--heap=exact`.",
  },
  cache: { color: "var(--series-0)", meaning: "It grew, and then levelled off." },
  startup: { color: "var(--series-2)", meaning: "It was allocated early, and kept." },
  churn: { color: "var(--ledger-other)", meaning: "Its blocks are soon freed." },
};

/** @param {number | null} bytes */
function formatRate(bytes) {
  return bytes ? `${formatSize(bytes)}/s` : formatSize(bytes);
}

/** @param {any} site */
function layerOf(site) {
  return { color: VERDICTS[site.verdict].color, values: site.history_bytes };
}

/** @param {any} site */
function trend(site) {
  const layer = layerOf(site);
  const places = Array.from(layer.values, (_, i) => i / (STEP_COUNT - 1));
  return el("div", { class: "trend" }, areas(places, [layer], Math.max(...layer.values)));
}

/**
 * @param {Page} page
 * @returns {parts.Column[]}
 */
function columns(page) {
  return [
    {
      name: "verdict",
      title: "Verdict",
      sortBy: (site) => Object.keys(VERDICTS).indexOf(site.verdict),
      cell: (site) => [swatch(VERDICTS[site.verdict].color), site.verdict],
    },
    { name: "trend", title: "Over time", help: "Each has its own scale", cell: trend },
    parts.columnsOf(formatRate)("bytes_per_second", "Growth"),
    parts.sizeColumn("live_bytes", "Live"),
    parts.countColumn("live_objects", "Objects"),
    parts.timeColumn("mean_age_ns", "Mean age"),
    parts.siteColumn(page, MEASURE),
  ];
}

/**
 * @param {import("../view.js").Update} update
 * @returns {number[]} When each step of a history ends.
 */
function stepTimes({ state, status }) {
  const { fromNs, toNs } = rangeOf(state);
  const startNs = Math.max(fromNs ?? 0, status.start_ns);
  const spanNs = Math.min(toNs ?? Infinity, status.end_ns) - startNs;
  return Array.from({ length: STEP_COUNT }, (_, i) => startNs + (spanNs * (i + 1)) / STEP_COUNT);
}

/**
 * @param {Page} page
 * @param {any} site
 * @param {number[]} timesNs
 */
function siteDetail(page, site, timesNs) {
  const layer = layerOf(site);
  const ages = `${formatTime(site.newest_age_ns)} to ${formatTime(site.oldest_age_ns)}`;
  return [
    parts.block(
      `${site.function}: ${site.verdict}`,
      el("p", { class: "muted verdict" }, prose(VERDICTS[site.verdict].meaning)),
      timeChart({
        timesNs,
        layers: [layer],
        top: Math.max(...layer.values),
        format: formatSize,
        describe: (index) => facts([["Live", formatSize(layer.values[index])]]),
      }),
      facts([
        ["Live", parts.estimateText(formatSize, site, "live_bytes")],
        ["Objects", parts.estimateText(formatCount, site, "live_objects")],
        site.live_samples > 0 && ["Ages", ages],
      ]),
    ),
    parts.siteStack(page, site, MEASURE),
  ];
}

/**
 * @param {Page} page
 * @param {any} report
 */
function summary(page, report) {
  /** @type {any[]} */
  const leaks = report.sites.filter((/** @type {any} */ site) => site.verdict === "leak");
  const count = leaks.length > SITE_LIMIT ? `over ${SITE_LIMIT}` : leaks.length;
  const live = parts.estimateText(formatSize, report, "live_bytes");
  return parts.headline([
    ["Likely leaks", el("span", { class: count ? "bad" : "good" }, count || "none")],
    ["In use at the end", link(page, { view: "flame", sample_index: MEASURE }, live)],
  ]);
}

/**
 * The sites that hold memory, by verdict.
 * @param {any[]} sites
 */
function groupsOf(sites) {
  const holding = sites.filter((site) => site.live_samples > 0);
  return Object.keys(VERDICTS).map((verdict) => holding.filter((site) => site.verdict === verdict));
}

/** @type {import("../view.js").View} */
export const view = {
  name: "leaks",
  title: "Leaks",
  needsTrace: true,
  mount(body, page) {
    /** @type {number[]} */
    let timesNs = [];
    const { element, list, detail } = parts.listAndDetail();
    const onSelect = (/** @type {any} */ site) => fill(detail, siteDetail(page, site, timesNs));
    const table = parts.keyedTable("Allocation sites", columns(page), { onSelect });
    const advice =
      "Leaks are found in the heap of a program that `sonde record` starts. " +
      "`--heap=exact` sees every block, however small.";
    return {
      command: parts.commandFor("leaks"),
      queries: (state) => ({
        main: {
          verb: "leaks",
          options: {
            ...selectionOptions(state),
            limit: SITE_LIMIT + 1,
            points: STEP_COUNT,
          },
          isOptional: true,
        },
      }),
      draw({ main }, update) {
        if (!main) return fill(body, parts.absence("No heap to judge", update, advice));
        const groups = groupsOf(main.sites);
        const sites = groups.flatMap((group) => group.slice(0, SITE_LIMIT));
        if (!sites.length) return fill(body, emptyState("No site still holds memory here", advice));
        const cuts = groups.map((own) =>
          parts.cutNote(own, `${own[0]?.verdict} sites`, SITE_LIMIT),
        );
        timesNs = stepTimes(update);
        onSelect(parts.updateSelected(table, parts.keyedSites(sites)));
        parts.arrange(list, summary(page, main), table.element, ...cuts);
        parts.arrange(body, element);
      },
    };
  },
};
