// A table whose rows unfold. It remembers by id which are open, so that new data keeps its shape.

import { el } from "../dom.js";
import { plural } from "../format.js";
import { showFunctionMenu } from "../functions.js";
import { Table } from "../table.js";
import { placeLabel, sourceOf } from "./nodes.js";

/**
 * @typedef {object} Branch
 * @property {string} id
 * @property {number} depth 0 for the top, which is not shown.
 * @property {import("./nodes.js").Place | null} place Null in the row for what was omitted.
 * @property {number} flat
 * @property {number} cum
 * @property {boolean} [isMatch]
 * @property {number} [omittedCount] Of its children, which the server has yet to send.
 * @property {number} [omitted] Their cost.
 * @property {Branch} [parent]
 * @property {Branch[]} children
 */

/** Beyond this many levels of indentation, the tree slides left under the chosen row. */
const INDENTED_LEVELS = 32;
const HEAVY_SHARE = 0.4;

/**
 * Sets `parent` and `children`, and returns the top.
 * @param {Branch[]} branches Each is followed by its subtrees.
 */
export function linkBranches(branches) {
  /** @type {Branch[]} */
  const path = [];
  for (const branch of branches) {
    path[branch.depth] = branch;
    branch.parent = path[branch.depth - 1];
    branch.parent?.children.push(branch);
  }
  return branches[0];
}

/** @param {Branch} branch */
const canOpen = (branch) => Boolean(branch.place && (branch.children[0] || branch.omittedCount));

export class TreeTable {
  /** @type {Set<string>} */ #open = new Set();
  /** @type {Branch | undefined} */ #top;
  /** @type {Table<Branch>} */ #table;
  #page;
  #onMore;

  /**
   * @param {import("../view.js").Page} page
   * @param {string} label
   * @param {(branch: Branch) => void} [onMore] Asks for children that were omitted.
   */
  constructor(page, label, onMore) {
    this.#page = page;
    this.#onMore = onMore;
    this.#table = new Table({
      label,
      columns: [],
      key: (row) => row.id,
      onSelect: (row) => this.#slideTo(row),
      onOpen: (row) => this.#toggle(row),
      onMenu: (row, anchor) => row.place && showFunctionMenu(page, anchor, row.place.name),
      onKey: (row, event) => this.#onKey(row, event.key),
    });
    this.element = this.#table.element;
    this.element.classList.add("tree");
  }

  /** @returns {import("../table.js").Column<Branch>} */
  nameColumn(title = "Name") {
    return { name: "name", title, isWide: true, cell: (row) => this.#label(row) };
  }

  /**
   * @param {Branch} top
   * @param {import("../table.js").Column<Branch>[]} columns
   */
  update(top, columns) {
    this.#top = top;
    this.#table.update(this.#rows(), { columns });
  }

  /**
   * Closes all but the heaviest path, which leads to the first match if there is one.
   * @param {Branch} top
   * @param {number} levels The most to open otherwise.
   */
  reset(top, levels) {
    this.#open.clear();
    const path = [];
    for (let at = top.children[0]; at && !path.at(-1)?.isMatch; at = at.children[0]) path.push(at);
    const match = path.at(-1)?.isMatch ? path.pop() : undefined;
    const isHeavy = (/** @type {Branch} */ at) =>
      at.depth <= levels && at.children[0] && Math.abs(at.cum) >= HEAVY_SHARE * Math.abs(top.cum);
    for (const at of match ? path : path.filter(isHeavy)) this.#open.add(at.id);
    this.#table.select(null);
    this.#slideTo(top);
    return match;
  }

  /** @param {Branch} row */
  select(row) {
    this.#table.select(row.id, { reveals: true });
    this.#slideTo(row);
  }

  /** @param {Branch} row */
  #slideTo(row) {
    const step = INDENTED_LEVELS / 2;
    const shift = Math.max(0, step * Math.ceil((row.depth - INDENTED_LEVELS) / step));
    this.element.style.setProperty("--shift", String(shift));
  }

  #rows() {
    const rows = [];
    const pending = this.#top ? [this.#top] : [];
    for (let branch; (branch = pending.pop()); ) {
      if (branch.depth) rows.push(branch);
      if (branch.depth && !this.#open.has(branch.id)) continue;
      if (branch.omittedCount) {
        const [id, depth, cum] = [`${branch.id}+`, branch.depth + 1, branch.omitted ?? 0];
        pending.push({ id, depth, cum, flat: 0, place: null, parent: branch, children: [] });
      }
      for (let i = branch.children.length; i-- > 0; ) pending.push(branch.children[i]);
    }
    return rows;
  }

  /** @param {Branch} row */
  #label(row) {
    /** @type {(event: Event) => void} */
    const onclick = (event) => {
      event.stopPropagation();
      this.#toggle(row);
      this.#table.select(row.id);
      this.element.focus({ preventScroll: true });
    };
    const ondblclick = (/** @type {Event} */ event) => event.stopPropagation();
    const expanded = canOpen(row) && String(this.#open.has(row.id));
    const attributes = {
      class: "twist",
      role: "button",
      "aria-label": "Unfold",
      onclick,
      ondblclick,
    };
    const twist = el(
      "span",
      expanded ? { ...attributes, "aria-expanded": expanded } : { class: "twist" },
    );
    const rest = `… ${plural(row.parent?.omittedCount ?? 0, "smaller one")}`;
    return el(
      "span",
      { class: row.isMatch ? "branch is-match" : "branch", style: { "--depth": row.depth - 1 } },
      twist,
      row.place
        ? placeLabel(this.#page, row.place)
        : el("button", { class: "link", tabindex: -1, onclick, ondblclick }, rest),
    );
  }

  /** @param {Branch} row */
  #toggle(row) {
    if (!row.place) return void (row.parent && this.#onMore?.(row.parent));
    if (!this.#open.delete(row.id) && canOpen(row)) {
      this.#open.add(row.id);
      if (!row.children.length) this.#onMore?.(row);
    }
    this.#table.update(this.#rows());
  }

  /**
   * Opens all that has been sent of a subtree.
   * @param {Branch} row
   */
  #openAll(row) {
    const pending = [row];
    for (let branch; (branch = pending.pop()); ) {
      if (branch.children.length) this.#open.add(branch.id);
      pending.push(...branch.children);
    }
    this.#table.update(this.#rows());
  }

  /**
   * @param {Branch} row
   * @param {string} key
   */
  #onKey(row, key) {
    const isOpen = this.#open.has(row.id);
    if (key === "ArrowRight" || key === "l") {
      if (!isOpen) this.#toggle(row);
      else if (row.children[0]) this.select(row.children[0]);
    } else if (key === "ArrowLeft" || key === "h") {
      if (isOpen) this.#toggle(row);
      else if (row.parent?.depth) this.select(row.parent);
    } else if (key === "*") {
      this.#openAll(row);
    } else if (key === "s" && row.place) {
      this.#page.go(sourceOf(row.place));
    } else {
      return false;
    }
    return true;
  }
}

/** @type {[key: string, meaning: string][]} */
export const TREE_SHORTCUTS = [
  ["↑ ↓", "Choose a row"],
  ["→ ←", "Open it, or close it"],
  ["*", "Open all below it"],
  ["s", "Show its source"],
  ["m", "Open its menu"],
];
