// The stretch of time that is in sight. It is state, apart from the chosen range.
//
// With none of its keys it is the whole recording. `view_last` is a length that follows the end of
// a live one. `view_thread` is a thread that a link has brought into sight.

import { parseTime } from "../format.js";
import { timeOption } from "../state.js";

/** @typedef {import("../api.js").Status} Status */
/** @typedef {import("../state.js").State} State */
/** @typedef {import("../state.js").Changes} Changes */
/** @typedef {{fromNs: number, toNs: number}} Stretch */

const LEAST_LENGTH_NS = 20;
const FOLLOW_STEP_NS = 1e9;

/** @type {Changes} */
export const WHOLE = { view_from: null, view_to: null, view_last: null, view_thread: null };

/**
 * Moves a stretch into the recording, keeping its length if it can.
 * @param {Stretch} stretch
 * @param {Status} status
 * @returns {Stretch}
 */
function confine({ fromNs, toNs }, status) {
  const wholeNs = status.end_ns + 1 - status.start_ns;
  const lengthNs = Math.round(Math.max(LEAST_LENGTH_NS, Math.min(toNs - fromNs, wholeNs)));
  const startNs = Math.max(status.start_ns, Math.min(fromNs, status.end_ns + 1 - lengthNs));
  return { fromNs: Math.round(startNs), toNs: Math.round(startNs) + lengthNs };
}

/**
 * @param {State} state
 * @param {Status} status
 */
export function viewportOf(state, status) {
  const endNs = status.end_ns + 1;
  const lastNs = parseTime(state.view_last);
  if (lastNs) return confine({ fromNs: endNs - lastNs, toNs: endNs }, status);
  const fromNs = parseTime(state.view_from) ?? status.start_ns;
  return confine({ fromNs, toNs: parseTime(state.view_to) ?? endNs }, status);
}

/**
 * The changes of state that bring a stretch into sight.
 * @param {Stretch} stretch
 * @param {Status} status
 * @returns {Changes}
 */
export function showing(stretch, status) {
  const { fromNs, toNs } = confine(stretch, status);
  const reachesEnd = toNs > status.end_ns;
  if (reachesEnd && fromNs === status.start_ns) return WHOLE;
  if (reachesEnd && status.is_live && toNs - fromNs >= FOLLOW_STEP_NS)
    return { ...WHOLE, view_last: timeOption(toNs - fromNs) };
  return { ...WHOLE, view_from: timeOption(fromNs), view_to: timeOption(toNs) };
}

/**
 * The options of a query for what is in sight. They stay the same while a recording grows a little,
 * so that an answer does not call for another at once.
 * @param {State} state
 * @param {Status} status
 */
export function rangeOptions(state, status) {
  const { fromNs, toNs } = viewportOf(state, status);
  if (state.view_last) return { from: timeOption(fromNs - (fromNs % FOLLOW_STEP_NS)) };
  return { from: timeOption(fromNs), to: state.view_to && timeOption(toNs) };
}

/**
 * @param {Stretch} stretch
 * @param {number} factor Of its length.
 * @param {number} pivot What stays in place, from 0 at its start to 1 at its end.
 */
export function zoomed({ fromNs, toNs }, factor, pivot) {
  const oldNs = toNs - fromNs;
  const lengthNs = Math.max(LEAST_LENGTH_NS, (factor > 1 ? Math.ceil : Math.floor)(oldNs * factor));
  const startNs = fromNs + (oldNs - lengthNs) * pivot;
  return { fromNs: startNs, toNs: startNs + lengthNs };
}

/**
 * @param {Stretch} stretch
 * @param {number} share Of its length.
 */
export function panned({ fromNs, toNs }, share) {
  const shiftNs = Math.sign(share) * Math.ceil(Math.abs(share) * (toNs - fromNs));
  return { fromNs: fromNs + shiftNs, toNs: toNs + shiftNs };
}
