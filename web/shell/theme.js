// Light or dark: as the system is, unless the user has chosen the other.

import { preferences } from "./preferences.js";

const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
const systemTheme = () => (systemIsDark.matches ? "dark" : "light");

/** Gets a "change" event after each change of theme. */
export const themeEvents = new EventTarget();

function apply() {
  document.documentElement.dataset.theme = preferences.get("theme") ?? systemTheme();
  themeEvents.dispatchEvent(new Event("change"));
}

export function toggleTheme() {
  const theme = document.documentElement.dataset.theme === "dark" ? "light" : "dark";
  preferences.set("theme", theme === systemTheme() ? null : theme);
  apply();
}

systemIsDark.addEventListener("change", apply);
apply();
