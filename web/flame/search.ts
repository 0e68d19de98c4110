/** Which frames match what the reader typed, and how much of the profile lies under them. */
import type { Box, Tree } from "./tree";

/**
 * The text matches as itself and as a regular expression, because `Map$Entry` and `byte[]` are
 * names that people paste. Case matters only when it has a capital.
 */
function matcher(query: string): (label: string) => boolean {
  const anyCase = !/[A-Z]/.test(query.replace(/\\./g, ""));
  const contains = (label: string) => (anyCase ? label.toLowerCase() : label).includes(query);
  try {
    const pattern = new RegExp(query, anyCase ? "i" : "");
    return (label) => pattern.test(label) || contains(label);
  } catch {
    return contains;
  }
}

export class Search {
  /** For each sample, 1 when its stack has a match. It counts once however many it has. */
  private readonly found: Uint8Array;
  private readonly test: (label: string) => boolean;
  private readonly methodMatches: boolean[];

  constructor(
    private readonly tree: Tree,
    readonly query: string,
  ) {
    const { frames, methods, threads, nodeFrame, nodeParent, sampleNode, sampleThread } =
      tree.profile;
    const test = matcher(query);
    this.test = test;
    this.methodMatches = methods.map(test);
    const frameMatches = frames.method.map((method, frame) =>
      this.matchesFrame(method, tree.grouping.lines ? frames.line[frame] : 0),
    );
    const threadMatches = threads.map((thread) => tree.grouping.threads && test(thread));
    const under = new Uint8Array(nodeFrame.length);
    for (let node = 1; node < under.length; node++)
      under[node] = frameMatches[nodeFrame[node]] ? 1 : under[nodeParent[node]];
    this.found = new Uint8Array(sampleNode.length);
    for (let sample = 0; sample < sampleNode.length; sample++)
      this.found[sample] = threadMatches[sampleThread[sample]] ? 1 : under[sampleNode[sample]];
  }

  private matchesFrame(method: number, line: number): boolean {
    if (method < 0) return false;
    const withLine = line > 0 && this.test(`${this.tree.profile.methods[method]}:${line}`);
    return withLine || this.methodMatches[method];
  }

  matches(box: Box): boolean {
    if (box.thread >= 0) return this.test(this.tree.labelOf(box));
    return this.matchesFrame(box.method, box.line);
  }

  /** Adds up a value of the box's samples that have a match anywhere in their stack. */
  sum(values: Float64Array, box: Box): number {
    const { order } = this.tree;
    let sum = 0;
    for (let at = box.from; at < box.to; at++) if (this.found[order[at]]) sum += values[order[at]];
    return sum;
  }

  /** The matches that are inside no other, widest first. It unfolds only what leads to them. */
  *outermost(): Generator<Box, void> {
    const open = [{ box: this.tree.root, matched: 0 }];
    for (let next = open.pop(); next; next = open.pop()) {
      if (this.matches(next.box)) {
        yield next.box;
        continue;
      }
      const size = open.length;
      for (const box of this.tree.childrenOf(next.box)) {
        const matched = this.sum(this.tree.weights, box);
        if (matched > 0) open.push({ box, matched });
      }
      const isLoneChild = open.length === size + 1 && open[size].matched === next.matched;
      if (!isLoneChild) open.sort((a, b) => a.matched - b.matched);
    }
  }
}
