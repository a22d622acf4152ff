// The program's messages and Sonde's own, a page at a time.

import { el, fill } from "../dom.js";
import { formatCount, parseTime, plural } from "../format.js";
import { stackList } from "../functions.js";
import { rangeOf, selectionOptions, timeOption } from "../state.js";
import * as parts from "../subjects/parts.js";
import { choice, emptyState, facts, link, searchBox } from "../widgets.js";

/** @typedef {import("../view.js").Page} Page */
/** @typedef {import("../state.js").State} State */

/** @param {any} message */
function levelOf({ level }) {
  return el("span", { style: { color: `var(--level-${level}, var(--muted))` } }, level);
}

/**
 * @param {Page} page
 * @param {any} message
 */
function senderOf(page, message) {
  return message.tid === null ? "Sonde" : parts.threadLink(page, message.tid, message.thread);
}

/**
 * @param {Page} page
 * @returns {parts.Column[]}
 */
function columns(page) {
  return [
    {
      name: "time",
      title: "Time",
      isNumeric: true,
      cell: (message) => parts.timeLink(page, { startNs: message.time_ns }),
    },
    { name: "level", title: "Level", cell: levelOf },
    { name: "sender", title: "From", cell: (message) => senderOf(page, message) },
    { name: "text", title: "Text", isWide: true, cell: (message) => el("code", {}, message.text) },
  ];
}

/**
 * @param {Page} page
 * @param {any} message
 */
function messageDetail(page, message) {
  return [
    parts.block(
      "Message",
      el("pre", { class: "message" }, message.text),
      facts([
        ["Time", parts.timeLink(page, { startNs: message.time_ns })],
        ["Level", levelOf(message)],
        ["From", senderOf(page, message)],
      ]),
    ),
    message.stack.length > 0 && parts.block("Stack", stackList(page, message.stack)),
  ];
}

/**
 * Where a later page begins, unless the range has since moved away from that.
 * @param {State} state
 */
function pageStart(state) {
  const { fromNs, toNs } = rangeOf(state);
  const sinceNs = parseTime(state.since);
  return sinceNs !== null && sinceNs > (fromNs ?? 0) && sinceNs < (toNs ?? Infinity)
    ? sinceNs
    : null;
}

/**
 * @param {Page} page
 * @param {any} report
 * @param {number | null} sinceNs
 */
function pager(page, report, sinceNs) {
  const next = report.messages[parts.ROW_LIMIT];
  const nextNs = next && Math.max(next.time_ns, report.messages[0].time_ns + 1);
  const since = sinceNs === null ? "" : ` since ${parts.formatMoment(sinceNs)}`;
  const shown = next ? `The first ${formatCount(parts.ROW_LIMIT)} of ` : "";
  return parts.actions(
    el("span", { class: "muted count" }, shown + plural(report.count, "message") + since),
    sinceNs !== null && link(page, { since: null }, "From the start"),
    next && link(page, { since: timeOption(nextNs) }, "Later"),
  );
}

/**
 * @param {Page} page
 * @param {State} state
 */
function nothing(page, state) {
  if (state.pattern || state.level || state.source === "sonde" || state.since) {
    const all = { pattern: null, level: null, source: null, since: null };
    return emptyState("No message matches", link(page, all, "Show all messages"));
  }
  return emptyState(
    "No messages here",
    'A program logs with `SONDE_MESSAGE(SONDE_INFO, "text")` from `<sonde.h>`. ' +
      "`sonde ctl PID mark TEXT` adds one from outside.",
  );
}

/** @type {import("../view.js").View} */
export const view = {
  name: "messages",
  title: "Messages",
  needsTrace: true,
  keys: ["pattern", "level", "source", "since"],
  mount(body, page, toolbar) {
    const levels = ["debug", "info", "warning", "error", "fatal"];
    toolbar.append(
      searchBox(page, "pattern", "Text (regex)"),
      choice(page, "level", "Level", [
        ["trace", "all"],
        ...levels.map((level) => /** @type {[string, string]} */ ([level, `${level} and up`])),
      ]),
      choice(page, "source", "From", [
        ["all", "all"],
        ["program", "the program"],
        ["sonde", "Sonde"],
      ]),
    );
    const { element, list, detail } = parts.listAndDetail();
    const onSelect = (/** @type {any} */ message) => fill(detail, messageDetail(page, message));
    const table = parts.keyedTable("Messages", columns(page), {
      onSelect,
      onOpen: (message) => page.go(parts.rangeAround({ startNs: message.time_ns })),
    });
    return {
      command: parts.commandFor("messages", ["pattern", "level", "source"]),
      queries(state) {
        const { pattern, level, source } = state;
        const from = pageStart(state) === null ? state.from : state.since;
        const options = { ...selectionOptions(state), from, pattern, level, source };
        return { main: { verb: "messages", options: { ...options, limit: parts.ROW_LIMIT + 1 } } };
      },
      draw({ main }, { state, changed, isRefresh }) {
        if (!main.count) return fill(body, nothing(page, state));
        onSelect(parts.updateSelected(table, parts.keyed(main.messages, ["time_ns", "tid"])));
        const pagers = [0, 1].map(() => pager(page, main, pageStart(state)));
        parts.arrange(list, pagers[0], table.element, main.count > parts.ROW_LIMIT && pagers[1]);
        parts.arrange(body, element);
        if (changed.has("main") && !isRefresh) list.scrollTop = 0;
      },
    };
  },
};
