// The server's API: a query is a verb of the command line, with its options.

import { toSearch, withChanges } from "./state.js";

/**
 * @typedef {object} Query
 * @property {string} verb
 * @property {import("./state.js").Changes} [options] `pattern` is the verb's REGEX operand.
 *   Those that are null, undefined, false or "" are left out.
 * @property {boolean} [isOptional] The view is drawn even if this fails.
 */

/**
 * @typedef {object} Status
 * @property {string} version
 * @property {string[]} sources
 * @property {string[]} bases
 * @property {string[]} diff_bases
 * @property {string | null} command
 * @property {boolean} has_trace
 * @property {boolean} has_base
 * @property {boolean} is_live
 * @property {number} start_ns
 * @property {number} end_ns
 * @property {number} watermark_ns
 * @property {string[]} sample_types
 * @property {string} default_sample_type
 * @property {Record<string, string>} options
 */

/** @typedef {{result?: any, text?: string, error?: string}} Answer */

/** A request that failed as a whole. */
export class RequestError extends Error {
  /**
   * @param {string} message
   * @param {number} httpStatus 0 if the server did not answer.
   */
  constructor(message, httpStatus) {
    super(message);
    this.httpStatus = httpStatus;
  }
}

export const TOKEN = new URLSearchParams(location.search).get("token");

/** @param {Query} query */
export function queryText(query) {
  return `${query.verb}?${toSearch(withChanges({}, query.options ?? {}))}`;
}

/**
 * Where a link can download a query's result.
 * @param {Query} query
 */
export function queryUrl(query) {
  return `api/${queryText({ ...query, options: { ...query.options, token: TOKEN } })}`;
}

/** @param {string} path */
async function get(path) {
  /** @type {Record<string, string>} */
  const headers = TOKEN ? { Authorization: `Bearer ${TOKEN}` } : {};
  let response, text;
  try {
    response = await fetch(path, { headers, cache: "no-store" });
    text = await response.text();
  } catch {
    throw new RequestError("The server does not answer.", 0);
  }
  if (response.ok) return JSON.parse(text);
  const isJson = response.headers.get("Content-Type")?.includes("json");
  throw new RequestError(isJson ? JSON.parse(text).error : response.statusText, response.status);
}

/** @returns {Promise<Status>} */
export function fetchStatus() {
  return get("api/status");
}

/**
 * That a live trace has no end yet is no warning: the header says that it is live.
 * @param {Answer} answer
 */
function dropIncompleteness({ result }) {
  const isNews = (/** @type {string} */ text) => !text.startsWith("the trace is incomplete");
  if (result?.warnings) result.warnings = result.warnings.filter(isNews);
}

/**
 * @param {string[]} texts From queryText().
 * @returns {Promise<{status: Status, results: Answer[]}>}
 */
export async function fetchBatch(texts) {
  if (!texts.length) return { status: await fetchStatus(), results: [] };
  const batch = await get(`api/batch?${new URLSearchParams(texts.map((text) => ["q", text]))}`);
  if (batch.status.is_live) batch.results.forEach(dropIncompleteness);
  return batch;
}
