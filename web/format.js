// Figures as the command line prints them. What was not measured is a dash, never a zero.

/** @typedef {number | null | undefined} Figure */
/** @typedef {[name: string, scale: number][]} Units */

const NOT_MEASURED = "–";

/** @type {Units} */
const SIZES = ["B", "KiB", "MiB", "GiB", "TiB"].map((name, i) => [name, 1024 ** i]);
/** @type {Units} */
const TIMES = ["ns", "us", "ms", "s"].map((name, i) => [name, 1000 ** i]);
const NS_PER_UNIT = new Map([
  ...TIMES,
  ...Object.entries({ "": 1e9, µs: 1e3, m: 60e9, min: 60e9, h: 3600e9, d: 86400e9 }),
  ...Object.entries({ nanoseconds: 1, microseconds: 1e3, milliseconds: 1e6, seconds: 1e9 }),
]);

/**
 * As printf's "%.*f", which rounds an exact tie to even where toFixed() rounds it up.
 * @param {number} value
 * @param {1 | 2} digits
 */
function decimals(value, digits) {
  const isTieAboveEven = (digits === 1 ? [0.25] : [0.125, 0.625]).includes(Math.abs(value) % 1);
  return isTieAboveEven ? value.toFixed(digits + 1).slice(0, -1) : value.toFixed(digits);
}

/**
 * @param {Figure} value
 * @param {Units} units
 */
function scaled(value, units) {
  if (typeof value !== "number") return NOT_MEASURED;
  if (value === 0) return "0";
  const [name, scale] = units.filter((unit) => Math.abs(value) >= unit[1]).pop() ?? units[0];
  return (scale === 1 ? Math.round(value) : decimals(value / scale, 2)) + name;
}

/** @param {Figure} bytes */
export function formatSize(bytes) {
  return scaled(bytes, SIZES);
}

/** @param {Figure} timeNs */
export function formatTime(timeNs) {
  return scaled(timeNs, TIMES);
}

/** @param {Figure} count */
export function formatCount(count) {
  return typeof count === "number" ? Math.round(count).toLocaleString("en-US") : NOT_MEASURED;
}

/**
 * @param {Figure} value
 * @param {string} unit A sample type's, such as "bytes", "nanoseconds" or "count".
 */
export function formatValue(value, unit) {
  if (unit === "bytes") return formatSize(value);
  const scale = unit.endsWith("seconds") && NS_PER_UNIT.get(unit);
  if (scale) return formatTime(value && value * scale);
  return formatCount(value);
}

/**
 * @param {Figure} part
 * @param {Figure} whole
 */
export function formatPercent(part, whole) {
  if (typeof part !== "number" || !whole) return NOT_MEASURED;
  return `${decimals((100 * part) / whole, 1)}%`;
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function plural(count, noun) {
  const ending = noun.endsWith("s") ? "es" : "s";
  return `${formatCount(count)} ${noun}${count === 1 ? "" : ending}`;
}

/** @param {string} path */
export function basename(path) {
  return path.slice(path.lastIndexOf("/") + 1);
}

/**
 * The nanoseconds in a time such as "1.5s", or null if it is not one.
 * @param {string | undefined} text
 */
export function parseTime(text) {
  const match = /^(\d+\.?\d*|\.\d+) *(\D*)$/.exec(text ?? "");
  const scale = match && NS_PER_UNIT.get(match[2].toLowerCase());
  return match && scale ? Math.round(Number(match[1]) * scale) : null;
}
