// The threads and processes that every view is narrowed to. One process alone is the state's `pid`.
// Anything else is its `thread`: a list such as "7,8,pid:9", or a pattern that someone has typed.

/** @typedef {import("../state.js").State} State */
/** @typedef {import("./data.js").Track} Track */

const ID_LIST = /^(pid:)?\d+(,(pid:)?\d+)*$/;

/** @param {State} state */
function wordsOf({ pid, thread }) {
  if (thread) return ID_LIST.test(thread) ? thread.split(",") : [];
  return pid ? [`pid:${pid}`] : [];
}

/** @param {Track} track */
function wordFor(track) {
  return track.kind === "thread" ? String(track.tid) : `pid:${track.pid}`;
}

/**
 * @param {string} pattern
 * @param {string} name
 */
function matches(pattern, name) {
  try {
    return new RegExp(pattern).test(name);
  } catch {
    return false; // The server has a richer syntax, and says what is wrong with this.
  }
}

/**
 * @param {State} state
 * @param {Track} track A thread or a process.
 */
export function isPicked(state, track) {
  if (!state.thread || ID_LIST.test(state.thread)) return wordsOf(state).includes(wordFor(track));
  return track.kind === "thread" && matches(state.thread, track.name);
}

/**
 * Whether the other views leave out all that a track shows.
 * @param {State} state
 * @param {Track} track
 */
export function isLeftOut(state, track) {
  if (state.pid && track.pid !== undefined && String(track.pid) !== state.pid) return true;
  if (!state.thread || track.kind !== "thread") return false;
  return !isPicked(state, track) && !wordsOf(state).includes(`pid:${track.pid}`);
}

/**
 * Picks a track alone, or as one more. Picking it again lets it go.
 * @param {State} state
 * @param {Track} track
 * @param {boolean} adds
 */
export function picking(state, track, adds) {
  const word = wordFor(track);
  const before = wordsOf(state);
  const others = before.filter((other) => other !== word);
  const letsGo = before.includes(word) && (adds || !others.length);
  const words = [...(adds ? others : []), ...(letsGo ? [] : [word])];
  if (words.length === 1 && words[0].startsWith("pid:"))
    return { pid: words[0].slice("pid:".length), thread: null };
  return { pid: null, thread: words.join(",") };
}
