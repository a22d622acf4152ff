// The answer of the `timeline` verb, and how to unpack it.
//
// The range is cut into columns of `column_ns`. Tracks lie in lanes of one height, and only those
// in the lanes that were asked for are sent. What was not measured is null.
//
// A list with a value for each column is packed: -N stands for N more of the value before, or of 0
// at the start. Any other item is an array that begins with its start, counted from `from_ns`, and
// its length. A text is an index into `texts`. The rest of an item is:
//
//   zones       count, site; for a single zone, whether it is cut off, and then its notes' texts
//   wide_waits  the texts of cause, call and object; the holder's tid; whether they are estimated
//   spans       count, longest
//   values      count, last; for several, the least and the greatest
//   events      count; of the most severe, the texts of its kind and of itself, and a message's tid
//   ledgers     the bytes of each of `ledger_rows`

/** @typedef {number[]} Item */

/**
 * @typedef {object} Track
 * @property {"total" | "marks" | "process" | "memory" | "frames" | "gc" | "messages" | "thread"
 *   | "fiber" | "plot"} kind
 * @property {string} name
 * @property {number} lane
 * @property {number} lane_count
 * @property {number} start_ns
 * @property {number} end_ns
 * @property {number} [pid]
 * @property {number} [tid]
 * @property {number} [fiber]
 * @property {string} [key] For `unfold`.
 * @property {boolean} [is_open]
 * @property {number[] | null} [cpu]
 * @property {number | null} [cpu_ns]
 * @property {Record<string, number[]> | null} [waits] By cause.
 * @property {number | null} [wait_ns]
 * @property {Item[]} [wide_waits]
 * @property {number} [depth]
 * @property {number} [shown_depth] Its zones take so many of its last lanes.
 * @property {number} [first_depth] That of the first list of `zones`.
 * @property {Item[][]} [zones]
 * @property {Item[]} [spans]
 * @property {Item[]} [values]
 * @property {Item[]} [events]
 * @property {Item[]} [ledgers]
 */

/**
 * @typedef {object} Data
 * @property {number} from_ns
 * @property {number} to_ns
 * @property {number} column_ns
 * @property {number} column_count
 * @property {number} sample_period_ns
 * @property {number} lane_count
 * @property {number} [chosen_lane] Where the thread that the query names is.
 * @property {Track[]} tracks
 * @property {Item[]} pauses
 * @property {string[]} ledger_rows
 * @property {string[]} texts
 * @property {{name: string, file: string, line: number}[]} sites
 */

export const LANE_PX = 20;

/** @param {number[]} packed */
function unpackColumns(packed) {
  const values = [];
  let value = 0;
  for (const entry of packed) {
    if (entry >= 0) values.push((value = entry));
    for (let i = entry; i < 0; i++) values.push(value);
  }
  return values;
}

/**
 * A copy in which every column has its value.
 * @param {Data} data
 * @returns {Data}
 */
export function unpack(data) {
  const tracks = data.tracks.map((track) => ({
    ...track,
    cpu: track.cpu && unpackColumns(track.cpu),
    waits:
      track.waits &&
      Object.fromEntries(
        Object.entries(track.waits).map(([cause, packed]) => [cause, unpackColumns(packed)]),
      ),
  }));
  return { ...data, tracks };
}

/**
 * The length of a column, which for the last may be less than `column_ns`.
 * @param {Data} data
 * @param {number} column
 */
export function columnLength(data, column) {
  return Math.min(data.column_ns, data.to_ns - data.from_ns - column * data.column_ns);
}

/**
 * The columns over which CPU time is averaged, so that each average has a few samples.
 * @param {Data} data
 * @param {number} column
 */
export function cpuWindow(data, column) {
  const reach = Math.round((2.5 * data.sample_period_ns) / data.column_ns);
  return {
    first: Math.max(0, column - reach),
    end: Math.min(data.column_count, column + reach + 1),
  };
}

/**
 * Whether samples are too far apart to make a graph.
 * @param {Data} data
 */
export function showsSamples(data) {
  return data.sample_period_ns > 12 * data.column_ns;
}

/**
 * The lane of the first list of a track's `zones`.
 * @param {Track} track
 */
export function firstZoneLane(track) {
  return track.lane + track.lane_count - (track.shown_depth ?? 0) + (track.first_depth ?? 0);
}

/** @param {Item} item One of a track's `values`. */
export function valuesOf([, , count, last, least = last, greatest = last]) {
  return { count, last, least, greatest };
}
