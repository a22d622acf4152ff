// What `sonde summary` finds, with the way to the evidence for each finding.

import { fill } from "../dom.js";
import { functionName } from "../functions.js";
import { selectionOptions } from "../state.js";
import { findingsSection } from "./findings.js";

/** @type {import("../view.js").View} */
export const view = {
  name: "overview",
  title: "Overview",
  needsTrace: true,
  showsWarnings: true,
  mount(body, page) {
    /** @type {import("./findings.js").Host} */
    const host = {
      page,
      canShow: ({ sample_index }) =>
        !sample_index || page.status.sample_types.includes(String(sample_index)),
      nameOf: (name, changes) => functionName(page, name, changes),
    };
    return {
      queries: (state) => ({ summary: { verb: "summary", options: selectionOptions(state) } }),
      draw: ({ summary }) => fill(body, findingsSection(host, summary)),
    };
  },
};
