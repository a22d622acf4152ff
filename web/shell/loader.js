// Brings the visible views up to date, with one request in flight at most. Whatever happens in the
// meantime, only the newest state is asked about next.

import { fetchBatch, queryText, RequestError } from "../api.js";

/** @typedef {import("./slot.js").Slot} Slot */
/** @typedef {{slot: Slot, plan: import("./slot.js").Plan}} Job */

/**
 * @typedef {object} Question
 * @property {string} text
 * @property {(result: any) => void} resolve
 * @property {(error: Error) => void} reject
 */

export class Loader {
  /** @type {Question[]} */ #questions = [];
  /** @type {(() => void)[]} */ #awaitingRest = [];
  #client;
  #epoch = 0;
  #isDue = false;
  #isInFlight = false;

  /**
   * @param {object} client
   * @param {() => Job[]} client.jobs What the visible views need now.
   * @param {(error: RequestError | null) => void} client.onOutcome After each request.
   */
  constructor(client) {
    this.#client = client;
  }

  /** All that is called for before the current event has been handled makes one update. */
  update() {
    if (this.#isDue) return;
    this.#isDue = true;
    document.body.dataset.state = "busy";
    queueMicrotask(() => this.#step());
  }

  /**
   * Asks everything again, because the recording has grown.
   * @returns {Promise<void>} Settled when there is nothing more to ask.
   */
  reload() {
    this.#epoch++;
    this.update();
    return new Promise((resolve) => this.#awaitingRest.push(resolve));
  }

  /** @param {import("../api.js").Query} query */
  ask(query) {
    this.update();
    const text = queryText(query);
    return new Promise((resolve, reject) => this.#questions.push({ text, resolve, reject }));
  }

  #step() {
    this.#isDue = false;
    const jobs = this.#client.jobs();
    for (const { slot, plan } of jobs) slot.element.ariaBusy = String(!slot.show(plan));
    if (this.#isInFlight || this.#isDue) return;

    const texts = new Set([
      ...jobs.flatMap(({ slot, plan }) => slot.missing(plan, this.#epoch)),
      ...this.#questions.map((question) => question.text),
    ]);
    if (texts.size) this.#request([...texts], jobs, this.#questions.splice(0));
    else this.#rest();
  }

  #rest() {
    document.body.dataset.state = "ready";
    for (const resolve of this.#awaitingRest.splice(0)) resolve();
  }

  /**
   * @param {string[]} texts
   * @param {Job[]} jobs
   * @param {Question[]} questions
   */
  async #request(texts, jobs, questions) {
    const epoch = this.#epoch;
    let results;
    this.#isInFlight = true;
    try {
      results = (await fetchBatch(texts)).results;
    } catch (error) {
      if (!(error instanceof RequestError)) throw error;
      for (const { reject } of [...questions, ...this.#questions.splice(0)]) reject(error);
      this.#client.onOutcome(error);
      this.#rest();
      return;
    } finally {
      this.#isInFlight = false;
    }
    this.#client.onOutcome(null);

    const answers = new Map(texts.map((text, i) => [text, results[i]]));
    for (const { slot, plan } of jobs) {
      slot.learn(plan, answers, epoch);
      if (slot.pane.acceptsStale) slot.show(plan);
    }
    for (const { text, resolve, reject } of questions) {
      const answer = answers.get(text);
      if (answer?.error !== undefined) reject(new Error(answer.error));
      else resolve(answer?.result ?? answer?.text);
    }
    this.update();
  }
}
