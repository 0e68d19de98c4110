/** Light and dark. The page follows the system until the reader chooses. */

export type Theme = "" | "light" | "dark";

export const systemIsDark = matchMedia("(prefers-color-scheme: dark)");

export function shownTheme(chosen: Theme): Theme {
  return chosen || (systemIsDark.matches ? "dark" : "light");
}

export function applyTheme(chosen: Theme): void {
  document.documentElement.dataset.theme = shownTheme(chosen);
}

/** Reads the style sheet's custom properties, for drawing on a canvas. */
export function themeReader(): (name: string) => string {
  const style = getComputedStyle(document.documentElement);
  return (name) => style.getPropertyValue(`--${name}`).trim();
}
