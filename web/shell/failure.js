// What the page says when a query or a whole request has failed, and the ways out that it offers.

import { el } from "../dom.js";
import { SELECTION_KEYS, STACK_KEYS } from "../state.js";
import { emptyState } from "../widgets.js";

/** @param {string} message One of the server's, which are written to follow "sonde: ". */
function sentence(message) {
  const capitalized = message.replace(/^[a-z](?=[a-z]* )/, (letter) => letter.toUpperCase());
  return /[.?!]$/.test(message) ? capitalized : `${capitalized}.`;
}

/**
 * @param {import("../view.js").Page} page
 * @param {import("../view.js").View} view
 * @param {string} message
 */
export function failureState(page, view, message) {
  /** @type {(label: string, keys: string[]) => HTMLElement | false} */
  const clearing = (label, keys) => {
    const onclick = () => page.go(Object.fromEntries(keys.map((key) => [key, null])));
    return keys.some((key) => page.state[key]) && el("button", { onclick }, label);
  };
  const stackKeys = view.usesStacks ? STACK_KEYS : [];
  const filterKeys = stackKeys.filter((key) => key !== "sample_index");
  const measureKeys = stackKeys.filter((key) => key === "sample_index");
  const state = emptyState("Nothing to show", sentence(message));
  state.append(
    el("div", {}, [
      clearing("Clear the range and threads", SELECTION_KEYS),
      clearing("Clear the filters", filterKeys),
      clearing("Use the default measure", measureKeys),
    ]),
  );
  return state;
}

/**
 * @param {import("../api.js").RequestError} error
 * @param {boolean} wasLive
 * @returns {{title: string, advice: string}}
 */
export function explainRequestError(error, wasLive) {
  if (error.httpStatus === 401) {
    const advice = "Open the whole address that `sonde` printed, with its `?token=`.";
    return { title: "The token is missing or wrong.", advice };
  }
  if (error.httpStatus) return { title: "The request failed.", advice: sentence(error.message) };
  if (wasLive) {
    const advice = "If the recording has ended, `sonde web` shows its trace.";
    return { title: "The recorder no longer answers.", advice };
  }
  return { title: error.message, advice: "`sonde web` may have been stopped." };
}
