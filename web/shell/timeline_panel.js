// The frame around the timeline, which can be resized and folded away.

import { el } from "../dom.js";
import { preferences } from "./preferences.js";

const LEAST_HEIGHT_PX = 72;
const LEAST_REST_PX = 220;
const KEY_STEP_PX = 32;

export class TimelinePanel {
  #onToggle;
  content = el("div", { class: "timeline-panel" });
  button = el("button", { title: "Show or hide the timeline (t)" }, "Timeline");
  grip = el("div", {
    class: "grip",
    role: "separator",
    tabindex: 0,
    "aria-label": "Height of the timeline",
  });

  /** @param {() => void} onToggle */
  constructor(onToggle) {
    this.#onToggle = onToggle;
    this.#setOpen(preferences.get("timeline") !== "closed");
    const height = Number(preferences.get("timeline_height"));
    if (height) this.#resize(height);

    this.button.addEventListener("click", () => this.toggle());
    this.grip.addEventListener("dblclick", () => {
      this.content.style.height = "";
      preferences.set("timeline_height", null);
    });
    this.grip.addEventListener("pointerdown", (event) => {
      event.preventDefault();
      this.grip.setPointerCapture(event.pointerId);
    });
    this.grip.addEventListener("pointermove", (event) => {
      if (!this.grip.hasPointerCapture(event.pointerId)) return;
      const top = this.content.getBoundingClientRect().top;
      this.#resize(event.clientY - top - this.grip.offsetHeight / 2);
    });
    this.grip.addEventListener("keydown", (event) => {
      const step = { ArrowUp: -KEY_STEP_PX, ArrowDown: KEY_STEP_PX }[event.key];
      if (!step) return;
      event.preventDefault();
      this.#resize(this.content.offsetHeight + step);
    });
  }

  get isOpen() {
    return !this.content.hidden;
  }

  toggle() {
    this.#setOpen(!this.isOpen);
    preferences.set("timeline", this.isOpen ? null : "closed");
    this.#onToggle();
  }

  /** @param {boolean} isOpen */
  #setOpen(isOpen) {
    this.content.hidden = this.grip.hidden = !isOpen;
    this.button.ariaPressed = String(isOpen);
  }

  /** @param {number} wanted */
  #resize(wanted) {
    const most = innerHeight - LEAST_REST_PX;
    const height = String(Math.round(Math.max(LEAST_HEIGHT_PX, Math.min(most, wanted))));
    this.content.style.height = `${height}px`;
    this.grip.ariaValueNow = height;
    preferences.set("timeline_height", height);
  }
}
