import { selectionOptions } from "../state.js";

/** @type {import("../view.js").View} */
export const view = {
  name: "overview",
  title: "Overview",
  needsTrace: true,
  mount(body) {
    return {
      queries: (state) => ({ main: { verb: "summary", options: selectionOptions(state) } }),
      draw({ main }) {
        body.textContent = Object.keys(main).join(" ");
      },
    };
  },
};
