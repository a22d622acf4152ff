// A mounted view: its elements, the answers to its queries, and when it needs to be drawn.

import { queryText } from "../api.js";
import { el, fill } from "../dom.js";
import { differingKeys } from "../state.js";
import { hideTooltip } from "../tooltip.js";
import { noteList } from "../widgets.js";
import { failureState } from "./failure.js";

/** @typedef {import("../api.js").Answer} Answer */
/** @typedef {import("../state.js").State} State */

/**
 * @typedef {object} Plan What a view needs for one state.
 * @property {State} state
 * @property {import("../api.js").Status} status
 * @property {{name: string, text: string, query: import("../api.js").Query}[]} needs
 */

export class Slot {
  /** @type {Map<string, {answer: Answer, epoch: number}>} By the text of the query. */
  #known = new Map();
  /** @type {{plan: Plan, answers: Map<string, Answer>} | null} */
  #drawn = null;
  #page;
  #ignoredKeys;
  #cover = el("div", { class: "pane-cover", role: "alert", hidden: true });
  #notes = el("div", { class: "pane-notes" });

  /**
   * @param {import("../view.js").View} view
   * @param {import("../view.js").Page} page
   * @param {HTMLElement} parent
   * @param {string[]} ignoredKeys Keys of the state that do not concern it.
   */
  constructor(view, page, parent, ignoredKeys) {
    this.view = view;
    this.#page = page;
    this.#ignoredKeys = ignoredKeys;
    this.toolbar = el("div", { class: "toolbar" });
    this.body = el("div", { class: `pane-body view-${view.name}`, tabindex: -1 });
    const stage = el("div", { class: "pane-stage" }, this.body, this.#cover);
    const attributes = { class: "pane", "aria-label": view.title, "data-view": view.name };
    this.element = el("section", attributes, this.toolbar, stage, this.#notes);
    parent.append(this.element);
    this.pane = view.mount(this.body, page, this.toolbar);

    new ResizeObserver(() => {
      if (!this.body.offsetParent) return;
      // In the next frame, because an observer must not itself resize what it observes.
      requestAnimationFrame(() => {
        this.repaint();
        page.refresh();
      });
    }).observe(this.body);
  }

  repaint() {
    if (this.#drawn && this.#cover.hidden && this.body.offsetParent) this.pane.repaint?.();
  }

  /**
   * @param {State} state
   * @param {import("../api.js").Status} status
   * @returns {Plan}
   */
  plan(state, status) {
    const queries = Object.entries(this.pane.queries(state, status));
    const needs = queries.map(([name, query]) => ({ name, query, text: queryText(query) }));
    return { state, status, needs };
  }

  /**
   * The queries that have no answer from this epoch.
   * @param {Plan} plan
   * @param {number} epoch
   */
  missing(plan, epoch) {
    const texts = plan.needs.map((need) => need.text);
    return texts.filter((text) => this.#known.get(text)?.epoch !== epoch);
  }

  /**
   * Takes the answers that the plan needs, and forgets all others but those that are on show.
   * @param {Plan} plan
   * @param {Map<string, Answer>} answers
   * @param {number} epoch
   */
  learn(plan, answers, epoch) {
    const wanted = [...plan.needs, ...(this.#drawn?.plan.needs ?? [])].map((need) => need.text);
    this.#known = new Map([...this.#known].filter(([text]) => wanted.includes(text)));
    for (const { text } of plan.needs) {
      const answer = answers.get(text);
      if (answer) this.#known.set(text, { answer, epoch });
    }
  }

  /**
   * Does nothing if the plan lacks an answer, or is already on show.
   * @param {Plan} plan
   * @returns {boolean} Whether it has all of its answers.
   */
  show(plan) {
    /** @type {Map<string, Answer>} */
    const answers = new Map();
    for (const { name, text } of plan.needs) {
      const known = this.#known.get(text);
      if (!known) return false;
      answers.set(name, known.answer);
    }

    const before = this.#drawn;
    const isNew = (/** @type {string} */ name) => answers.get(name) !== before?.answers.get(name);
    const changed = new Set([...answers.keys()].filter(isNew));
    const isRefresh =
      before !== null &&
      differingKeys(before.plan.state, plan.state).every((key) => this.#ignoredKeys.includes(key));
    if (isRefresh && !changed.size && answers.size === before.answers.size) return true;

    this.#drawn = { plan, answers };
    if (!isRefresh) hideTooltip();
    const wasCovered = !this.#cover.hidden;
    const failed = plan.needs.find(
      ({ name, query }) => !query.isOptional && answers.get(name)?.error !== undefined,
    );
    this.#setCover(failed && answers.get(failed.name)?.error);
    if (failed) return true;
    if (wasCovered) this.#draw(plan, answers, new Set(answers.keys()), false);
    else this.#draw(plan, answers, changed, isRefresh);
    return true;
  }

  /** @param {string | undefined} message */
  #setCover(message) {
    this.#cover.hidden = message === undefined;
    this.body.classList.toggle("covered", message !== undefined);
    fill(this.#cover, message !== undefined && failureState(this.#page, this.view, message));
    if (message !== undefined) fill(this.#notes);
  }

  /**
   * @param {Plan} plan
   * @param {Map<string, Answer>} answers
   * @param {Set<string>} changed
   * @param {boolean} isRefresh
   */
  #draw({ state, status }, answers, changed, isRefresh) {
    /** @type {Record<string, any>} */
    const results = {};
    /** @type {Record<string, string>} */
    const errors = {};
    for (const [name, answer] of answers) {
      results[name] = answer.result ?? answer.text ?? null;
      if (answer.error !== undefined) errors[name] = answer.error;
    }
    fill(this.#notes, !this.view.showsWarnings && noteList(Object.values(results)[0]?.warnings));
    try {
      this.pane.draw(results, { state, status, changed, isRefresh, errors });
    } catch (error) {
      // A fault of ours must not leave the figures of another state on show.
      this.#setCover(`the page could not draw this (${error})`);
      reportError(error);
    }
  }
}
