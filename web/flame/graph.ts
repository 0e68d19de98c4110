/** The graph as a control: scrolling, the pointer and the arrow keys, around one canvas. */
import { element, fill } from "../dom";
import { boxAt, place, ROW_HEIGHT } from "./layout";
import { Painter, type Scene } from "./paint";
import { type Box, pathTo } from "./tree";

export type Content = Pick<Scene, "tree" | "zoom" | "colourOf" | "figureOf" | "emphasis">;

export interface GraphListener {
  onZoom(box: Box): void;
  describe(box: Box): HTMLElement[];
}

const TOOLTIP_GAP = 14;

export class Graph {
  private readonly canvas = element("canvas");
  /** As tall as the graph. The canvas is only as tall as the window, and sticks to it. */
  private readonly extent = element("div", { class: "extent" }, this.canvas);
  readonly scroller = element(
    "div",
    {
      class: "graph",
      tabindex: "0",
      role: "application",
      "aria-label": "Flame graph. Arrow keys move between frames, Enter zooms in, Escape out.",
    },
    this.extent,
  );
  readonly tooltip = element("div", { class: "tooltip", role: "status", hidden: "" });
  private readonly painter = new Painter(this.canvas);
  private pointer: { x: number; y: number } | null = null;
  /** The box that the keyboard is on. */
  private cursor: Box | undefined;
  private described: Box | undefined;
  private isScheduled = false;

  constructor(
    private content: Content,
    private readonly listener: GraphListener,
  ) {
    const { canvas, scroller } = this;
    const track = (event: MouseEvent) => {
      this.pointer = { x: event.offsetX, y: event.offsetY };
      this.cursor = undefined;
      this.schedule();
    };
    canvas.addEventListener("mousemove", track);
    canvas.addEventListener("mouseleave", () => {
      this.pointer = null;
      this.schedule();
    });
    canvas.addEventListener("click", (event) => {
      track(event);
      if (this.current) listener.onZoom(this.current);
    });
    scroller.addEventListener("scroll", () => this.schedule());
    scroller.addEventListener("keydown", (event) => this.onKey(event));
    scroller.addEventListener("blur", () => this.select(undefined));
    new ResizeObserver(() => this.draw()).observe(scroller);
  }

  /** The box under the pointer or the keyboard. */
  get current(): Box | undefined {
    return this.pointer ? boxAt(this.scene(), this.pointer.x, this.pointer.y) : this.cursor;
  }

  show(content: Content): void {
    const { zoom } = content;
    const moved = zoom !== this.content.zoom || !this.extent.style.height;
    if (content.tree !== this.content.tree || !this.isInZoom(this.cursor, zoom))
      this.cursor = undefined;
    this.content = content;
    this.described = undefined;
    // Never less than reaches the window's foot, or the clicked box would slide away.
    const foot = moved ? this.scroller.scrollTop + this.scroller.clientHeight : 0;
    const keepsPlace = zoom.parent !== null && this.scroller.scrollTop > 0;
    const height = Math.max((zoom.reach + 2) * ROW_HEIGHT, keepsPlace ? foot : 0);
    if (moved) {
      this.extent.style.height = `${height}px`;
      this.reveal(zoom, 2 * ROW_HEIGHT);
    }
    this.schedule();
  }

  select(box: Box | undefined): void {
    this.cursor = box;
    if (box) {
      this.pointer = null;
      this.reveal(box, box.depth * ROW_HEIGHT < this.scroller.scrollTop ? 0 : undefined);
    }
    this.schedule();
  }

  private isInZoom(box: Box | undefined, zoom: Box): boolean {
    if (!box?.parent || !zoom.parent) return true;
    return pathTo(box).includes(zoom) || pathTo(zoom).includes(box);
  }

  /** Scrolls, if the box is out of sight, to put it that far from the top, or else at the foot. */
  private reveal(box: Box, fromTop = this.scroller.clientHeight - 2 * ROW_HEIGHT): void {
    const y = box.depth * ROW_HEIGHT - this.scroller.scrollTop;
    if (y < 0 || y + ROW_HEIGHT > this.scroller.clientHeight)
      this.scroller.scrollTop = box.depth * ROW_HEIGHT - fromTop;
  }

  private onKey(event: KeyboardEvent): void {
    const { tree, zoom } = this.content;
    const from = this.current;
    const beside = (box: Box, step: number) => {
      const siblings = box.parent && box.depth > zoom.depth ? tree.childrenOf(box.parent) : [box];
      return siblings[siblings.indexOf(box) + step];
    };
    const moves: Record<string, (box: Box) => Box | null | undefined> = {
      ArrowUp: (box) => box.parent,
      ArrowDown: (box) => pathTo(zoom)[box.depth] ?? tree.childrenOf(box)[0],
      ArrowLeft: (box) => beside(box, -1),
      ArrowRight: (box) => beside(box, 1),
    };
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.key === "Enter" && from) this.listener.onZoom(from);
    else if (event.key in moves) this.select(from ? (moves[event.key](from) ?? from) : zoom);
    else return;
    event.preventDefault();
  }

  private scene(): Scene {
    const { scrollTop: top, clientHeight: height } = this.scroller;
    return { ...this.content, top, height, width: this.extent.clientWidth, outlined: [] };
  }

  private schedule(): void {
    if (this.isScheduled) return;
    this.isScheduled = true;
    requestAnimationFrame(() => {
      this.isScheduled = false;
      this.draw();
    });
  }

  private draw(): void {
    const scene = this.scene();
    const box = this.current;
    this.painter.paint({ ...scene, outlined: box ? [box] : [] });
    this.canvas.style.cursor = box && this.pointer ? "pointer" : "";
    this.tooltip.hidden = !box;
    if (box && box !== this.described) fill(this.tooltip, ...this.listener.describe(box));
    this.described = box;
    if (box)
      this.moveTooltip(this.pointer?.x ?? place(scene, box).x, box.depth * ROW_HEIGHT - scene.top);
  }

  /** Under the box's row, or over it when there is no room, and never outside the window. */
  private moveTooltip(x: number, rowTop: number): void {
    const { offsetWidth: width, offsetHeight: height, style } = this.tooltip;
    const origin = this.canvas.getBoundingClientRect();
    const below = origin.top + rowTop + ROW_HEIGHT + TOOLTIP_GAP;
    const top = below + height < innerHeight ? below : origin.top + rowTop - TOOLTIP_GAP - height;
    const left = Math.min(origin.left + x + TOOLTIP_GAP, innerWidth - width - TOOLTIP_GAP);
    style.transform = `translate(${Math.round(Math.max(left, 0))}px, ${Math.round(Math.max(top, 0))}px)`;
  }
}
