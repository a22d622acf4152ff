// The state of the page, which is the query of its URL. Keys are the command line's option names,
// with `view`, `function` (the exact name of the chosen one) and the views' own.

import { parseTime } from "./format.js";

/** @typedef {Readonly<Record<string, string | undefined>>} State */
/** @typedef {Record<string, string | number | boolean | null | undefined>} Changes */

/** What narrows a trace, for every view. */
export const SELECTION_KEYS = ["from", "to", "pid", "thread"];

/** What every report on stacks takes as well. */
export const STACK_KEYS = [
  ...["sample_index", "zone", "pool", "granularity", "noinlines", "hide_external", "mean"],
  ...["focus", "ignore", "hide", "show", "show_from", "prune_from", "relative_percentages"],
  ...["tagfocus", "tagignore", "tagshow", "taghide", "tagroot", "tagleaf"],
  ...["drop_negative", "divide_by", "base_from", "base_to", "no_base", "normalize"],
];

/** The options that take no value. For any other, "true" is text like the rest. */
export const SWITCH_KEYS = [
  ...["noinlines", "hide_external", "mean", "relative_percentages", "drop_negative", "no_base"],
  ...["normalize", "inverted", "tree", "call_tree", "cum"],
];

/**
 * A change to null, undefined, false or "" removes its key.
 * @param {State} state
 * @param {Changes} changes
 * @returns {State}
 */
export function withChanges(state, changes) {
  const entries = Object.entries({ ...state, ...changes });
  return Object.fromEntries(
    entries
      .filter(([, value]) => value !== null && value !== undefined)
      .filter(([, value]) => value !== false && value !== "")
      .map(([key, value]) => [key, String(value)]),
  );
}

/**
 * @param {State} state
 * @param {string[]} keys
 * @returns {State}
 */
export function pick(state, keys) {
  return withChanges({}, Object.fromEntries(keys.map((key) => [key, state[key]])));
}

/**
 * @param {State} a
 * @param {State} b
 */
export function differingKeys(a, b) {
  return Object.keys({ ...a, ...b }).filter((key) => a[key] !== b[key]);
}

/**
 * The options for a verb that reads a trace's events, such as `waits`.
 * @param {State} state
 */
export function selectionOptions(state) {
  return pick(state, SELECTION_KEYS);
}

/**
 * The options for a verb that reads stacks, such as `top`.
 * @param {State} state
 */
export function stackOptions(state) {
  return pick(state, [...SELECTION_KEYS, ...STACK_KEYS]);
}

/**
 * The chosen range. An open end is null.
 * @param {State} state
 */
export function rangeOf(state) {
  return { fromNs: parseTime(state.from), toNs: parseTime(state.to) };
}

/**
 * Whether stacks are compared with a range.
 * @param {State} state
 */
export function hasBaseRange(state) {
  return Boolean(state.base_from || state.base_to);
}

/**
 * A time as the value of an option, such as "1.5s", exact to the nanosecond.
 * @param {number} timeNs
 */
export function timeOption(timeNs) {
  const digits = String(Math.max(0, Math.round(timeNs))).padStart(10, "0");
  return `${digits.slice(0, -9)}.${digits.slice(-9)}`.replace(/\.?0*$/, "s");
}

/**
 * The regular expression that matches only this name, both here and on the server.
 * @param {string} name
 */
export function exactPattern(name) {
  return `^${name.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")}$`;
}

/** @param {State} state */
export function toSearch(state) {
  return new URLSearchParams(/** @type {Record<string, string>} */ (state)).toString();
}

/** @param {string} search */
export function fromSearch(search) {
  return withChanges({}, Object.fromEntries(new URLSearchParams(search)));
}
