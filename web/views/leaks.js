import { selectionOptions } from "../state.js";

/** @type {import("../view.js").View} */
export const view = {
  name: "leaks",
  title: "Leaks",
  needsTrace: true,
  mount(body) {
    return {
      queries: (state) => ({ main: { verb: "leaks", options: selectionOptions(state) } }),
      draw({ main }) {
        body.textContent = Object.keys(main).join(" ");
      },
    };
  },
};
