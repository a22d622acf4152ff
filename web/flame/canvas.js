// A flame graph on a canvas, for the mouse and the keyboard. It scrolls by itself, and the canvas
// has only the rows that are in sight, so a stack may have any depth.

import { isDark, themeValue } from "../colors.js";
import { el, prepareCanvas } from "../dom.js";
import { basename } from "../format.js";
import { hideTooltip, showTooltip } from "../tooltip.js";
import { facts } from "../widgets.js";
import { fitLabel, MATCH_HUE, tintColor } from "./tree.js";

/** @typedef {import("./tree.js").FlameTree} FlameTree */
/** @typedef {import("./tree.js").Shape} Shape */
/** @typedef {{clientX: number, clientY: number}} Point */

/**
 * @typedef {object} Actions
 * @property {(tree: FlameTree, box: number) => void} onZoom
 * @property {(name: string) => void} [onPivot]
 * @property {(name: string, at: Point) => void} [onMenu]
 */

const ROW_PX = 18;
const PADDING_PX = 4;
const QUALIFIER = /^…?[\w.-]+(?:\/|::)/;

/**
 * A name that is too long loses its outer folders and namespaces first, as its neighbours have
 * the same ones.
 * @param {string} name
 * @param {number} columns
 */
function lessQualifiers(name, columns) {
  while (name.length > columns && QUALIFIER.test(name)) name = name.replace(QUALIFIER, "…");
  return name;
}

/**
 * @param {FlameTree} tree
 * @param {Shape} shape
 */
function describe(tree, { kind, box }) {
  if (kind !== "box") return [`Too narrow to draw. Click to zoom to ${tree.name(box)}.`];
  const { boxes, names, diff, inverted, mean } = tree.data;
  const module = box ? names[boxes.name[box]].module : "";
  const before = boxes.base?.[box];
  const pairs = facts([
    [diff ? "Change" : "Total", tree.figure(boxes.cum[box])],
    !inverted && box > 0 && ["Self", tree.figure(boxes.flat[box])],
    before !== undefined &&
      !mean && [
        "From the base",
        `${tree.amount(before)} → ${tree.amount(before + boxes.cum[box])}`,
      ],
    module !== "" && ["Module", basename(module)],
  ]);
  return [el("strong", { class: "mono" }, fitLabel(tree.name(box), 600)), pairs];
}

export class FlameCanvas {
  /** @type {FlameTree | null} */ #tree = null;
  /** @type {Shape[][]} By row. */ #rows = [];
  /** @type {Shape | undefined} */ #hovered;
  #actions;
  #growsUp;
  #zoomed = 0;
  #selected = -1;
  #firstDepth = 0;
  #canvas = el("canvas");
  #extent = el("div", {}, this.#canvas);
  #spoken = el("div", { class: "flame-spoken", "aria-live": "polite" });

  /**
   * @param {string} label
   * @param {Actions} actions
   * @param {boolean} growsUp
   */
  constructor(label, actions, growsUp = false) {
    this.#actions = actions;
    this.#growsUp = growsUp;
    const attributes = { class: "flame", role: "application", tabindex: 0, "aria-label": label };
    this.element = el("div", attributes, this.#extent, this.#spoken);
    this.element.addEventListener("scroll", () => this.#paint());
    this.element.addEventListener("keydown", (event) => {
      const isPlain = !event.ctrlKey && !event.metaKey && !event.altKey;
      if (isPlain && this.onKey(event.key)) event.preventDefault();
    });
    this.element.addEventListener("blur", () => this.#paint());
    this.#listenToPointer();
    new ResizeObserver(() => this.repaint()).observe(this.element);
  }

  /**
   * Keeps the selection, by its names.
   * @param {FlameTree} tree
   * @param {number} zoomed
   * @param {number} firstDepth Rows before it are left out.
   */
  show(tree, zoomed, firstDepth = 0) {
    const old = this.#tree;
    if (old && old !== tree && this.#selected >= 0)
      this.#selected = tree.find(old.lineage(this.#selected).map((box) => old.name(box)));
    const moves =
      old?.depth[this.#zoomed] !== tree.depth[zoomed] || old.data.pivot !== tree.data.pivot;
    this.#tree = tree;
    this.#zoomed = zoomed;
    this.#firstDepth = firstDepth;
    this.repaint();
    if (moves) this.#reveal(tree.depth[zoomed], 3);
  }

  /** @param {number} box */
  zoomTo(box) {
    if (this.#tree) this.show(this.#tree, box, this.#firstDepth);
  }

  repaint() {
    const { element } = this;
    const fromEnd = element.scrollHeight - element.scrollTop;
    this.#rows = [];
    this.#hovered = undefined;
    for (const shape of this.#tree?.layOut(this.#zoomed, element.clientWidth) ?? []) {
      if (shape.depth >= this.#firstDepth)
        (this.#rows[shape.depth - this.#firstDepth] ??= []).push(shape);
    }
    this.#extent.style.height = `${this.#rows.length * ROW_PX}px`;
    if (this.#growsUp) element.scrollTop = element.scrollHeight - fromEnd;
    this.#paint();
  }

  /**
   * A row's distance from the top of the canvas.
   * @param {number} row
   */
  #top(row) {
    const { scrollHeight, scrollTop } = this.element;
    return (this.#growsUp ? scrollHeight - (row + 1) * ROW_PX : row * ROW_PX) - scrollTop;
  }

  /** @param {number} y */
  #rowAt(y) {
    return Math.floor((this.#growsUp ? this.#top(-1) - y : y - this.#top(0)) / ROW_PX);
  }

  #paint() {
    const tree = this.#tree;
    const { clientWidth, clientHeight } = this.element;
    const context = prepareCanvas(this.#canvas, clientWidth, clientHeight);
    if (!tree) return;
    context.font = `11px ${themeValue("font-mono")}`;
    context.textBaseline = "middle";
    const columnPx = context.measureText("m").width;
    const ends = [this.#rowAt(0), this.#rowAt(clientHeight)];
    for (let row = Math.max(0, Math.min(...ends)); row <= Math.max(...ends); row++) {
      const y = Math.round(this.#top(row));
      for (const shape of this.#rows[row] ?? [])
        this.#paintShape(context, tree, shape, y, columnPx);
    }
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {FlameTree} tree
   * @param {Shape} shape
   * @param {number} y
   * @param {number} columnPx
   */
  #paintShape(context, tree, shape, y, columnPx) {
    const { kind, box, x } = shape;
    const isBox = kind === "box";
    const width = isBox && shape.width > 3 ? shape.width - 1 : shape.width;
    const isMatch = kind === "match" || (isBox && tree.matches(box));
    const isAncestor = shape.depth < tree.depth[this.#zoomed];
    const [hue, strength] = tree.tint(box);
    const fade = isAncestor ? 0.35 : tree.matchedWidth && !tree.data.diff ? 0.55 : 1;
    if (isMatch) context.fillStyle = `hsl(${MATCH_HUE},${isDark() ? "52%,44%" : "85%,76%"})`;
    else context.fillStyle = tintColor([hue, isBox ? strength * fade : 0], isDark());
    if (isBox && !isMatch && tree.data.pivot && shape.depth === 1)
      context.fillStyle = themeValue("selected");
    context.fillRect(x, y, width, ROW_PX - 1);
    if (!isBox) return;

    context.fillStyle = context.strokeStyle = themeValue(isAncestor ? "muted" : "text");
    const columns = Math.floor((width - 2 * PADDING_PX) / columnPx);
    if (columns > 0) {
      const room = width - 2 * PADDING_PX;
      const label = fitLabel(lessQualifiers(tree.name(box), columns), columns);
      const figure = tree.figure(tree.data.boxes.cum[box]);
      context.fillText(label, x + PADDING_PX, y + ROW_PX / 2, room);
      if (label.length + figure.length + 3 <= columns) {
        context.globalAlpha = 0.65;
        context.fillText(figure, x + PADDING_PX + room - figure.length * columnPx, y + ROW_PX / 2);
        context.globalAlpha = 1;
      }
    }
    const isSelected = box === this.#selected && this.element.matches(":focus-visible");
    if (isSelected || shape === this.#hovered) {
      const inset = (context.lineWidth = isSelected ? 2 : 1) / 2;
      context.strokeRect(x + inset, y + inset, width - 2 * inset, ROW_PX - 1 - 2 * inset);
    }
  }

  /** @param {MouseEvent} event */
  #shapeAt({ offsetX, offsetY }) {
    const row = this.#rows[this.#rowAt(offsetY)] ?? [];
    const hits = row.filter(({ x, width }) => x <= offsetX && offsetX < x + width);
    return hits.find((shape) => shape.kind === "box") ?? hits.at(0);
  }

  #listenToPointer() {
    const canvas = this.#canvas;
    /** @param {Shape | undefined} shape */
    const hover = (shape) => {
      if (!shape) hideTooltip();
      if (shape === this.#hovered) return;
      this.#hovered = shape;
      canvas.style.cursor = shape ? "pointer" : "";
      this.#paint();
    };
    canvas.addEventListener("pointerleave", () => hover(undefined));
    canvas.addEventListener("pointermove", (event) => {
      const shape = this.#shapeAt(event);
      hover(shape);
      if (shape && this.#tree) showTooltip(event, describe(this.#tree, shape));
    });
    canvas.addEventListener("click", (event) => {
      const shape = this.#shapeAt(event);
      if (!shape || !this.#tree || event.detail > 1) return;
      hideTooltip();
      this.#selected = shape.box;
      this.#actions.onZoom(this.#tree, shape.box);
    });
    canvas.addEventListener("dblclick", (event) => this.#shapeAt(event) && this.onKey("c"));
    canvas.addEventListener("contextmenu", (event) => {
      const shape = this.#shapeAt(event);
      if (shape?.kind !== "box" || !shape.box || !this.#tree || !this.#actions.onMenu) return;
      event.preventDefault();
      this.#selected = shape.box;
      this.#actions.onMenu(this.#tree.name(shape.box), event);
    });
  }

  /**
   * @param {number} depth
   * @param {number} rowsAfter So many are brought into sight as well.
   */
  #reveal(depth, rowsAfter) {
    const row = Math.max(0, depth - this.#firstDepth);
    for (const each of [row + rowsAfter, row]) {
      const top = this.#top(each);
      const over = top + ROW_PX - this.element.clientHeight;
      this.element.scrollTop += top < 0 ? top : Math.max(0, over);
    }
    this.#paint();
  }

  /** @param {number} depth */
  #boxesAt(depth) {
    return (this.#rows[depth - this.#firstDepth] ?? []).filter((shape) => shape.kind === "box");
  }

  /**
   * Where an arrow key leads from a box.
   * @param {FlameTree} tree
   * @param {Shape} from
   * @param {string} key
   * @returns {Shape | undefined}
   */
  #neighbour(tree, from, key) {
    if (key === "ArrowLeft" || key === "ArrowRight") {
      const row = this.#boxesAt(from.depth);
      return row[row.indexOf(from) + (key === "ArrowLeft" ? -1 : 1)];
    }
    if ((key === "ArrowUp") !== this.#growsUp)
      return this.#boxesAt(from.depth - 1).find(({ box }) => box === tree.parent[from.box]);
    const children = this.#boxesAt(from.depth + 1).filter((s) => tree.parent[s.box] === from.box);
    return children.sort((a, b) => b.width - a.width)[0];
  }

  /**
   * Returns whether it used the key.
   * @param {string} key
   */
  onKey(key) {
    const tree = this.#tree;
    if (!tree) return false;
    const selected = this.#boxesAt(tree.depth[this.#selected]).find(
      ({ box }) => box === this.#selected,
    );
    if (key.startsWith("Arrow")) {
      const first = this.#boxesAt(Math.max(tree.depth[this.#zoomed], this.#firstDepth))[0];
      const next = selected ? (this.#neighbour(tree, selected, key) ?? selected) : first;
      if (!next) return false;
      this.#selected = next.box;
      this.#spoken.textContent = tree.title(next.box);
      this.element.focus({ preventScroll: true });
      this.#reveal(next.depth, 0);
      showTooltip(this.#pointOf(next), describe(tree, next));
      for (const type of ["blur", "keydown"])
        this.element.addEventListener(type, hideTooltip, { once: true, capture: true });
      return true;
    }

    const { onZoom, onPivot, onMenu } = this.#actions;
    if (key === "Escape" && this.#zoomed) onZoom(tree, 0);
    else if (key === "Backspace" && this.#zoomed) onZoom(tree, tree.parent[this.#zoomed]);
    else if (key === "Enter" && selected) onZoom(tree, selected.box);
    else if (key === "c" && selected?.box && onPivot) onPivot(tree.name(selected.box));
    else if (key === "m" && selected?.box && onMenu)
      onMenu(tree.name(selected.box), this.#pointOf(selected));
    else return false;
    return true;
  }

  /** @param {Shape} shape */
  #pointOf(shape) {
    const { left, top } = this.element.getBoundingClientRect();
    const y = this.#top(shape.depth - this.#firstDepth);
    return { clientX: left + shape.x, clientY: top + y + ROW_PX / 2 };
  }
}
