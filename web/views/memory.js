import { selectionOptions } from "../state.js";

/** @type {import("../view.js").View} */
export const view = {
  name: "memory",
  title: "Memory",
  needsTrace: true,
  mount(body) {
    return {
      queries: (state) => ({ main: { verb: "memory", options: selectionOptions(state) } }),
      draw({ main }) {
        body.textContent = Object.keys(main).join(" ");
      },
    };
  },
};
