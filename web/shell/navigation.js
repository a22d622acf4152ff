// Holds the state, and keeps the URL and the history in step with it.

import { TOKEN } from "../api.js";
import { differingKeys, fromSearch, pick, toSearch, withChanges } from "../state.js";

/** @typedef {import("../state.js").State} State */
/** @typedef {import("../state.js").Changes} Changes */
/** @typedef {import("../view.js").View} View */

// Browsers refuse to rewrite the URL more than about three times a second, for long.
const REWRITE_DELAY_MS = 350;

function stateInUrl() {
  return withChanges(fromSearch(location.search), { token: null });
}

/** @param {State} state */
function urlOf(state) {
  return `?${toSearch(withChanges(withChanges({}, { token: TOKEN, view: state.view }), state))}`;
}

export class Navigation {
  /** @type {View[]} */ #views;
  /** @type {((state: State) => void)[]} */ #listeners = [];
  /** @type {Map<View, State>} */ #leftBehind = new Map();
  /** @type {string[]} The keys that the current run of adjustments has set. */ #adjusted = [];
  #rewriteTimer = 0;

  /**
   * @param {View[]} views Those that can be shown. The first is the default.
   * @param {State} defaults For a URL that is not yet one of the page's own.
   */
  constructor(views, defaults) {
    this.#views = views;
    const given = stateInUrl();
    this.state = this.#withKnownView(given.view ? given : { ...defaults, ...given });
    this.#rewrite();
    addEventListener("popstate", () => {
      this.#cancelRewrite();
      this.#adjusted = [];
      this.#set(this.#withKnownView(stateInUrl()));
    });
  }

  get view() {
    return this.#viewOf(this.state);
  }

  /** @param {(state: State) => void} listener */
  watch(listener) {
    this.#listeners.push(listener);
    listener(this.state);
  }

  /** @param {Changes} changes */
  href(changes) {
    return urlOf(this.#after(changes));
  }

  /** @param {Changes} changes */
  go(changes) {
    const next = this.#after(changes);
    if (!differingKeys(this.state, next).length) return;
    if (this.#rewriteTimer) this.#rewrite();
    this.#adjusted = [];
    history.pushState(null, "", urlOf(next));
    this.#set(next);
  }

  /** @param {Changes} changes */
  adjust(changes) {
    const next = this.#after(changes);
    if (!differingKeys(this.state, next).length) return;
    const keys = Object.keys(changes);
    if (keys.some((key) => this.#adjusted.includes(key))) {
      this.#rewriteTimer ||= setTimeout(() => this.#rewrite(), REWRITE_DELAY_MS);
      document.body.dataset.url = "behind";
      this.#set(next);
    } else {
      this.go(changes);
    }
    this.#adjusted = keys;
  }

  #cancelRewrite() {
    clearTimeout(this.#rewriteTimer);
    this.#rewriteTimer = 0;
    delete document.body.dataset.url;
  }

  #rewrite() {
    this.#cancelRewrite();
    history.replaceState(null, "", urlOf(this.state));
  }

  /** @param {State} state */
  #viewOf(state) {
    return this.#views.find((view) => view.name === state.view) ?? this.#views[0];
  }

  /** @param {State} state */
  #withKnownView(state) {
    return withChanges(state, { view: this.#viewOf(state).name });
  }

  /**
   * A view's own keys leave the state with it, and come back with it.
   * @param {Changes} changes
   */
  #after(changes) {
    const target = this.#viewOf(withChanges(this.state, changes));
    if (target === this.view) return this.#withKnownView(withChanges(this.state, changes));
    const dropped = Object.fromEntries((this.view.keys ?? []).map((key) => [key, null]));
    const own = { ...dropped, ...this.#leftBehind.get(target), ...changes };
    return this.#withKnownView(withChanges(this.state, own));
  }

  /** @param {State} state */
  #set(state) {
    this.#leftBehind.set(this.view, pick(this.state, this.view.keys ?? []));
    this.state = state;
    for (const listener of this.#listeners) listener(state);
  }
}
