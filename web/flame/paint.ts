/** Draws a viewport on a canvas. It knows no event and no element but the canvas. */
import { themeReader } from "../theme";
import { layOut, type Placed, place, ROW_HEIGHT, type Sliver, type Viewport } from "./layout";
import type { Box } from "./tree";

export interface Scene extends Viewport {
  /** The names of the custom properties that hold a box's colour and its label's. */
  colourOf(box: Box): { fill: string; ink: string };
  /** Shown at the right of a box that has room. */
  figureOf(box: Box): string;
  /** When set: the boxes that stand out, and the narrow ones that hide some. The rest fade. */
  emphasis: { has(box: Box): boolean; hides(box: Box): boolean } | null;
  outlined: Box[];
}

const PADDING = 5;
const MIN_LABEL_WIDTH = 26;
const MIN_LETTERS = 3;
const FADED = 0.28;
const CALLERS_OF_ZOOM = 0.4;
/** No label needs more to fill a screen, and measuring a megabyte of text would stall the page. */
const MAX_LABEL_LENGTH = 1000;

/** Splits `java.util.` from `HashMap.get`. The first part is dimmed, and dropped when tight. */
export function splitPackage(label: string): [string, string] {
  const length = /^(?:[a-z_][a-z0-9_]*[./])+(?=[A-Z$])/.exec(label)?.[0].length ?? 0;
  return [label.slice(0, length), label.slice(length)];
}

export class Painter {
  private readonly context: CanvasRenderingContext2D;
  private readonly widths = new Map<string, number>();
  private colour: (name: string) => string = () => "";
  private ratio = 1;

  constructor(private readonly canvas: HTMLCanvasElement) {
    const context = canvas.getContext("2d", { alpha: false });
    if (!context) throw new Error("This browser cannot draw on a canvas.");
    this.context = context;
  }

  paint(scene: Scene): void {
    this.prepare(scene);
    const { boxes, slivers } = layOut(scene);
    for (const sliver of slivers) this.drawSliver(scene, sliver);
    for (const placed of boxes) this.drawBox(scene, placed);
    for (const box of scene.outlined) this.drawOutline(scene, place(scene, box));
  }

  private prepare({ width, height }: Scene): void {
    const { canvas, context } = this;
    this.ratio = devicePixelRatio;
    const [across, down] = [Math.round(width * this.ratio), Math.round(height * this.ratio)];
    if (canvas.width !== across || canvas.height !== down) {
      canvas.width = across;
      canvas.height = down;
    }
    canvas.style.width = `${across / this.ratio}px`;
    canvas.style.height = `${down / this.ratio}px`;

    const read = themeReader();
    const known: Record<string, string> = {};
    this.colour = (name) => (known[name] ??= read(name) || read("ink"));
    context.setTransform(this.ratio, 0, 0, this.ratio, 0, 0);
    context.font = `12px ${read("font")}`;
    context.textBaseline = "middle";
    this.setFill("page", 1);
    context.fillRect(0, 0, width + 1, height + 1);
  }

  private setFill(name: string, opacity: number): void {
    this.context.fillStyle = this.colour(name);
    this.context.globalAlpha = opacity;
  }

  /** Edges fall on the device's pixels, so that they are sharp. */
  private snap(position: number): number {
    return Math.round(position * this.ratio) / this.ratio;
  }

  private fillRows(scene: Scene, x: number, width: number, first: number, last: number): void {
    const left = this.snap(x);
    const gap = width >= 4 ? 1 : width >= 2 ? 1 / this.ratio : 0;
    const top = this.snap(Math.max(first * ROW_HEIGHT - scene.top, -1));
    const bottom = this.snap(Math.min((last + 1) * ROW_HEIGHT - scene.top - 1, scene.height));
    const across = Math.max(this.snap(x + width) - left - gap, 1 / this.ratio);
    this.context.fillRect(left, top, across, bottom - top);
  }

  private drawSliver(scene: Scene, { boxes, x, width, reach }: Sliver): void {
    const { emphasis } = scene;
    const hides = emphasis && boxes.some((box) => emphasis.hides(box));
    // One that is thinner than a pixel covers only part of it.
    const cover = Math.min(1, Math.max(width * this.ratio, 0.35));
    this.setFill(hides ? "accent" : "sliver", cover * (emphasis ? 0.45 : 1));
    this.fillRows(scene, x, Math.min(width, 1.5), boxes[0].depth, reach);
  }

  private drawBox(scene: Scene, { box, x, width }: Placed): void {
    const { fill, ink } = scene.colourOf(box);
    const above = box.depth < scene.zoom.depth ? CALLERS_OF_ZOOM : 1;
    const opacity = !scene.emphasis ? above : scene.emphasis.has(box) ? 1 : FADED;
    this.setFill(fill, opacity);
    this.fillRows(scene, x, width, box.depth, box.depth);
    if (width >= MIN_LABEL_WIDTH)
      this.drawLabel(scene, { box, x, width }, opacity < 1 ? "faded-ink" : ink);
  }

  private drawLabel(scene: Scene, { box, x, width }: Placed, ink: string): void {
    const y = this.snap((box.depth + 0.5) * ROW_HEIGHT - scene.top);
    const label = scene.tree.labelOf(box).slice(0, MAX_LABEL_LENGTH);
    const [prefix, name] = splitPackage(label);
    let left = this.snap(x) + PADDING;
    let spare = width - 2 * PADDING - this.measure(name);

    this.setFill(ink, 0.72);
    const figure = spare > 50 ? scene.figureOf(box) : "";
    if (figure && spare > this.measure(figure) + 2 * PADDING) {
      this.context.fillText(figure, x + width - PADDING - 1 - this.measure(figure), y);
      spare -= this.measure(figure) + 2 * PADDING;
    }
    if (prefix && spare >= this.measure(prefix)) {
      this.context.fillText(prefix, left, y);
      left += this.measure(prefix);
    }
    this.setFill(ink, 1);
    this.context.fillText(spare >= 0 ? name : this.shorten(name, width - 2 * PADDING), left, y);
  }

  /** When the class does not fit too, the method says more than the class's first letters. */
  private shorten(name: string, room: number): string {
    const method = /^[\w$]+(?:\.|::)([\w$]+(?::\d+)?)$/.exec(name)?.[1];
    if (!method) return this.cut(name, room);
    const forClass = room - this.measure(method);
    if (forClass < 48) return this.cut(method, room);
    return this.cut(name.slice(0, -method.length), forClass) + method;
  }

  private cut(text: string, room: number): string {
    if (this.measure(text) <= room) return text;
    let used = this.measure("…");
    let kept = "";
    for (const character of text) {
      used += this.measure(character);
      if (used > room) break;
      kept += character;
    }
    return kept.length >= MIN_LETTERS ? `${kept}…` : "";
  }

  private measure(text: string): number {
    let width = this.widths.get(text);
    if (width === undefined) {
      width = this.context.measureText(text).width;
      this.widths.set(text, width);
    }
    return width;
  }

  private drawOutline(scene: Scene, { box, x, width }: Placed): void {
    const top = this.snap(box.depth * ROW_HEIGHT - scene.top);
    this.context.globalAlpha = 1;
    this.context.strokeStyle = this.colour("text");
    this.context.lineWidth = 2;
    this.context.strokeRect(this.snap(x) + 1, top, Math.max(width - 3, 1), ROW_HEIGHT - 1);
  }
}
