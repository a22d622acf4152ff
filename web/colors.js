// The colours of theme.css, resolved, so that they serve a canvas as well as an element. Ask again
// at each repaint: they change with the theme.

/** @type {Map<string, string>} */
const resolved = new Map();

/**
 * @param {string} name A variable of theme.css without its dashes, such as "text" or "font-mono".
 * @returns {string} Empty if there is none.
 */
export function themeValue(name) {
  const root = document.documentElement;
  const key = `${root.dataset.theme} ${name}`;
  const value = resolved.get(key) ?? getComputedStyle(root).getPropertyValue(`--${name}`).trim();
  resolved.set(key, value);
  return value;
}

export function isDark() {
  return document.documentElement.dataset.theme === "dark";
}

/** @param {string} cause As in JSON, such as "run_queue". */
export function waitColor(cause) {
  return themeValue(`wait-${cause}`) || themeValue("wait-other");
}

/** @param {string} category As in JSON, such as "heap_live". */
export function ledgerColor(category) {
  return themeValue(`ledger-${category}`) || themeValue("ledger-other");
}

/** @param {string} level A message's, such as "warning". */
export function levelColor(level) {
  return themeValue(`level-${level}`) || themeValue("muted");
}

/**
 * A fill that is always the same for a name, and on which the theme's text can be read.
 * @param {string} name
 */
export function nameColor(name) {
  let hash = 0;
  for (let i = 0; i < name.length; i++) hash = Math.imul(hash ^ name.charCodeAt(i), 0x9e3779b1);
  return `hsl(${(hash >>> 8) % 360} ${isDark() ? "36% 34%" : "58% 79%"})`;
}
