// A function's source beside its instructions. Choosing either marks what belongs to it in the other.

import { el, fill } from "../dom.js";
import { basename, formatPercent, plural } from "../format.js";
import { functionName } from "../functions.js";
import { Listing } from "../stacks/listing.js";
import * as nodes from "../stacks/nodes.js";
import { FunctionPicker } from "../stacks/picker.js";
import { exactPattern, stackOptions } from "../state.js";
import { emptyState, noteList, searchBox, toggle } from "../widgets.js";

/** @typedef {import("../stacks/listing.js").Part} Part */
/** @typedef {import("../state.js").State} State */
/** @typedef {{function: string, file: string, line: number | null}} Origin */

/**
 * The state's `line`. Tools may spell a file's folders in different ways.
 * @param {{file: string, line: number | null}} origin
 */
function lineName({ file, line }) {
  return line ? `${basename(file)}:${line}` : null;
}

/**
 * @param {any} routine
 * @returns {Part}
 */
function sourcePart(routine) {
  return {
    heading: [el("span", { title: routine.remark }, routine.source_path ?? routine.file)],
    entries: routine.lines.map((/** @type {any} */ line) => ({
      ...line,
      number: String(line.line ?? "?"),
      text: line.text ?? "",
      line: lineName({ file: routine.file, line: line.line }),
    })),
  };
}

/**
 * @param {any} body
 * @param {string} name Of the function that is shown, which may have been inlined into the body.
 * @returns {Part}
 */
function assemblyPart(body, name) {
  let lastAside = "";
  const entries = body.instructions.map((/** @type {any} */ instruction) => {
    /** @type {Origin[]} */
    const chain = [instruction, ...instruction.inlined_into];
    const own = chain.findLast((origin) => origin.function === name);
    const place =
      instruction === own ? `:${own?.line}` : `${instruction.function} ${lineName(instruction)}`;
    const aside = instruction.line ? place : "";
    const isRepeat = aside === lastAside;
    lastAside = aside;
    return {
      ...instruction,
      number: instruction.address.slice(2),
      text: instruction.text ?? "(no code)",
      aside: isRepeat ? "" : aside,
      line: own ? lineName(own) : null,
    };
  });
  const title = body.shown_for ? `Inlined into ${body.name}` : body.name;
  return {
    heading: [el("span", { title: body.module }, `${title} · ${basename(body.module)}`)],
    entries,
  };
}

/**
 * Why something is not shown, or should be doubted.
 * @param {any} result
 */
function notesOf({ routines, bodies, routine_count, body_count, assembly_error }) {
  /** @type {(count: number, noun: string) => string | false} */
  const leftOut = (count, noun) => count > 0 && `Not shown: ${plural(count, noun)}.`;
  const notes = [
    ...[...routines, ...bodies].map((part) => part.warning),
    assembly_error && `Instructions are not shown: ${assembly_error}.`,
    leftOut(routine_count - routines.length, "cheaper source file"),
    leftOut(body_count - bodies.length, "cheaper host function"),
  ];
  return noteList([...new Set(notes.filter(Boolean))]);
}

/**
 * @param {State} state
 * @param {string | undefined} name
 */
function optionsOf(state, name) {
  return { ...stackOptions(state), granularity: null, pattern: name && exactPattern(name) };
}

/** @type {import("../view.js").View} */
export const view = {
  name: "source",
  title: "Source",
  usesStacks: true,
  keys: ["search", "line", "intel_syntax"],
  shortcuts: [
    ["↑ ↓", "Choose a line or an instruction"],
    ["n p", "The next or the previous one that has a cost"],
  ],
  mount(body, page, toolbar) {
    /** @type {string | undefined} */ let shownName;
    /** @type {string | undefined} */ let shownLine;
    toolbar.append(
      searchBox(page, "search", "Search functions"),
      toggle(page, "intel_syntax", "Intel syntax"),
    );

    /** @type {(label: string, numberTitle: string) => Listing} */
    const makeListing = (label, numberTitle) => {
      const listing = new Listing(page, label, numberTitle, ({ line }) => {
        showLine(line ?? undefined, line ? listings.filter((other) => other !== listing) : []);
        page.adjust({ line, function: shownName });
      });
      return listing;
    };
    const listings = [makeListing("Source", "Line"), makeListing("Instructions", "Address")];
    const [source, assembly] = listings;
    const picker = new FunctionPicker(page);
    const heading = el("header", { class: "subject" });
    const notes = el("div", { class: "code-notes" });
    const panes = el("div", { class: "code-panes" }, source.element, assembly.element);
    body.append(
      el("div", { class: "picked" }, picker.element, el("section", {}, heading, notes, panes)),
    );

    /**
     * @param {string | undefined} line
     * @param {Listing[]} moving
     */
    function showLine(line, moving) {
      shownLine = line;
      for (const listing of moving) listing.reveal(line);
      for (const listing of listings) listing.mark(line);
    }

    /**
     * @param {any} result
     * @param {nodes.Scale} scale
     */
    function drawCode(result, scale) {
      const { routines, bodies } = result;
      const name = routines[0].name;
      /** @type {(key: string) => string} */
      const figure = (key) =>
        `${nodes.costText(result[key], scale)} ${key} (${formatPercent(result[key], scale.whole)})`;
      const figures = el(
        "span",
        { class: "muted", role: "status" },
        `${figure("flat")}, ${figure("cum")}`,
      );
      fill(heading, functionName(page, name), figures);
      fill(notes, notesOf(result));

      // Lines without their text still say where the cost is, and failing all else what is called.
      /** @type {(rows: any[], key: string) => boolean} */
      const anyHas = (rows, key) => rows.some((row) => row[key]);
      const coded = bodies.filter((/** @type {any} */ each) => anyHas(each.instructions, "text"));
      const hasLines = routines.some((/** @type {any} */ each) => anyHas(each.lines, "line"));
      source.element.hidden = !hasLines && coded.length > 0;
      source.element.classList.toggle(
        "is-bare",
        !routines.some((/** @type {any} */ each) => anyHas(each.lines, "text")),
      );
      assembly.element.hidden = !coded.length;
      if (name !== shownName) for (const listing of listings) listing.rewind();
      source.update(routines.map(sourcePart), scale);
      assembly.update(
        coded.map((/** @type {any} */ each) => assemblyPart(each, name)),
        scale,
      );
    }

    return {
      queries(state) {
        const options = { ...optionsOf(state, state.function), intel_syntax: state.intel_syntax };
        const main = { verb: "source", options, isOptional: true };
        return { main, functions: picker.query(state) };
      },
      command(state) {
        const name = state.function ?? shownName;
        return name ? { verb: "list", options: optionsOf(state, name) } : null;
      },
      draw({ functions, main }, update) {
        const { state, changed, errors } = update;
        if (changed.has("functions")) picker.draw(functions, update);
        const name = main?.routines[0].name;
        picker.mark(name);
        heading.hidden = panes.hidden = !main;
        if (!main) fill(notes, emptyState("No code to show", errors.main));
        else if (changed.has("main")) drawCode(main, nodes.scaleOf(main, update));
        showLine(state.line, name !== shownName || state.line !== shownLine ? listings : []);
        if (name !== shownName) page.refresh(); // for the command, which names it
        shownName = name;
      },
    };
  },
};
