// What the views on one subject have in common: columns, links onward, and their layout.

import { el } from "../dom.js";
import { basename, formatCount, formatSize, formatTime } from "../format.js";
import { functionName, stackList } from "../functions.js";
import { exactPattern, pick, selectionOptions, timeOption } from "../state.js";
import { Table } from "../table.js";
import { emptyState, link } from "../widgets.js";

/** @typedef {import("../view.js").Page} Page */
/** @typedef {import("../dom.js").Child} Child */
/** @typedef {import("../dom.js").Children} Children */
/** @typedef {import("../table.js").Column<any>} Column */
/** @typedef {{function: string, file: string, line: number, module: string, stack: string[]}} Site */

/** The most rows that a table shows. One more is asked for, to learn whether any are left out. */
export const ROW_LIMIT = 200;

/** How much time is shown on each side of a moment. */
const MOMENT_MARGIN_NS = 10e6;

/**
 * A column for the figure under `name`. Its standard error, if any, is the cell's tooltip.
 * @param {(figure: number | null) => string} format
 * @returns {(name: string, title: string, help?: string) => Column}
 */
export function columnsOf(format) {
  return (name, title, help) => ({
    name,
    title,
    help,
    isNumeric: true,
    sortBy: (row) => row[name],
    cell: (row) => {
      const error = row[`${name}_error`];
      return el("span", { title: error ? `±${format(error)}` : null }, format(row[name]));
    },
  });
}

export const timeColumn = columnsOf(formatTime);
export const sizeColumn = columnsOf(formatSize);
export const countColumn = columnsOf(formatCount);

/**
 * @param {string} name
 * @param {string} title
 * @returns {Column}
 */
export function textColumn(name, title) {
  const cell = (/** @type {any} */ row) => el("span", { title: row[name] }, row[name]);
  return { name, title, isWide: true, sortBy: (row) => row[name], cell };
}

/**
 * @param {Page} page
 * @param {string} measure The one to choose when a link leads to stacks.
 * @returns {Column}
 */
export function siteColumn(page, measure) {
  return {
    name: "site",
    title: "Site",
    isWide: true,
    sortBy: (site) => site.function,
    cell: (site) => [
      functionName(page, site.function, { sample_index: measure }),
      el("span", { class: "muted place", title: site.file || site.module }, placeOf(site)),
    ],
  };
}

/**
 * @param {Page} page
 * @returns {Column}
 */
export function processColumn(page) {
  return {
    name: "pid",
    title: "Process",
    sortBy: (row) => row.pid,
    cell: (row) => link(page, { pid: row.pid, thread: null }, row.pid),
  };
}

/** @param {Site} site */
function placeOf(site) {
  if (site.line) return `${basename(site.file)}:${site.line}`;
  return site.function.startsWith(basename(site.module)) ? "" : basename(site.module);
}

/**
 * Tells rows apart by these fields and, where even those agree, by their order.
 * @param {any[]} rows
 * @param {string[]} fields
 */
export function keyed(rows, fields) {
  const seen = new Map();
  return rows.slice(0, ROW_LIMIT).map((row) => {
    const text = JSON.stringify(fields.map((field) => row[field]));
    seen.set(text, (seen.get(text) ?? 0) + 1);
    return { ...row, key: text + seen.get(text) };
  });
}

/** @param {any[]} sites */
export function keyedSites(sites) {
  return keyed(sites, ["function", "file", "line", "module"]);
}

/**
 * A table of rows from keyed().
 * @param {string} label
 * @param {Column[]} columns
 * @param {Partial<import("../table.js").TableOptions<any>>} [more]
 * @returns {Table<any>}
 */
export function keyedTable(label, columns, more) {
  return new Table({ label, columns, key: (row) => row.key, ...more });
}

/**
 * Gives a table new rows, and returns the selected one: the same as before, or else the first.
 * @param {Table<any>} table
 * @param {any[]} rows
 */
export function updateSelected(table, rows) {
  table.update(rows);
  if (!table.selected) table.select(rows[0]?.key ?? null);
  return table.selected;
}

/**
 * Says so, if the server had more rows than are shown.
 * @param {unknown[]} rows
 * @param {string} nouns
 * @param {number} [limit]
 */
export function cutNote(rows, nouns, limit = ROW_LIMIT) {
  const text = `Only the first ${limit} ${nouns} are shown. The command line lists them all.`;
  return rows.length > limit && el("p", { class: "muted" }, text);
}

/**
 * @param {(figure: number) => string} format
 * @param {any} row
 * @param {string} name
 */
export function estimateText(format, row, name) {
  const error = row[`${name}_error`];
  return format(row[name]) + (error ? ` ±${format(error)}` : "");
}

/** @param {number} timeNs Since the start, to the microsecond. */
export function formatMoment(timeNs) {
  return `${(Math.floor(timeNs / 1e3) / 1e6).toFixed(6)}s`;
}

/** @typedef {{startNs: number, durationNs?: number, tid?: number | null}} Moment */

/**
 * The changes that choose a stretch of time, or the surroundings of a moment, and bring it into
 * sight in the timeline, with its thread if it has one.
 * @param {Moment} moment
 */
export function rangeAround({ startNs, durationNs = 0, tid }) {
  const marginNs = durationNs ? 0 : MOMENT_MARGIN_NS;
  const [fromNs, toNs] = [startNs - marginNs, startNs + durationNs + marginNs];
  return {
    from: timeOption(fromNs),
    to: timeOption(toNs),
    view_from: timeOption(fromNs - (toNs - fromNs)),
    view_to: timeOption(toNs + (toNs - fromNs)),
    view_last: null,
    view_thread: tid,
  };
}

/**
 * @param {Page} page
 * @param {Moment} moment
 */
export function timeLink(page, moment) {
  const anchor = link(page, rangeAround(moment), formatMoment(moment.startNs));
  anchor.title = "Select this in the timeline";
  return anchor;
}

/**
 * @param {Page} page
 * @param {number} tid
 * @param {string} [name]
 */
export function threadLink(page, tid, name) {
  const anchor = link(
    page,
    { thread: tid, pid: null, view_thread: tid },
    `${name || "thread"} (${tid})`,
  );
  anchor.title = "Select this thread";
  return anchor;
}

/**
 * The changes that find a site in the flame graph.
 * @param {Site} site
 * @param {string} measure
 */
export function flameOf(site, measure) {
  return { view: "flame", sample_index: measure, search: exactPattern(site.function) };
}

/**
 * A site's stack, under links to the views that say more of it.
 * @param {Page} page
 * @param {Site} site
 * @param {string} measure
 */
export function siteStack(page, site, measure) {
  const changes = { sample_index: measure };
  const flame = flameOf(site, measure);
  const source = { ...changes, view: "source", function: site.function };
  return block(
    "Stack",
    actions(link(page, flame, "Flame graph"), site.line > 0 && link(page, source, "Source")),
    stackList(page, site.stack, { most: 24, changes }),
  );
}

/** @param {Children} links */
export function actions(...links) {
  return el("p", { class: "actions" }, ...links);
}

/**
 * @param {Child | Child[]} title
 * @param {Children} content
 */
export function block(title, ...content) {
  return el("section", { class: "block" }, el("h3", {}, title), ...content);
}

/** @param {[label: string, value: Child | Child[]][]} figures */
export function headline(figures) {
  const items = figures.map(([label, value]) =>
    el("div", {}, el("dt", {}, label), el("dd", {}, value)),
  );
  return el("dl", { class: "headline" }, items);
}

/** A list, and beside it the details of its selected row. */
export function listAndDetail() {
  const list = el("div", { class: "list" });
  const detail = el("aside", { class: "detail", "aria-label": "Details" });
  return { element: el("div", { class: "subject split" }, list, detail), list, detail };
}

/**
 * As fill(), but children that are already there are not moved, which would lose their scrolling
 * and their focus. They must keep their order.
 * @param {Element} parent
 * @param {(Element | null | false)[]} children
 */
export function arrange(parent, ...children) {
  const wanted = children.filter((child) => child instanceof Element);
  for (const child of [...parent.children]) if (!wanted.includes(child)) child.remove();
  wanted.forEach((child, i) => {
    if (parent.children[i] !== child) parent.insertBefore(child, parent.children[i] ?? null);
  });
}

/**
 * Stands in for a view whose query `main` failed, as when its subject was not recorded.
 * @param {string} title
 * @param {import("../view.js").Update} update
 * @param {string} advice
 */
export function absence(title, { errors }, advice) {
  const reason = errors.main.replace(/^./, (first) => first.toUpperCase());
  return emptyState(title, `${reason}.`, el("br"), advice);
}

/**
 * A view's equivalent command, without the options that only bound the page's answer.
 * @param {string} verb
 * @param {string[]} [keys] Those of the view's own that are options too.
 * @returns {(state: import("../state.js").State) => import("../api.js").Query}
 */
export function commandFor(verb, keys = []) {
  return (state) => ({ verb, options: { ...selectionOptions(state), ...pick(state, keys) } });
}
