/** Ties the state to the controls and the graph: an action changes the state, and all follows. */
import { element } from "../dom";
import { applyTheme, systemIsDark } from "../theme";
import { type Actions, Controls, TOGGLES } from "./controls";
import { type Content, Graph } from "./graph";
import type { Header, Profile } from "./profile";
import type { Reading } from "./reading";
import { Search } from "./search";
import { boxAtZoom, formatState, initialState, parseState, type State, zoomOf } from "./state";
import { type Box, pathTo, Tree } from "./tree";

/** The part of the state that decides which boxes there are. */
function shapeOf({ reverse, threads, lines, width }: State): string {
  return [reverse, threads, lines, width].join();
}

export class Page implements Actions {
  private readonly initial: State;
  private state: State;
  private tree: Tree;
  private search: Search | null = null;
  private matches = { seen: [] as Box[], at: -1, rest: null as Iterator<Box, void> | null };
  private emphasised = "";
  private readonly controls: Controls;
  private readonly graph: Graph;

  constructor(
    private readonly profile: Profile,
    private readonly reading: Reading,
    siblings: Header[],
  ) {
    this.initial = initialState(profile.initial);
    this.state = parseState(location.hash, this.initial);
    this.tree = new Tree(profile, this.state, reading.weights(this.state));
    this.controls = new Controls(profile, reading, siblings, this);
    this.graph = new Graph(this.content(), {
      onZoom: (box) => this.change({ zoom: zoomOf(this.tree, box) }),
      describe: (box) => reading.describe(this.tree, box, boxAtZoom(this.tree, this.state.zoom)),
    });
  }

  mount(body: HTMLElement): void {
    const { header, footer, help } = this.controls;
    const empty = element("p", { class: "message" }, "There are no samples to show.");
    const main = this.profile.samples > 0 ? [this.graph.scroller, this.graph.tooltip] : [empty];
    body.prepend(header, element("main", {}, ...main), footer, help);
    addEventListener("popstate", () => this.show(parseState(location.hash, this.initial)));
    addEventListener("keydown", (event) => this.onKey(event));
    systemIsDark.addEventListener("change", () => this.show(this.state));
    this.show(this.state);
    this.graph.scroller.focus();
  }

  change(changes: Partial<State>): void {
    const state = { ...this.state, ...changes };
    if (shapeOf(state) !== shapeOf(this.state)) state.zoom = "";
    const hash = formatState(state, this.initial);
    if (hash === formatState(this.state, this.initial)) return;
    // Back undoes a zoom or a toggle, not each letter of a search.
    const isSmall = "search" in changes || "theme" in changes;
    this.show(state);
    try {
      history[isSmall ? "replaceState" : "pushState"](null, "", hash);
    } catch {
      // A sandboxed frame, as in a CI server's preview, has no history to write.
    }
  }

  open(profile: string): void {
    const { reverse, threads, theme } = this.state;
    location.hash = formatState(
      { ...this.initial, profile, reverse, threads, theme },
      this.initial,
    );
  }

  emphasise(id: string): void {
    this.emphasised = id;
    this.graph.show(this.content());
  }

  stepMatch(step: number): void {
    const { matches } = this;
    if (!this.search) return;
    matches.rest ??= this.search.outermost();
    if (matches.at + step >= matches.seen.length) {
      const next = matches.rest.next();
      if (!next.done) matches.seen.push(next.value);
    }
    if (matches.seen.length === 0) return;
    matches.at = Math.max(matches.at + step, 0) % matches.seen.length;
    const box = matches.seen[matches.at];
    // The nearest zoom in which it is wide enough to read.
    const zoom = [this.tree.root, ...pathTo(box)].find((at) => at.weight <= 25 * box.weight);
    this.change({ zoom: zoomOf(this.tree, zoom ?? box) });
    this.graph.select(box);
  }

  private show(state: State): void {
    const isNewTree = shapeOf(state) !== shapeOf(this.state);
    this.state = state;
    if (isNewTree) this.tree = new Tree(this.profile, state, this.reading.weights(state));
    if (isNewTree || state.search !== (this.search?.query ?? "")) {
      this.search = state.search ? new Search(this.tree, state.search) : null;
      this.matches = { seen: [], at: -1, rest: null };
    }
    const content = this.content();
    applyTheme(state.theme);
    this.controls.show(state, this.matched(content.zoom));
    this.graph.show(content);
  }

  private matched(zoom: Box): string[] | null {
    const { tree, search } = this;
    if (!search) return null;
    if (search.sum(tree.weights, tree.root) === 0) return [];
    const boxes = zoom === tree.root ? [zoom] : [tree.root, zoom];
    return boxes.map((box) => this.reading.matched(tree, search, box));
  }

  private content(): Content {
    const { tree, reading } = this;
    return {
      tree,
      zoom: boxAtZoom(tree, this.state.zoom),
      colourOf: (box) =>
        !this.emphasised && this.search?.matches(box)
          ? { fill: "accent", ink: "accent-ink" }
          : reading.colourOf(tree, box),
      figureOf: (box) => reading.figureOf(tree, box),
      emphasis: this.emphasis(),
    };
  }

  private emphasis(): Content["emphasis"] {
    const { tree, search, emphasised } = this;
    if (emphasised)
      return { has: (box) => this.reading.classOf(tree, box) === emphasised, hides: () => false };
    if (!search) return null;
    return {
      has: (box) => search.matches(box),
      hides: (box) => search.sum(tree.weights, box) > 0,
    };
  }

  private onKey(event: KeyboardEvent): void {
    const { searchField, help } = this.controls;
    const startSearch = () => {
      searchField.focus();
      searchField.select();
    };
    const clear = () => {
      this.change(this.state.search ? { search: "" } : { zoom: "" });
      this.graph.scroller.focus();
    };
    const plain: Record<string, () => void> = {
      "/": startSearch,
      "?": () => help.showModal(),
      Escape: clear,
      n: () => this.stepMatch(1),
      N: () => this.stepMatch(-1),
      c: () => this.copyName(),
    };
    for (const { name, key } of TOGGLES.filter(({ name }) => this.controls.offers[name]))
      plain[key] = () => this.change({ [name]: !this.state[name] });

    // The browser's own Find cannot see into a canvas.
    const withControl: Record<string, () => void> = { f: startSearch };
    const whileTyping: Record<string, () => void> = { Escape: clear };
    const keys =
      event.ctrlKey || event.metaKey
        ? withControl
        : event.target === searchField
          ? whileTyping
          : plain;
    if (help.open || event.altKey || !(event.key in keys)) return;
    event.preventDefault();
    keys[event.key]();
  }

  private copyName(): void {
    const box = this.graph.current;
    if (box) navigator.clipboard?.writeText(this.tree.labelOf(box)).catch(() => {});
  }
}
