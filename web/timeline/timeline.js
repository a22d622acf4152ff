import { selectionOptions } from "../state.js";

/** @type {import("../view.js").View} */
export const view = {
  name: "timeline",
  title: "Timeline",
  needsTrace: true,
  mount(body) {
    return {
      queries: (state) => ({ main: { verb: "info", options: selectionOptions(state) } }),
      draw({ main }) {
        body.textContent = Object.keys(main).join(" ");
      },
    };
  },
};
