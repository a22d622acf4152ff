// Follows a recording that is still being made.

import { fetchStatus, RequestError } from "../api.js";
import { el, fill } from "../dom.js";
import { formatTime } from "../format.js";
import { rangeOf, timeOption } from "../state.js";

/** @typedef {import("../api.js").Status} Status */

const INTERVAL_MS = 1000;

export class Follower {
  #client;
  #wasLive;
  #isPaused = false;
  #isPolling = false;
  #isLost = false;
  #timer = 0;
  #label = el("span", { role: "status" });
  #length = el("span", { class: "muted" });
  #button = el("button", { onclick: () => this.togglePause() });
  element = el("div", { class: "live" }, this.#label, this.#length, this.#button);

  /**
   * @param {Status} status
   * @param {object} client
   * @param {() => Promise<void>} client.onChange Settled when the page has caught up.
   * @param {(error: RequestError | null) => void} client.onOutcome
   */
  constructor(status, client) {
    this.status = status;
    this.#client = client;
    this.#wasLive = status.is_live;
    document.addEventListener("visibilitychange", () => this.#pollAfter(0));
    this.#pollAfter(INTERVAL_MS);
    this.#draw();
  }

  togglePause() {
    if (!this.status.is_live) return;
    this.#isPaused = !this.#isPaused;
    this.#draw();
    this.#pollAfter(0);
    this.#client.onChange();
  }

  /**
   * While paused, a range with no end stops where the recording then stood, so that all views
   * agree however long it goes on.
   * @param {import("../state.js").State} state
   */
  hold(state) {
    if (!this.#isPaused || state.to) return state;
    const { watermark_ns, end_ns } = this.status;
    const fromNs = rangeOf(state).fromNs ?? 0;
    const toNs = fromNs < watermark_ns ? watermark_ns : Math.max(fromNs + 1, end_ns);
    return { ...state, to: timeOption(toNs) };
  }

  /** @param {number} delayMs */
  #pollAfter(delayMs) {
    clearTimeout(this.#timer);
    if (this.status.is_live && !this.#isPaused && !this.#isPolling && !document.hidden)
      this.#timer = setTimeout(() => this.#poll(), delayMs);
  }

  async #poll() {
    const startMs = performance.now();
    this.#isPolling = true;
    try {
      const status = await fetchStatus();
      const isNews = this.#isLost || JSON.stringify(status) !== JSON.stringify(this.status);
      this.#isLost = false;
      if (isNews && !this.#isPaused) {
        this.status = status;
        await this.#client.onChange();
      }
    } catch (error) {
      if (!(error instanceof RequestError)) throw error;
      this.#isLost = true;
      this.#client.onOutcome(error);
    }
    this.#isPolling = false;
    this.#draw();
    // However slow the views are to compute, the server is left idle half of the time.
    const spentMs = performance.now() - startMs;
    this.#pollAfter(Math.max(INTERVAL_MS - spentMs, spentMs));
  }

  #phase() {
    if (!this.status.is_live) return this.#wasLive ? "Ended" : "";
    if (this.#isLost) return "Disconnected";
    return this.#isPaused ? "Paused" : "Live";
  }

  #draw() {
    const { has_trace, is_live, start_ns, end_ns } = this.status;
    const phase = this.#phase();
    if (this.element.dataset.phase !== phase)
      fill(this.#label, phase === "Ended" ? "The recording has ended" : phase);
    this.element.dataset.phase = phase;
    this.#label.hidden = !phase;
    fill(this.#length, has_trace && formatTime(end_ns - start_ns));
    this.#button.hidden = !is_live || this.#isLost;
    this.#button.textContent = this.#isPaused ? "Resume" : "Pause";
  }
}
