// The panel above the views. A move of the viewport redraws the last answer at once, at the new
// scale, and the answer for the new viewport then takes its place.

import { themeValue, waitColor } from "../colors.js";
import { el, fill, prepareCanvas } from "../dom.js";
import { formatTime } from "../format.js";
import { rangeOf } from "../state.js";
import { swatch } from "../widgets.js";
import { Brush } from "./brush.js";
import { LANE_PX, unpack } from "./data.js";
import { Gestures, SHORTCUTS } from "./gestures.js";
import { describe } from "./hover.js";
import { labelOf } from "./labels.js";
import { paintTracks } from "./paint.js";
import { isLeftOut } from "./picks.js";
import { RULER_PX, paintRuler, ticksOf } from "./ruler.js";
import { WHOLE, rangeOptions, viewportOf } from "./viewport.js";

/** @typedef {import("../view.js").Page} Page */
/** @typedef {import("../state.js").State} State */
/** @typedef {import("./data.js").Data} Data */

/** Lanes are asked for in pages, so that a little scrolling needs no request. */
const PAGE_LANES = 8;
const LEAST_WIDTH_PX = 100;
const REVEALED_LANES = 3;
/** The panel starts at up to this share of the window, so its first answer must fill that. */
const FIRST_HEIGHT_SHARE = 0.4;

export class Timeline {
  /**
   * @param {HTMLElement} body
   * @param {Page} page
   */
  constructor(body, page) {
    this.page = page;
    /** @type {Data | null} */
    this.data = null;
    this.isPaintDue = false;
    this.revealed = "";

    this.ruler = el("canvas", { class: "timeline-ruler" });
    this.canvas = el("canvas", {
      class: "timeline-tracks",
      tabindex: 0,
      role: "application",
      "aria-label": "Timeline. W and S zoom, A and D pan, and R chooses what is in sight.",
    });
    this.labels = el("div", { class: "timeline-labels" });
    this.scroller = el("div", { class: "timeline-scroller" }, this.labels, this.canvas);
    this.band = el("div", { class: "timeline-range", hidden: true });
    this.baseBand = el("div", { class: "timeline-range is-base", hidden: true });
    this.overlay = el("div", { class: "timeline-overlay" }, this.band, this.baseBand);
    this.legend = el("div", { class: "timeline-legend" });
    this.gestures = new Gestures(this, [this.ruler, this.canvas]);
    this.toRange = el(
      "button",
      { onclick: () => this.gestures.zoomTo(this.range) },
      "Zoom to range",
    );
    this.toWhole = el("button", { onclick: () => page.go(WHOLE) }, "Zoom out");
    const corner = el("div", { class: "timeline-corner" }, this.toWhole, this.toRange);
    const parts = [corner, this.ruler, this.scroller, this.legend, this.overlay];
    body.append(el("div", { class: "timeline-frame" }, parts));

    this.canvas.addEventListener("keydown", (event) => {
      if (this.gestures.onKey(event, true)) event.preventDefault();
    });
    this.scroller.addEventListener("scroll", () => {
      this.paintSoon();
      page.refresh();
    });
  }

  get width() {
    return Math.max(LEAST_WIDTH_PX, this.scroller.clientWidth - this.labels.offsetWidth);
  }

  get viewport() {
    return viewportOf(this.page.state, this.page.status);
  }

  /** The chosen range, or null. */
  get range() {
    return this.stretchOf(this.page.state);
  }

  /** The range of this trace that stacks are compared with, or null. */
  get baseRange() {
    const { state, status } = this.page;
    if (status.has_base && !state.no_base) return null;
    return this.stretchOf({ from: state.base_from, to: state.base_to });
  }

  /** @param {State} ends */
  stretchOf(ends) {
    const { fromNs, toNs } = rangeOf(ends);
    const { start_ns, end_ns } = this.page.status;
    if (fromNs === null && toNs === null) return null;
    return { fromNs: fromNs ?? start_ns, toNs: toNs ?? end_ns };
  }

  /**
   * From 0 at the left of the tracks to 1 at their right.
   * @param {MouseEvent} event
   */
  shareAt(event) {
    const x = event.clientX - this.canvas.getBoundingClientRect().left;
    return Math.max(0, Math.min(1, x / this.width));
  }

  /** @param {MouseEvent} event */
  timeAt(event) {
    const { fromNs, toNs } = this.viewport;
    return Math.floor(fromNs + (toNs - fromNs) * this.shareAt(event));
  }

  /** @param {MouseEvent} event */
  probe(event) {
    const y = event.clientY - this.canvas.getBoundingClientRect().top;
    if (!this.data || y < 0) return null;
    const lane = Math.floor((y + this.scroller.scrollTop) / LANE_PX);
    return describe(this.data, lane, this.timeAt(event));
  }

  /**
   * @param {State} state
   * @param {import("../api.js").Status} status
   */
  query(state, status) {
    const { scrollTop, clientHeight } = this.scroller;
    const height = Math.max(clientHeight, FIRST_HEIGHT_SHARE * innerHeight);
    const topPage = Math.floor(scrollTop / LANE_PX / PAGE_LANES);
    const options = {
      ...rangeOptions(state, status),
      width: this.width,
      "first-lane": Math.max(0, topPage - 1) * PAGE_LANES,
      lanes: Math.ceil(height / LANE_PX) + 2 * PAGE_LANES,
      unfold: state.unfold,
    };
    return { verb: "timeline", options };
  }

  /** @param {Data} answer */
  take(answer) {
    this.data = unpack(answer);
    this.fitLanes(answer.lane_count);
    const causes = new Set(answer.tracks.flatMap((track) => Object.keys(track.waits ?? {})));
    this.causes = [...causes].sort();
  }

  /** Scrolls to the thread that a link has named, once. The server knows where its track is. */
  async revealThread() {
    const { view_thread: thread, view_from, unfold } = this.page.state;
    const before = this.revealed;
    this.revealed = `${thread} ${view_from}`;
    if (!thread || this.revealed === before) return;
    const options = { thread, unfold, width: 1, lanes: 1 };
    const answer = await this.page.ask({ verb: "timeline", options }).catch(() => null);
    if (!answer) return;
    this.fitLanes(answer.lane_count);
    const { scrollTop, clientHeight } = this.scroller;
    const top = answer.chosen_lane * LANE_PX;
    if (top < scrollTop || top + REVEALED_LANES * LANE_PX > scrollTop + clientHeight)
      this.scroller.scrollTop = top - LANE_PX;
  }

  /** @param {number} count */
  fitLanes(count) {
    document.body.style.setProperty("--tracks-height", `${count * LANE_PX}px`);
  }

  showLabels() {
    const { data, page } = this;
    const focused = this.labels.querySelector(":focus");
    const place = focused?.parentElement?.dataset;
    fill(this.labels, data?.tracks.map((track) => labelOf(page, track, data.ledger_rows)) ?? []);
    if (focused && place) {
      const label = `[data-kind="${place.kind}"][data-id="${place.id}"]`;
      const successor = this.labels.querySelector(`${label} .${focused.className}`);
      if (successor instanceof HTMLElement) successor.focus({ preventScroll: true });
    }
    const entries = (this.causes ?? []).map((cause) => [waitColor(cause), cause.replace("_", " ")]);
    const lacksWaits = data?.tracks.some((track) => track.waits === null);
    fill(
      this.legend,
      [[themeValue("cpu"), "running"], ...entries].map(([color, text]) =>
        el("span", {}, swatch(color), text),
      ),
      lacksWaits && el("span", {}, "waits were not recorded"),
      el("span", { class: "hint" }, "Drag to choose a range · wheel to zoom · Shift+drag to pan"),
    );
  }

  placeRange() {
    const range = this.gestures.draft ?? this.range;
    this.overlay.style.width = `${this.width}px`;
    this.toRange.hidden = !range;
    this.placeBand(this.band, range, "");
    this.placeBand(this.baseBand, this.baseRange, "base ");
  }

  /**
   * @param {HTMLElement} band
   * @param {import("./viewport.js").Stretch | null} range
   * @param {string} prefix Of its label.
   */
  placeBand(band, range, prefix) {
    const { viewport, width } = this;
    band.hidden = !range;
    if (!range) return;
    const [left, right] = [range.fromNs, range.toNs].map((timeNs) => {
      const x = ((timeNs - viewport.fromNs) * width) / (viewport.toNs - viewport.fromNs);
      return Math.max(-2, Math.min(width + 2, x));
    });
    band.style.left = `${left}px`;
    band.style.width = `${Math.max(1, right - left)}px`;
    const isInSight = range.toNs > viewport.fromNs && range.fromNs < viewport.toNs;
    fill(band, isInSight && el("span", {}, prefix + formatTime(range.toNs - range.fromNs)));
  }

  paint() {
    const { data, page, viewport, width } = this;
    const { scrollTop, clientHeight: height } = this.scroller;
    this.isPaintDue = false;
    this.toWhole.hidden = !(page.state.view_from || page.state.view_to || page.state.view_last);
    this.placeRange();
    const ticks = ticksOf(viewport, width);
    paintRuler(prepareCanvas(this.ruler, width, RULER_PX), ticks);
    const context = prepareCanvas(this.canvas, width, height);
    if (!data) return;
    paintTracks(new Brush(context, data, viewport, width), {
      ...{ scrollTop, height, ticks, status: page.status },
      isLeftOut: (track) => isLeftOut(page.state, track),
    });
    this.gestures.tell();
  }

  paintSoon() {
    if (!this.isPaintDue) requestAnimationFrame(() => this.isPaintDue && this.paint());
    this.isPaintDue = true;
  }
}

/** @type {import("../view.js").View} */
export const view = {
  name: "timeline",
  title: "Timeline",
  needsTrace: true,
  keys: [...Object.keys(WHOLE), "unfold"],
  shortcuts: SHORTCUTS,
  mount(body, page) {
    const timeline = new Timeline(body, page);
    const repaint = () => {
      timeline.showLabels();
      timeline.paint();
    };
    return {
      acceptsStale: true,
      queries: (state, status) => ({ main: timeline.query(state, status) }),
      draw({ main }, { changed }) {
        if (changed.has("main")) timeline.take(main);
        repaint();
      },
      repaint,
      onState() {
        timeline.paintSoon();
        timeline.revealThread();
      },
      onKey: (event) => timeline.gestures.onKey(event, false),
    };
  },
};
