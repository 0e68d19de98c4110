/** Where boxes are. The root is in row 0, at the top, and the zoomed box fills the width. */
import { type Box, pathTo, type Tree } from "./tree";

export const ROW_HEIGHT = 20;
/** Anything narrower is not drawn as a box, and what it calls is never unfolded. */
const MIN_WIDTH = 1.5;

export interface Viewport {
  tree: Tree;
  zoom: Box;
  width: number;
  /** Pixels from the top of row 0. */
  top: number;
  height: number;
}

export interface Placed {
  box: Box;
  x: number;
  width: number;
}

/** A run of boxes too narrow to tell apart, with all that they call. */
export interface Sliver {
  boxes: Box[];
  x: number;
  width: number;
  reach: number;
}

export function place({ zoom, width }: Viewport, box: Box): Placed {
  if (box.depth <= zoom.depth) return { box, x: 0, width };
  const scale = width / zoom.weight;
  return { box, x: (box.offset - zoom.offset) * scale, width: box.weight * scale };
}

export function layOut(view: Viewport): { boxes: Placed[]; slivers: Sliver[] } {
  const { tree, zoom } = view;
  const firstRow = Math.floor(view.top / ROW_HEIGHT);
  const lastRow = Math.floor((view.top + view.height) / ROW_HEIGHT);
  const boxes = [tree.root, ...pathTo(zoom)]
    .slice(firstRow, lastRow + 1)
    .map((box) => place(view, box));
  const slivers: Sliver[] = [];

  const open = [zoom];
  for (let parent = open.pop(); parent; parent = open.pop()) {
    if (parent.depth >= lastRow) continue;
    let sliver: Sliver | null = null;
    for (const box of tree.childrenOf(parent)) {
      if (box.reach < firstRow) continue;
      const placed = place(view, box);
      if (placed.width >= MIN_WIDTH) {
        if (box.depth >= firstRow) boxes.push(placed);
        open.push(box);
        continue;
      }
      if (!sliver || placed.x - sliver.x >= MIN_WIDTH) {
        sliver = { boxes: [], x: placed.x, width: 0, reach: 0 };
        slivers.push(sliver);
      }
      sliver.boxes.push(box);
      sliver.width = placed.x + placed.width - sliver.x;
      sliver.reach = Math.max(sliver.reach, box.reach);
    }
  }
  return { boxes, slivers };
}

/** The box under a point of the viewport, however narrow. */
export function boxAt(view: Viewport, x: number, y: number): Box | undefined {
  const { tree, zoom } = view;
  const row = Math.floor((view.top + y) / ROW_HEIGHT);
  if (x < 0 || x >= view.width || row > zoom.reach) return undefined;
  if (row <= zoom.depth) return [tree.root, ...pathTo(zoom)][row];
  const offset = zoom.offset + (x / view.width) * zoom.weight;
  let box: Box | undefined = zoom;
  while (box && box.depth < row)
    box = tree.childrenOf(box).find((child) => offset < child.offset + child.weight);
  return box;
}
