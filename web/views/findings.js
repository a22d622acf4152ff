// The findings of `summary --json`, as cards. The self-contained page draws them too.

import { el } from "../dom.js";
import { formatPercent } from "../format.js";
import { bar, link, noteList, prose } from "../widgets.js";

/** @typedef {import("../state.js").Changes} Changes */
/** @typedef {{command: string, verb: string, options: Record<string, string>}} Evidence */

/**
 * @typedef {object} Line
 * @property {string} text
 * @property {string | null} function
 * @property {string | null} figure
 * @property {number | null} share
 * @property {boolean} is_detail
 */

/**
 * @typedef {object} Finding
 * @property {string} subject
 * @property {string} title
 * @property {string} severity
 * @property {string} text
 * @property {Line[]} lines
 * @property {Evidence[]} evidence
 * @property {string | null} remedy
 */

/**
 * @typedef {object} Host What the page around the findings can do.
 * @property {import("../view.js").Page} page
 * @property {(changes: Changes) => boolean} canShow
 * @property {(name: string, changes: Changes) => Node} nameOf Draws a function's name.
 */

/** @type {Record<string, string | undefined>} The measure in whose stacks a subject is seen. */
const SUBJECT_MEASURES = {
  cpu: "cpu",
  waits: "wait",
  growth: "resident_space",
  memory: "resident_space",
  heap: "alloc_space",
  leaks: "inuse_space",
  gc: "gc_alloc_space",
  zones: "zone_time",
};

/** @type {Record<string, string | undefined>} */
const SEVERITY_LABELS = { problem: "problem", notable: "worth a look" };

/**
 * Where the evidence is, the best first.
 * @param {Finding} finding
 * @returns {{label: string, changes: Changes}[]}
 */
function destinations({ subject, title, evidence }) {
  if (!evidence.length) return [];
  const sample_index = SUBJECT_MEASURES[subject];
  const places = evidence.map(({ verb, options }) => {
    if (verb === "top") {
      const label = options.sample_index ? `Top by ${options.sample_index}` : "Top functions";
      return { label, changes: { view: verb, sample_index, ...options } };
    }
    // The sites that `allocs` ranks have no view of their own.
    if (verb === "allocs")
      return { label: `Top by ${sample_index}`, changes: { view: "top", sample_index } };
    return {
      label: verb === "memory" ? "Memory" : title,
      changes: { view: verb, pattern: null, ...options },
    };
  });
  const flame = { view: "flame", sample_index, search: null, pivot: null, zoom: null };
  return sample_index ? [...places, { label: "Flame graph", changes: flame }] : places;
}

/**
 * @param {Host} host
 * @param {Line} line
 * @param {Changes} changes
 */
function findingLine(host, line, changes) {
  const { text, figure, share } = line;
  const name = line.function ?? "";
  const at = name ? ` ${text} `.indexOf(` ${name} `) : -1;
  const parts =
    at < 0 ? [text] : [text.slice(0, at), host.nameOf(name, changes), text.slice(at + name.length)];
  if (figure === null) return el("li", { class: line.is_detail ? "detail" : "remark" }, parts);

  const [amount, error] = figure.split(" ");
  return el(
    "li",
    {},
    share !== null && [bar(share), el("span", { class: "share" }, formatPercent(share, 1))],
    el("span", { class: "figure" }, amount, error && el("small", {}, ` ${error}`)),
    el("span", { class: "what", title: text }, parts),
  );
}

/**
 * @param {Host} host
 * @param {Finding} finding
 */
function findingCard(host, finding) {
  const { subject, severity, title, text, remedy } = finding;
  const places = destinations(finding).filter((place) => host.canShow(place.changes));
  const changes = { sample_index: SUBJECT_MEASURES[subject] };
  const lines = finding.lines.map((line) => findingLine(host, line, changes));
  const links = places.map((place) => link(host.page, place.changes, place.label));
  const label = SEVERITY_LABELS[severity];
  return el(
    "article",
    { class: `finding ${severity}`, "data-subject": subject },
    el("h2", {}, title, label && el("span", { class: "severity" }, label)),
    el(
      "p",
      { class: "verdict" },
      places.length ? link(host.page, places[0].changes, text) : prose(text),
    ),
    lines.length > 0 && el("ul", {}, lines),
    remedy && el("p", { class: "muted" }, "To see more: ", el("code", {}, remedy)),
    links.length > 0 && el("footer", {}, links),
  );
}

/**
 * @param {Host} host
 * @param {{outline: string, findings: Finding[], warnings: string[]}} summary
 */
export function findingsSection(host, summary) {
  const cards = summary.findings.map((finding) => findingCard(host, finding));
  return el(
    "div",
    { class: "section findings" },
    el("p", { class: "outline" }, summary.outline),
    noteList(summary.warnings),
    el("div", { class: "finding-cards" }, cards),
  );
}
