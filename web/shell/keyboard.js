// Keys that work anywhere in the page, and the help that lists them.

import { el } from "../dom.js";

/**
 * @typedef {object} Shortcut
 * @property {string} keys Each character is one.
 * @property {string} [label] For the help, if not the keys themselves.
 * @property {string} meaning
 * @property {(key: string) => void} run
 */

/** @typedef {[key: string, meaning: string][]} KeyList */

/** @type {KeyList} */
const TABLE_KEYS = [
  ["↑ ↓ j k", "choose a row"],
  ["Enter", "open it"],
  ["m", "actions on its function"],
];

/** @param {EventTarget | null} target */
function takesText(target) {
  if (target instanceof HTMLInputElement) return target.type !== "checkbox";
  return target instanceof HTMLSelectElement || target instanceof HTMLTextAreaElement;
}

/**
 * @param {Shortcut[]} shortcuts
 * @param {() => import("./slot.js").Slot[]} slots Which are offered a key first, in this order.
 * @param {() => void} leaveField
 */
export function listenToKeys(shortcuts, slots, leaveField) {
  document.addEventListener("keydown", (event) => {
    const hasModifier = event.ctrlKey || event.metaKey || event.altKey;
    if (event.defaultPrevented || document.querySelector("dialog[open]")) return;
    if (hasModifier && !event.getModifierState("AltGraph")) return;
    if (takesText(event.target)) {
      if (event.key !== "Escape") return;
      leaveField();
    } else if (!slots().some((slot) => slot.pane.onKey?.(event))) {
      const shortcut = shortcuts.find(({ keys }) => [...keys].includes(event.key));
      if (!shortcut) return;
      shortcut.run(event.key);
    }
    event.preventDefault();
  });
}

/**
 * @param {string} title
 * @param {KeyList} keys
 */
function helpSection(title, keys) {
  const rows = keys.flatMap(([key, meaning]) => [
    el("dt", {}, el("kbd", {}, key)),
    el("dd", {}, meaning),
  ]);
  return el("section", {}, el("h3", {}, title), el("dl", { class: "facts" }, rows));
}

/**
 * @param {Shortcut[]} shortcuts
 * @param {import("../view.js").View[]} views Those on show.
 */
export function showHelp(shortcuts, views) {
  const dialog = el("dialog", { class: "help", "aria-label": "Keys" });
  /** @type {KeyList} */
  const general = shortcuts.map(({ keys, label, meaning }) => [label ?? keys, meaning]);
  const sections = [
    helpSection("Anywhere", [...general, ["Esc", "leave a field, or close this"]]),
    ...views.map((view) => view.shortcuts && helpSection(view.title, view.shortcuts)),
    helpSection("Tables", TABLE_KEYS),
  ];
  dialog.append(el("div", {}, sections));
  dialog.addEventListener("click", (event) => event.target === dialog && dialog.close());
  dialog.addEventListener("keydown", (event) => {
    if (event.key !== "?") return;
    event.preventDefault();
    dialog.close();
  });
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
}
