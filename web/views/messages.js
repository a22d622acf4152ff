import { selectionOptions } from "../state.js";

/** @type {import("../view.js").View} */
export const view = {
  name: "messages",
  title: "Messages",
  needsTrace: true,
  mount(body) {
    return {
      queries: (state) => ({ main: { verb: "messages", options: selectionOptions(state) } }),
      draw({ main }) {
        body.textContent = Object.keys(main).join(" ");
      },
    };
  },
};
