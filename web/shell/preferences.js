// What belongs to the user and not in a link: the theme, and the timeline's size.

/** @type {Map<string, string | null>} */
const chosen = new Map();

// A browser that blocks storage throws. A choice then lasts as long as the page.
export const preferences = {
  /** @param {string} name */
  get(name) {
    try {
      return chosen.has(name) ? chosen.get(name) : localStorage.getItem(`sonde.${name}`);
    } catch {
      return null;
    }
  },

  /**
   * @param {string} name
   * @param {string | null} value
   */
  set(name, value) {
    chosen.set(name, value);
    try {
      if (value === null) localStorage.removeItem(`sonde.${name}`);
      else localStorage.setItem(`sonde.${name}`, value);
    } catch {
      return;
    }
  },
};
