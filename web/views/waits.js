import { selectionOptions } from "../state.js";

/** @type {import("../view.js").View} */
export const view = {
  name: "waits",
  title: "Waits",
  needsTrace: true,
  mount(body) {
    return {
      queries: (state) => ({ main: { verb: "waits", options: selectionOptions(state) } }),
      draw({ main }) {
        body.textContent = Object.keys(main).join(" ");
      },
    };
  },
};
