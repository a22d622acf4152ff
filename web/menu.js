// The page's one pop-up menu.

import { el, placeNear } from "./dom.js";
import { hideTooltip } from "./tooltip.js";

/** @typedef {{label: string, run: () => void} | null} MenuItem Null draws a line. */
/** @typedef {Element | {clientX: number, clientY: number}} Anchor */

/**
 * @param {HTMLElement} menu
 * @param {KeyboardEvent} event
 */
function moveFocus(menu, event) {
  const buttons = [...menu.querySelectorAll("button")];
  const at = buttons.findIndex((button) => button === document.activeElement);
  const target = { ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: -1 }[event.key];
  if (target === undefined) return;
  event.preventDefault();
  buttons.at(target % buttons.length)?.focus();
}

/**
 * @param {Anchor} anchor An element, or a pointer event.
 * @param {string} title
 * @param {MenuItem[]} items
 */
export function showMenu(anchor, title, items) {
  const menu = el("dialog", { class: "menu", role: "menu", "aria-label": title });
  const close = () => {
    menu.close(); // which gives the focus back
    menu.remove();
  };
  menu.append(el("div", { class: "menu-title" }, title));
  for (const item of items) {
    const onclick = () => {
      close();
      item?.run();
    };
    menu.append(item ? el("button", { role: "menuitem", onclick }, item.label) : el("hr"));
  }
  menu.addEventListener("keydown", (event) => moveFocus(menu, event));
  menu.addEventListener("pointerdown", (event) => event.target === menu && close());
  menu.addEventListener("contextmenu", (event) => event.preventDefault());
  menu.addEventListener("close", () => menu.remove());

  hideTooltip();
  document.body.append(menu);
  menu.showModal();
  if (anchor instanceof Element) {
    const box = anchor.getBoundingClientRect();
    placeNear(menu, box.left, box.bottom, 2);
  } else {
    placeNear(menu, anchor.clientX, anchor.clientY, 2);
  }
}
