// A flame graph's data, as `sonde flame --json` gives it, and where its boxes go. The page, the SVG
// and the self-contained page all draw from this.

import { formatPercent, formatValue } from "../format.js";

/** @typedef {{name: string, module: string, hue: number, matches?: boolean}} Name */

/**
 * @typedef {object} Boxes Columns. A box is an index, and is followed by its descendants.
 * @property {number[]} name
 * @property {number[]} depth
 * @property {number[]} cum
 * @property {number[]} flat
 * @property {number[]} [width] Files leave these two out if they equal `cum` and `flat`.
 * @property {number[]} [flat_width]
 * @property {number[]} [base]
 * @property {number[]} [matched_width]
 */

/**
 * @typedef {object} FlameData
 * @property {string} measure
 * @property {string} unit
 * @property {number} total
 * @property {number} whole
 * @property {number | null} matched
 * @property {number} zoomed
 * @property {boolean} inverted
 * @property {boolean} diff
 * @property {boolean} mean
 * @property {number} divide_by Figures have been divided by it, and widths have not.
 * @property {string | null} pivot
 * @property {Name[]} names
 * @property {Boxes} boxes
 * @property {string[]} warnings
 * @property {{name: string, ratio: number}} [shown_unit] From --unit, in files.
 */

/**
 * @typedef {object} Shape A rectangle in one row, in pixels.
 * @property {"box" | "narrow" | "match"} kind "narrow" lies under the children of `box` if some are
 *   too narrow to draw, and "match" marks where the search finds something in those.
 * @property {number} box
 * @property {number} depth
 * @property {number} x
 * @property {number} width
 */

const LEAST_PX = 0.5;

export class FlameTree {
  /** @param {FlameData} data */
  constructor(data) {
    const { boxes } = data;
    const count = boxes.depth.length;
    this.data = data;
    this.depth = boxes.depth;
    this.width = boxes.width ?? boxes.cum;
    this.flatWidth = boxes.flat_width ?? boxes.flat;
    this.parent = new Int32Array(count).fill(-1);
    /** Where the boxes after its descendants begin. */
    this.end = new Int32Array(count).fill(count);
    /** Its distance from its parent's left edge. */
    this.offset = new Float64Array(count);
    /** The width of the children that the data has. */
    this.childWidth = new Float64Array(count);

    for (let box = 1; box < count; box++) {
      let parent = box - 1;
      for (; this.depth[parent] >= this.depth[box]; parent = this.parent[parent])
        this.end[parent] = box;
      this.parent[box] = parent;
      this.offset[box] = this.childWidth[parent];
      this.childWidth[parent] += this.width[box];
    }

    this.nameMatches = data.names.map((name) => name.matches ?? false);
    /** @type {ArrayLike<number> | undefined} */
    this.matchedWidth = boxes.matched_width;
    this.matched = data.matched;
    this.isMatchedExact = true;
  }

  /** @param {number} box */
  name(box) {
    return box ? this.data.names[this.data.boxes.name[box]].name : "all";
  }

  /** @param {number} box */
  matches(box) {
    return box > 0 && this.nameMatches[this.data.boxes.name[box]];
  }

  /** @param {number} box */
  children(box) {
    const children = [];
    for (let child = box + 1; child < this.end[box]; child = this.end[child]) children.push(child);
    return children;
  }

  /**
   * The boxes from the first row down to this one, without box 0.
   * @param {number} box
   */
  lineage(box) {
    const boxes = [];
    for (; box > 0; box = this.parent[box]) boxes.push(box);
    return boxes.reverse();
  }

  /**
   * The box at the end of as much of a path of names as exists.
   * @param {string[]} names
   */
  find(names) {
    let box = 0;
    for (const name of names) {
      const child = this.children(box).find((each) => this.name(each) === name);
      if (child === undefined) break;
      box = child;
    }
    return box;
  }

  /**
   * The width of the children that the data lacks.
   * @param {number} box
   */
  prunedWidth(box) {
    return this.width[box] - this.flatWidth[box] - this.childWidth[box];
  }

  /**
   * Searches without a server, as it does. What was pruned cannot be searched here.
   * @param {string} text
   */
  search(text) {
    let pattern = /(?!)/;
    try {
      pattern = new RegExp(text);
    } catch {
      // A name such as `operator(` is still found as text.
    }
    this.nameMatches = this.data.names.map(
      ({ name }) => text !== "" && (name.includes(text) || pattern.test(name)),
    );
    const below = new Float64Array(this.depth.length);
    for (let box = below.length - 1; box > 0; box--)
      below[this.parent[box]] += this.matches(box) ? this.width[box] : below[box];
    this.matchedWidth = text ? below : undefined;

    let sum = 0;
    this.isMatchedExact = true;
    for (let box = 0; box < below.length; box = this.matches(box) ? this.end[box] : box + 1) {
      if (this.matches(box)) sum += this.data.boxes.cum[box];
      else if (this.prunedWidth(box) > 0) this.isMatchedExact = false;
    }
    this.matched = text && !this.data.mean ? sum : null; // means do not add up
  }

  /**
   * What to draw, back to front, when one box takes the whole width.
   * @param {number} zoomed
   * @param {number} widthPx
   */
  layOut(zoomed, widthPx) {
    /** @type {Shape[]} */
    const shapes = [];
    /** @type {Shape[]} */
    const marks = [];
    for (const box of [0, ...this.lineage(zoomed)].slice(0, -1))
      shapes.push({ kind: "box", box, depth: this.depth[box], x: 0, width: widthPx });

    const scale = widthPx / this.width[zoomed];
    const pending = this.width[zoomed] ? [[zoomed, 0]] : [];
    for (let next; (next = pending.pop()); ) {
      const [box, x] = next;
      const depth = this.depth[box];
      shapes.push({ kind: "box", box, depth, x, width: this.width[box] * scale });

      /** @type {(kind: Shape["kind"], offset: number, width: number) => Shape} */
      const under = (kind, offset, width) => {
        return { kind, box, depth: depth + 1, x: x + offset * scale, width: width * scale };
      };
      let hidesSome = this.prunedWidth(box) > 0;
      let prunedMatches = this.matchedWidth?.[box] ?? 0;
      for (const child of this.children(box).reverse()) {
        const matched = this.matches(child) ? this.width[child] : (this.matchedWidth?.[child] ?? 0);
        prunedMatches -= matched;
        if (this.width[child] * scale >= LEAST_PX) {
          pending.push([child, x + this.offset[child] * scale]);
        } else {
          hidesSome = true;
          if (matched > 0) marks.push(under("match", this.offset[child], matched));
        }
      }
      if (hidesSome) shapes.push(under("narrow", 0, this.width[box] - this.flatWidth[box]));
      if (prunedMatches > 0) marks.push(under("match", this.childWidth[box], prunedMatches));
    }
    return shapes.concat(marks.map((mark) => ({ ...mark, width: Math.max(1, mark.width) })));
  }

  /**
   * A hue, and a strength from 0 to 1. In a diff, red has grown and blue has shrunk.
   * @param {number} box
   */
  tint(box) {
    const { diff, mean, divide_by, boxes, names } = this.data;
    if (!diff) return box ? [names[boxes.name[box]].hue, 1] : [0, 0];
    const net = mean ? 1 : Math.abs(boxes.cum[box] * divide_by) / this.width[box];
    return [boxes.cum[box] > 0 ? 4 : 214, boxes.cum[box] ? 0.25 + 0.75 * Math.min(1, net) : 0];
  }

  /** @param {number} value */
  amount(value) {
    const shown = this.data.shown_unit;
    if (shown) return Number((value * shown.ratio).toFixed(2)) + shown.name;
    return formatValue(value, this.data.unit);
  }

  /**
   * As "1.50s, 12.5%", with signs in a diff.
   * @param {number} value
   */
  figure(value) {
    const sign = this.data.diff && value > 0 ? "+" : "";
    return `${sign}${this.amount(value)}, ${sign}${formatPercent(value, this.data.whole)}`;
  }

  /** @param {number} box */
  title(box) {
    return `${this.name(box)} (${this.figure(this.data.boxes.cum[box])})`;
  }

  /** Empty if there is no search. */
  matchedText() {
    if (this.matched === null) return "";
    const bound = this.data.diff ? "in the boxes kept, " : "at least ";
    return `Matched: ${this.isMatchedExact ? "" : bound}${this.figure(this.matched)}`;
  }
}

export const MATCH_HUE = 292;

/**
 * The fill for a tint(). report/flame_svg.c has the light one too.
 * @param {number[]} tint
 * @param {boolean} isDark
 */
export function tintColor([hue, strength], isDark) {
  const fullSaturation = hue < 60 || hue > 200 ? 80 : 42; // green is loud
  const saturation = Math.round(strength * fullSaturation * (isDark ? 0.6 : 1));
  const lightness = Math.round(isDark ? 24 + 11 * strength : 89 - 15 * strength);
  return `hsl(${hue},${saturation}%,${lightness}%)`;
}

/**
 * As much of a name as fits so many characters of a fixed-width font.
 * @param {string} name
 * @param {number} columns
 */
export function fitLabel(name, columns) {
  const characters = [...name.slice(0, 2 * Math.max(0, columns) + 2)];
  if (characters.length <= columns) return name;
  return columns < 3 ? "" : `${characters.slice(0, columns - 1).join("")}…`;
}
