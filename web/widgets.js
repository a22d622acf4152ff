// Small pieces that views are made of.

import { el } from "./dom.js";

/** @typedef {import("./view.js").Page} Page */
/** @typedef {import("./dom.js").Child} Child */
/** @typedef {import("./dom.js").Children} Children */

/**
 * Text in which `backquotes` mark code, as in the server's messages.
 * @param {string} text
 * @returns {Child[]}
 */
export function prose(text) {
  return text.split(/`([^`]+)`/).map((part, i) => (i % 2 ? el("code", {}, part) : part));
}

/**
 * Warnings about the data. Nothing, if there are none.
 * @param {string[] | null | undefined} notes
 */
export function noteList(notes) {
  if (!notes?.length) return null;
  const items = notes.map((note) => el("li", {}, prose(note)));
  return el("ul", { class: "notes" }, items);
}

/**
 * Stands in for a view that has nothing to show.
 * @param {string} title
 * @param {Children} advice What would give it something.
 */
export function emptyState(title, ...advice) {
  const parts = advice.flat().flatMap((part) => (typeof part === "string" ? prose(part) : part));
  return el("div", { class: "empty" }, el("h2", {}, title), el("p", {}, parts));
}

/** @param {([label: string, value: Child | Child[]] | null | false)[]} pairs */
export function facts(pairs) {
  const rows = pairs.flatMap((pair) =>
    pair ? [el("dt", {}, pair[0]), el("dd", {}, pair[1])] : [],
  );
  return el("dl", { class: "facts" }, rows);
}

/** @param {string} color */
export function swatch(color) {
  return el("span", { class: "swatch", style: { background: color } });
}

/**
 * @param {number} fraction From 0 to 1.
 * @param {string} [color]
 */
export function bar(fraction, color = "var(--accent)") {
  const width = `${100 * Math.min(1, Math.abs(fraction) || 0)}%`;
  return el("span", { class: "bar" }, el("span", { style: { width, background: color } }));
}

/**
 * A link to another state, which can also be opened in a new tab.
 * @param {Page} page
 * @param {import("./state.js").Changes} changes
 * @param {Children} content
 */
export function link(page, changes, ...content) {
  const anchor = el("a", { href: page.href(changes) }, ...content);
  for (const type of ["pointerenter", "focus"])
    anchor.addEventListener(type, () => (anchor.href = page.href(changes)));
  anchor.addEventListener("click", (event) => {
    event.stopPropagation();
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    page.go(changes);
  });
  return anchor;
}

// Each of these controls shows and sets one key of the state. Make them once, when mounting.

/**
 * The `/` key goes to the first of these in a toolbar.
 * @param {Page} page
 * @param {string} key
 * @param {string} label
 */
export function searchBox(page, key, label) {
  const input = el("input", {
    type: "search",
    name: key,
    placeholder: label,
    "aria-label": label,
    autocomplete: "off",
    spellcheck: "false",
    oninput: () => page.adjust({ [key]: input.value }),
  });
  page.watch((state) => {
    if (input.value !== (state[key] ?? "")) input.value = state[key] ?? "";
  });
  return input;
}

/**
 * @param {Page} page
 * @param {string} key
 * @param {string} label
 * @param {[value: string, text: string][]} choices The first is the default, and is not in the URL.
 */
export function choice(page, key, label, choices) {
  const usual = choices[0][0];
  const onchange = () => page.go({ [key]: select.value === usual ? null : select.value });
  const options = choices.map(([value, text]) => el("option", { value }, text));
  const select = el("select", { name: key, onchange }, options);
  page.watch((state) => (select.value = state[key] ?? usual));
  return el("label", {}, label, select);
}

/**
 * The key is "true", or absent.
 * @param {Page} page
 * @param {string} key
 * @param {string} label
 */
export function toggle(page, key, label) {
  const onchange = () => page.go({ [key]: input.checked });
  const input = el("input", { type: "checkbox", name: key, onchange });
  page.watch((state) => (input.checked = state[key] === "true"));
  return el("label", {}, input, label);
}
