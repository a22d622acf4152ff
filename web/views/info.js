// What the trace holds, and how it was made.

import { el } from "../dom.js";
import { formatCount, formatSize, formatTime, plural } from "../format.js";
import { selectionOptions } from "../state.js";
import * as parts from "../subjects/parts.js";
import { facts, link } from "../widgets.js";

/** @typedef {import("../view.js").Page} Page */

/** @type {Record<string, string>} */
const SOURCES = {
  cycles: "the cycle counter",
  clock: "the kernel's CPU clock",
  user_clock: "the kernel's CPU clock, in user code only",
  timers: "CPU-time timers",
  switches: "context switches",
  switch_stacks: "context switches, with the kernel's stacks",
  states: "samples of the threads' states",
};

/**
 * The view that shows each kind of event.
 * @type {Record<string, string>}
 */
const VIEWS = {
  waits: "waits",
  allocations: "leaks",
  ledgers: "memory",
  zones: "zones",
  messages: "messages",
  collections: "gc",
};

/** @param {string} key Such as "cpu_samples". */
function titleOf(key) {
  return key.replace("_", " ").replace(/^(cpu|gc|.)/, (start) => start.toUpperCase());
}

/** @param {any} ending */
function endingText(ending) {
  if (ending?.signal) return `killed by ${ending.signal}`;
  return typeof ending?.status === "number" ? `exit ${ending.status}` : (ending?.how ?? "unknown");
}

/** @param {any} info */
function recording(info) {
  const { cpu, waits, heap, memory } = info;
  /** @param {any} subject */
  const from = (subject) => `from ${SOURCES[subject.source] ?? "an unknown source"}`;
  /** @type {(isRecorded: boolean, text: string) => string} */
  const unless = (isRecorded, text) => (isRecorded ? text : "not recorded");
  const sampling = heap.mode === "sampled" ? ` every ${formatSize(heap.interval_bytes)}` : "";
  const extent = [
    info.complete ? "complete" : "incomplete",
    `${formatSize(info.trace_bytes)} in ${plural(info.segments, "segment")}`,
    `${plural(info.stacks, "stack")} of ${plural(info.frames, "frame")}`,
  ];
  const cpuText = `${formatTime(cpu.total_ns)} at ${cpu.frequency_hz} Hz, ${from(cpu)}`;
  return facts([
    ["Command", [el("code", {}, info.command), info.attached && " (attached)"]],
    ["Duration", formatTime(info.duration_ns)],
    ["Ending", endingText(info.ending)],
    ["Trace", extent.join(", ")],
    ["CPU", unless(cpu.total_ns !== null, cpuText)],
    ["Waits", unless(waits.total_ns !== null, `${formatTime(waits.total_ns)}, ${from(waits)}`)],
    ["Heap", unless(heap.mode !== "off", heap.mode + sampling)],
    ["Memory", unless(memory.interval_ns > 0, `read every ${formatTime(memory.interval_ns)}`)],
  ]);
}

/**
 * @param {Page} page
 * @param {any} info
 */
function events(page, info) {
  const losses = Object.entries(info.losses)
    .filter(([, count]) => count)
    .map(([key, count]) => el("div", { class: "bad" }, `${titleOf(key)}: ${formatCount(count)}`));
  /** @type {[string, any][]} */
  const counts = Object.entries(info.events).map(([key, count]) => [
    titleOf(key),
    count && VIEWS[key] ? link(page, { view: VIEWS[key] }, formatCount(count)) : formatCount(count),
  ]);
  return facts([...counts, ["Lost", losses.length ? losses : "none"]]);
}

/**
 * The columns of each of the report's lists.
 * @param {Page} page
 * @returns {Record<string, parts.Column[]>}
 */
function listColumns(page) {
  const process = parts.processColumn(page);
  return {
    processes: [
      process,
      { name: "parent", title: "Parent", cell: (row) => row.parent_pid },
      parts.timeColumn("start_ns", "Start"),
      parts.timeColumn("end_ns", "End"),
      { name: "ending", title: "Ending", cell: (row) => endingText(row.ending) },
      { name: "heap", title: "Heap", cell: (row) => (row.heap_seen ? "seen" : "not seen") },
      parts.textColumn("command", "Command"),
    ],
    threads: [
      process,
      parts.timeColumn("cpu_ns", "CPU"),
      parts.timeColumn("wait_ns", "Wait"),
      {
        ...parts.textColumn("name", "Thread"),
        cell: (row) => parts.threadLink(page, row.tid, row.name),
      },
    ],
    pools: [
      parts.sizeColumn("live_bytes", "Live"),
      parts.sizeColumn("peak_bytes", "Peak"),
      parts.sizeColumn("allocated_bytes", "Allocated"),
      {
        ...parts.textColumn("name", "Pool"),
        cell: ({ name }) =>
          link(page, { view: "flame", pool: name, sample_index: "inuse_space" }, name),
      },
    ],
    marks: [
      {
        ...parts.timeColumn("time_ns", "Time"),
        cell: (row) => parts.timeLink(page, { startNs: row.time_ns }),
      },
      { name: "kind", title: "Kind", cell: (row) => row.kind },
      parts.textColumn("text", "Text"),
    ],
  };
}

/** @type {import("../view.js").View} */
export const view = {
  name: "info",
  title: "Trace",
  needsTrace: true,
  mount(body, page) {
    const element = el("div", { class: "subject" });
    const lists = Object.entries(listColumns(page)).map(([name, columns]) => ({
      name,
      table: parts.keyedTable(titleOf(name), columns, { order: "-cpu_ns" }),
      section: el("section", { class: "block" }),
    }));
    body.append(element);
    return {
      command: parts.commandFor("info"),
      queries: (state) => ({
        main: { verb: "info", options: { ...selectionOptions(state), limit: parts.ROW_LIMIT } },
      }),
      draw({ main }) {
        /** @type {Record<string, number>} */
        const counts = {
          processes: main.process_count,
          threads: main.thread_count,
          pools: main.pools.length,
          marks: main.events.marks,
        };
        const sections = lists.map(({ name, table, section }) => {
          const rows = parts.keyed(main[name], ["pid", "tid", "name", "time_ns"]);
          const shown = rows.length < counts[name] ? `${rows.length} of ` : "";
          const title = `${titleOf(name)} (${shown}${formatCount(counts[name])})`;
          table.update(rows);
          parts.arrange(section, el("h3", {}, title), table.element);
          return rows.length > 0 && section;
        });
        const top = el(
          "div",
          { class: "columns" },
          parts.block("Recording", recording(main)),
          parts.block("Events", events(page, main)),
        );
        parts.arrange(element, top, ...sections);
      },
    };
  },
};
