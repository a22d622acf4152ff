// The self-contained page's overview: a trace's findings or a profile's heading, and the totals.

import { el } from "../dom.js";
import { FlameTree } from "../flame/tree.js";
import { findingsSection } from "../views/findings.js";
import { facts, link, noteList } from "../widgets.js";

/**
 * @param {import("../view.js").Page} page
 * @param {import("./page.js").Report} report
 * @returns {import("./page.js").Tab}
 */
export function mountOverview(page, { heading, measures, main, summary }) {
  const totals = measures.map(({ key, flame }) => {
    const to = { sample_index: key, zoom: null, search: null };
    const total = new FlameTree(flame).amount(flame.total);
    const flameLink = link(page, { ...to, view: "flame" }, "flame graph");
    const topLink = link(page, { ...to, view: "top" }, "top");
    const cells = [el("span", { class: "total" }, total), flameLink, topLink];
    return /** @type {[string, Node[]]} */ ([key, cells]);
  });
  /** @type {import("../views/findings.js").Host} */
  const host = {
    page,
    canShow: ({ view, sample_index }) =>
      (view === "flame" || view === "top") && measures.some(({ key }) => key === sample_index),
    nameOf: (name) => el("code", {}, name),
  };
  const lines = heading.map((line) => el("div", {}, line));
  const body = el(
    "div",
    {},
    summary
      ? findingsSection(host, summary)
      : [noteList(measures[main].top.warnings), el("div", { class: "section" }, lines)],
    el("div", { class: "section measures" }, el("h2", {}, "Measures"), facts(totals)),
  );
  return { controls: [], body, draw() {} };
}
