// The command that prints what the page shows.

import { el } from "../dom.js";
import { SWITCH_KEYS, withChanges } from "../state.js";

const COPIED_MS = 1200;

/** @param {string} word */
function quoted(word) {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/**
 * @param {import("../api.js").Query} query
 * @param {import("../api.js").Status} status
 * @param {boolean} takesBases
 */
function commandLine(query, status, takesBases) {
  const { pattern, ...options } = withChanges({}, { ...query.options, width: null });
  const flags = Object.entries(options).map(([key, value = ""]) => {
    const flag = key === "sample_index" ? `--${key}` : `--${key.replaceAll("_", "-")}`;
    return value === "true" && SWITCH_KEYS.includes(key) ? flag : `${flag}=${quoted(value)}`;
  });
  if (takesBases) {
    flags.push(...status.bases.map((name) => `--base=${quoted(name)}`));
    flags.push(...status.diff_bases.map((name) => `--diff-base=${quoted(name)}`));
  }
  const operands = [...(pattern ? [pattern] : []), ...status.sources];
  const guard = operands.some((operand) => operand.startsWith("-")) ? ["--"] : [];
  return ["sonde", query.verb, ...flags, ...guard, ...operands.map(quoted)].join(" ");
}

export class CommandBar {
  #text = el("code");
  #button = el("button", { class: "link", onclick: () => this.copy() }, "Copy");
  element = el("footer", { class: "command" }, this.#text, this.#button);

  /**
   * @param {import("../api.js").Query | null | undefined} query
   * @param {import("../api.js").Status} status
   * @param {boolean} takesBases
   */
  draw(query, status, takesBases) {
    const line = query ? commandLine(query, status, takesBases) : "";
    if (line !== this.#text.textContent) this.#text.textContent = this.#text.title = line;
    this.#button.hidden = !query;
  }

  /** navigator.clipboard is not there for a page that came over plain HTTP from another host. */
  copy() {
    getSelection()?.selectAllChildren(this.#text);
    if (!document.execCommand("copy")) return;
    getSelection()?.removeAllRanges();
    this.#button.textContent = "Copied";
    setTimeout(() => (this.#button.textContent = "Copy"), COPIED_MS);
  }
}
