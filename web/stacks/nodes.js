// What the views of stacks have in common: how a node is named, searched for and costed.

import { el } from "../dom.js";
import { basename, formatPercent, formatValue } from "../format.js";
import { functionName } from "../functions.js";
import { exactPattern, hasBaseRange } from "../state.js";
import { emptyState } from "../widgets.js";

/** @typedef {import("../view.js").Page} Page */
/** @typedef {import("../view.js").Update} Update */

/**
 * @typedef {object} Place A function, or what the granularity makes of one.
 * @property {string} name
 * @property {string} file
 * @property {string} module
 * @property {number | null} [line]
 * @property {string | null} [address]
 */

/**
 * @typedef {object} Scale How the figures of one result are read.
 * @property {string} unit
 * @property {number} whole What percentages are of.
 * @property {boolean} isDiff
 */

/** @param {Update} update */
function isDiff({ state, status }) {
  return (status.has_base && !state.no_base) || hasBaseRange(state);
}

/**
 * @param {{unit: string, whole: number}} result
 * @param {Update} update
 * @returns {Scale}
 */
export function scaleOf({ unit, whole }, update) {
  return { unit, whole, isDiff: isDiff(update) };
}

/**
 * @param {number} value
 * @param {Scale} scale
 */
export function costText(value, scale) {
  return (scale.isDiff && value > 0 ? "+" : "") + formatValue(value, scale.unit);
}

/**
 * @param {number} value
 * @param {Scale} scale
 * @param {number | null} [error] The standard error of a sampled figure.
 */
export function cost(value, scale, error) {
  const tone = !value ? "muted" : scale.isDiff && (value > 0 ? "bad" : "good");
  const title = error ? `± ${formatValue(error, scale.unit)}` : null;
  return el("span", { class: tone, title }, costText(value, scale));
}

/**
 * A percentage, over a bar of that length.
 * @param {number} value
 * @param {Scale} scale
 */
export function share(value, scale) {
  const style = { "--share": `${Math.min(100, Math.abs((100 * value) / scale.whole) || 0)}%` };
  const tone = scale.isDiff ? (value > 0 ? "is-more" : "is-less") : "";
  const text = value ? formatPercent(value, scale.whole) : "";
  return el("span", { class: `share ${tone}`, style }, text);
}

/**
 * The two columns of one figure.
 * @template Row
 * @param {{name: string, title: string, help: string, sortBy?: () => number}} heading
 * @param {(row: Row) => number} valueOf
 * @param {Scale} scale
 * @param {(row: Row) => number | null} [errorOf]
 * @returns {import("../table.js").Column<Row>[]}
 */
export function costColumns(heading, valueOf, scale, errorOf) {
  return [
    { ...heading, isNumeric: true, cell: (row) => cost(valueOf(row), scale, errorOf?.(row)) },
    { name: "share", title: "%", isNumeric: true, cell: (row) => share(valueOf(row), scale) },
  ];
}

export const FLAT = { name: "flat", title: "Flat", help: "The cost of its own code" };
export const CUM = { name: "cum", title: "Cum", help: "The same, with all that it calls" };

/** @param {Place} place */
export function placeKey({ name, file, module, line, address }) {
  return JSON.stringify([name, file, module, line, address]);
}

/**
 * @param {Page} page
 * @param {Place} place
 */
export function placeLabel(page, { name, file, line, address }) {
  const where = file !== name && basename(file) + (line ? `:${line}` : "");
  return [
    address && el("span", { class: "place-address" }, address),
    functionName(page, name),
    where && el("span", { class: "place-file", title: file }, where),
  ];
}

/** @param {Place} place */
export function moduleLabel({ module }) {
  return el("span", { class: "muted", title: module }, basename(module));
}

/**
 * The state that shows a place's source.
 * @param {Place} place
 */
export function sourceOf({ name, file, line }) {
  return { view: "source", function: name, line: line ? `${basename(file)}:${line}` : null };
}

/**
 * What is typed matches in any case, both as it stands and as a regular expression if it is one.
 * @param {string | undefined} text
 */
export function searchRegExp(text) {
  if (!text) return null;
  const literal = exactPattern(text).slice(1, -1);
  try {
    return RegExp(literal === text ? text : `${literal}|${text}`, "iu");
  } catch {
    return RegExp(literal, "i");
  }
}

/**
 * The same, for the server.
 * @param {string | undefined} text
 */
export function searchPattern(text) {
  const expression = searchRegExp(text);
  return expression && `(?i)${expression.source}`;
}

/**
 * @param {string | undefined} search
 * @param {Update} update
 */
export function nothingToShow(search, update) {
  if (search) return emptyState("No match", `No name in this selection matches “${search}”.`);
  if (isDiff(update)) return emptyState("No difference", "The selection costs what its base does.");
  return emptyState("No samples", "Try a wider range, another measure or fewer filters.");
}

/** @param {() => void} onclick */
export function moreButton(onclick) {
  return el("button", { class: "show-more", onclick });
}
