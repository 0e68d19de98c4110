/** What the boxes mean. One profile and a diff of two share everything on the page but this. */
import { element } from "../dom";
import { splitPackage } from "./paint";
import type { Look } from "./profile";
import type { Search } from "./search";
import type { State } from "./state";
import type { Box, Tree } from "./tree";

export interface Reading {
  legendTitle: string;
  legend: (Look & { figure?: string })[];
  /** Each sample's width. */
  weights(state: State): Float64Array;
  /** The id of the box's entry in the legend. */
  classOf(tree: Tree, box: Box): string;
  colourOf(tree: Tree, box: Box): { fill: string; ink: string };
  figureOf(tree: Tree, box: Box): string;
  describe(tree: Tree, box: Box, zoom: Box): HTMLElement[];
  /** How much of the box lies under a match. */
  matched(tree: Tree, search: Search, box: Box): string;
}

const MAX_TOOLTIP_NAME = 600;

export function nameOf(tree: Tree, box: Box): HTMLElement {
  const label = tree.labelOf(box);
  const shown = label.length > MAX_TOOLTIP_NAME ? `${label.slice(0, MAX_TOOLTIP_NAME)}…` : label;
  const [prefix, name] = splitPackage(shown);
  return element("div", { class: "name" }, element("span", { class: "dim" }, prefix), name);
}

/** Rows of a heading and figures. */
export function figures(rows: string[][]): HTMLElement {
  const rowOf = ([heading, ...cells]: string[]) =>
    element("tr", {}, element("th", {}, heading), ...cells.map((cell) => element("td", {}, cell)));
  return element("table", {}, ...rows.map(rowOf));
}

export function swatch(colour: string): HTMLElement {
  const made = element("span", { class: "swatch" });
  made.style.background = `var(--${colour})`;
  return made;
}
