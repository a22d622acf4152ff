import { selectionOptions } from "../state.js";

/** @type {import("../view.js").View} */
export const view = {
  name: "gc",
  title: "GC",
  needsTrace: true,
  mount(body) {
    return {
      queries: (state) => ({ main: { verb: "gc", options: selectionOptions(state) } }),
      draw({ main }) {
        body.textContent = Object.keys(main).join(" ");
      },
    };
  },
};
