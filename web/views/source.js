import { stackOptions } from "../state.js";

/** @type {import("../view.js").View} */
export const view = {
  name: "source",
  title: "Source",
  usesStacks: true,
  mount(body) {
    return {
      queries: (state) => ({ main: { verb: "top", options: stackOptions(state) } }),
      draw({ main }) {
        body.textContent = Object.keys(main).join(" ");
      },
    };
  },
};
