import { selectionOptions } from "../state.js";

/** @type {import("../view.js").View} */
export const view = {
  name: "zones",
  title: "Zones",
  needsTrace: true,
  mount(body) {
    return {
      queries: (state) => ({ main: { verb: "zones", options: selectionOptions(state) } }),
      draw({ main }) {
        body.textContent = Object.keys(main).join(" ");
      },
    };
  },
};
