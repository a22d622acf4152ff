// The page's one tooltip.

import { el, fill, placeNear } from "./dom.js";

const GAP_PX = 14;
const tooltip = el("div", { class: "tooltip", role: "tooltip", hidden: true });
document.body.append(tooltip);

/**
 * @param {{clientX: number, clientY: number}} point Such as a pointer event.
 * @param {import("./dom.js").Children} content Such as a `strong` and then facts().
 */
export function showTooltip(point, ...content) {
  fill(tooltip, ...content);
  tooltip.hidden = false;
  placeNear(tooltip, point.clientX, point.clientY, GAP_PX);
}

export function hideTooltip() {
  tooltip.hidden = true;
}
