// What threads waited for, and who held the mutexes that they wanted.

import { el, fill } from "../dom.js";
import { formatPercent, formatTime } from "../format.js";
import { stackList } from "../functions.js";
import { selectionOptions } from "../state.js";
import { shares } from "../subjects/charts.js";
import * as parts from "../subjects/parts.js";
import { emptyState, facts, searchBox, swatch } from "../widgets.js";

/** @typedef {import("../view.js").Page} Page */

const MEASURE = "wait";
const PLACE_LIMIT = 50;
const THREAD_LIMIT = 10;

/** @type {[title: string, has: (row: any) => boolean][]} */
const KINDS = [
  ["Blocked, with work to do", (row) => !row.idle && !row.unplaced],
  ["Unplaced, with no stack or cause seen", (row) => row.unplaced],
  ["Idle, waiting for work or for others to finish", (row) => row.idle],
];

/** @param {string} cause */
const colorOf = (cause) => `var(--wait-${cause}, var(--wait-other))`;
/** @param {string} cause */
const causeName = (cause) => cause.replace("_", " ");

/**
 * @param {Page} page
 * @returns {parts.Column[]}
 */
function columns(page) {
  return [
    parts.timeColumn("wait_ns", "Time", "Summed over threads"),
    parts.countColumn("count", "Count"),
    parts.timeColumn("max_ns", "Longest"),
    {
      name: "cause",
      title: "Cause",
      sortBy: (row) => row.cause,
      cell: (row) => [swatch(colorOf(row.cause)), causeName(row.cause)],
    },
    parts.siteColumn(page, MEASURE),
    {
      name: "holder",
      title: "Waiting for",
      help: "The thread that held the mutex longest, or that was awaited",
      cell: ({ holders: [first] }) => first && parts.threadLink(page, first.tid, first.name),
    },
  ];
}

/** @param {any} report */
function summary(report) {
  const causes = Object.entries(report.causes)
    .filter(([, value]) => value > 0)
    .sort((a, b) => b[1] - a[1])
    .map(([cause, value]) => ({
      title: `${causeName(cause)} ${formatTime(value)}`,
      color: colorOf(cause),
      value,
    }));
  const legend = causes.map(({ title, color }) => el("li", {}, swatch(color), title));
  return el(
    "div",
    {},
    parts.headline([
      ["Blocked", formatTime(report.blocked_ns)],
      ["Idle", formatTime(report.idle_ns)],
      ["Unplaced", formatTime(report.unplaced_ns)],
      ["Total, over all threads", formatTime(report.total_ns)],
    ]),
    shares(causes),
    el("ul", { class: "causes" }, legend),
  );
}

/**
 * @param {Page} page
 * @param {any} row
 * @param {any} holder
 */
function holderDetail(page, row, holder) {
  const runs = holder.doing === "cpu";
  const doing = runs ? "running" : `waiting (${causeName(holder.doing)})`;
  return el(
    "div",
    { class: "holder" },
    parts.threadLink(page, holder.tid, holder.name),
    ` for ${formatPercent(holder.wait_ns, row.wait_ns)} of it`,
    holder.stack.length > 0 && [
      `, mostly ${doing} in`,
      stackList(page, holder.stack, { most: 6, changes: { sample_index: runs ? "cpu" : MEASURE } }),
    ],
  );
}

/**
 * @param {Page} page
 * @param {any} row
 */
function rowDetail(page, row) {
  /** @type {{threads: any[], holders: any[]}} */
  const { threads, holders } = row;
  const waiters = threads.slice(0, THREAD_LIMIT).map((thread) => {
    const name = parts.threadLink(page, thread.tid, thread.name);
    return el("div", {}, name, el("span", { class: "muted place" }, formatTime(thread.wait_ns)));
  });
  if (threads.length > THREAD_LIMIT) waiters.push(el("div", { class: "muted" }, "and more"));
  return [
    parts.block(
      `${row.function}: ${causeName(row.cause)}`,
      facts([row.call && ["Call", row.call], row.object && ["On", row.object], ["Who", waiters]]),
    ),
    holders.length > 0 &&
      parts.block(
        row.cause === "mutex" ? "Held by" : "Waiting for",
        holders.slice(0, THREAD_LIMIT).map((holder) => holderDetail(page, row, holder)),
      ),
    parts.siteStack(page, row, MEASURE),
  ];
}

/** @type {import("../view.js").View} */
export const view = {
  name: "waits",
  title: "Waits",
  needsTrace: true,
  keys: ["pattern"],
  mount(body, page, toolbar) {
    toolbar.append(searchBox(page, "pattern", "Function in the stack (regex)"));
    const { element, list, detail } = parts.listAndDetail();
    /** @type {string | null} */
    let chosenKey = null;
    /** @param {any} row */
    const onSelect = (row) => {
      chosenKey = row.key;
      for (const { table } of kinds) table.select(chosenKey);
      fill(detail, rowDetail(page, row));
    };
    const kinds = KINDS.map(([title, has]) => {
      const table = parts.keyedTable(title, columns(page), { onSelect });
      return { has, table, section: parts.block(title, table.element) };
    });
    const advice =
      "`sonde record` records waits unless it is given `--waits=off`. " +
      "`sonde doctor` says what this machine allows.";
    return {
      command: parts.commandFor("waits", ["pattern"]),
      queries: (state) => ({
        main: {
          verb: "waits",
          options: {
            ...selectionOptions(state),
            pattern: state.pattern,
            limit: PLACE_LIMIT + 1,
          },
          isOptional: true,
        },
      }),
      draw({ main }, update) {
        if (!main) return fill(body, parts.absence("No waits to show", update, advice));
        if (!main.waits.length) {
          const reason = update.state.pattern ? "None has such a function in its stack." : advice;
          return fill(body, emptyState("No waits here", reason));
        }
        const rows = parts.keyed(main.waits, ["idle", "cause", "object", "function", "line"]);
        const sections = kinds.flatMap(({ has, table, section }) => {
          const own = rows.filter(has);
          table.update(own.slice(0, PLACE_LIMIT));
          return [own.length > 0 && section, parts.cutNote(own, "places", PLACE_LIMIT)];
        });
        onSelect(rows.find((row) => row.key === chosenKey) ?? rows[0]);
        parts.arrange(list, summary(main), ...sections);
        parts.arrange(body, element);
      },
    };
  },
};
