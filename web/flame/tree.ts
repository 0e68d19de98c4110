/**
 * The tree on the screen: the profile's samples grouped in one of the ways the toggles offer.
 *
 * It unfolds on demand, so its cost follows what is looked at. That matters most in reverse,
 * where stacks share little and the whole tree can have tens of millions of boxes. A box owns a
 * range of `order`; unfolding it moves each of its samples one frame along its stack and sorts
 * the range by that frame.
 */
import type { Profile } from "./profile";

export interface Grouping {
  reverse: boolean;
  threads: boolean;
  lines: boolean;
}

export class Box {
  /** In Profile.methods or Profile.threads, or -1. The root has neither. */
  method = -1;
  thread = -1;
  line = 0;
  weight = 0;
  /** The weight to its left, so that its place depends on no other box. */
  offset = 0;
  /** The depth of its deepest descendant. */
  reach = 0;
  /** The kind that has most of its weight, and each kind's weight when there are several. */
  kind: number;
  kindWeights: number[] | null = null;
  from = 0;
  to = 0;
  /** Widest first. Null until Tree.childrenOf is asked. */
  children: Box[] | null = null;

  constructor(
    readonly parent: Box | null,
    readonly depth: number,
    kind: number,
  ) {
    this.kind = kind;
  }

  shareOfKind(kind: number): number {
    return this.kindWeights ? this.kindWeights[kind] / this.weight : Number(kind === this.kind);
  }
}

export class Tree {
  readonly root: Box;
  /** Sample numbers. */
  readonly order: Int32Array;
  /** For each sample, the node of the frame by which it was last grouped. */
  private readonly cursor: Int32Array;
  private readonly scratch: Int32Array;
  /** For each place in `order`, the group of the box being unfolded; -1 for the box itself. */
  private readonly groupAt: Int32Array;
  /** Frames that look alike under this grouping share a key. */
  private readonly frameKey: Int32Array;
  private readonly groupOfKey: Int32Array;

  constructor(
    readonly profile: Profile,
    readonly grouping: Grouping,
    readonly weights: Float64Array,
  ) {
    const all = Int32Array.from(weights, (_, sample) => sample);
    this.order = all.filter((sample) => weights[sample] > 0);
    this.cursor = new Int32Array(profile.samples);
    this.scratch = new Int32Array(this.order.length);
    this.groupAt = new Int32Array(this.order.length);
    this.frameKey = frameKeys(profile, grouping.lines);
    const keys = Math.max(this.frameKey.length, profile.threads.length);
    this.groupOfKey = new Int32Array(keys).fill(-1);

    this.root = new Box(null, 0, profile.kinds.length - 1);
    this.root.to = this.order.length;
    for (const sample of this.order) this.count(this.root, sample, this.root.kind);
  }

  childrenOf(box: Box): Box[] {
    box.children ??= this.unfold(box);
    return box.children;
  }

  labelOf(box: Box): string {
    if (box.thread >= 0) return this.profile.threads[box.thread];
    if (box.method < 0) return "all";
    return this.profile.methods[box.method] + (box.line > 0 ? `:${box.line}` : "");
  }

  /** Adds up a value of each sample. */
  sum(values: Float64Array, box: Box): number {
    let sum = 0;
    for (let at = box.from; at < box.to; at++) sum += values[this.order[at]];
    return sum;
  }

  /** The same, for the samples that are in none of the box's children. */
  sumOwn(values: Float64Array, box: Box): number {
    const children = this.childrenOf(box);
    const from = children[children.length - 1]?.to ?? box.from;
    let sum = 0;
    for (let at = from; at < box.to; at++) sum += values[this.order[at]];
    return sum;
  }

  private count(box: Box, sample: number, kind: number): void {
    const weight = this.weights[sample];
    if (kind !== box.kind && !box.kindWeights) {
      box.kindWeights = this.profile.kinds.map(() => 0);
      box.kindWeights[box.kind] = box.weight;
    }
    if (box.kindWeights) box.kindWeights[kind] += weight;
    box.weight += weight;
    const reach = this.profile.sampleDepth[sample] + Number(this.grouping.threads);
    if (reach > box.reach) box.reach = reach;
  }

  /** Moves each sample's cursor one frame on, to node 0 when its stack ends here. */
  private advance(box: Box): void {
    const { sampleNode, nodeParent, nodeEnd } = this.profile;
    const { order, cursor } = this;
    const isFirst = box.method < 0;
    let lastCaller = -1;
    let callee = 0;
    for (let at = box.from; at < box.to; at++) {
      const sample = order[at];
      const leaf = sampleNode[sample];
      const node = cursor[sample];
      if (this.grouping.reverse) {
        cursor[sample] = isFirst ? leaf : nodeParent[node];
      } else if (node === leaf) {
        cursor[sample] = 0;
      } else {
        // Samples are in the order of their nodes, so the search resumes where the last ended.
        if (node !== lastCaller) callee = node + 1;
        while (nodeEnd[callee] <= leaf) callee = nodeEnd[callee];
        lastCaller = node;
        cursor[sample] = callee;
      }
    }
  }

  /** Fills groupAt, and returns a box for each group, with its number of samples in `to`. */
  private group(box: Box): Box[] {
    const { frames, nodeFrame, sampleThread } = this.profile;
    const byThread = this.grouping.threads && box === this.root;
    const groups: Box[] = [];
    const keys: number[] = [];
    if (!byThread) this.advance(box);
    for (let at = box.from; at < box.to; at++) {
      const sample = this.order[at];
      const frame = nodeFrame[this.cursor[sample]];
      if (frame === 0 && !byThread) {
        this.groupAt[at] = -1;
        continue;
      }
      const key = byThread ? sampleThread[sample] : this.frameKey[frame];
      if (this.groupOfKey[key] < 0) {
        const child = new Box(box, box.depth + 1, frames.kind[frame]);
        child.thread = byThread ? key : -1;
        child.method = frames.method[frame];
        child.line = this.grouping.lines ? frames.line[frame] : 0;
        this.groupOfKey[key] = groups.push(child) - 1;
        keys.push(key);
      }
      this.groupAt[at] = this.groupOfKey[key];
      const child = groups[this.groupAt[at]];
      this.count(child, sample, frames.kind[frame]);
      child.to++;
    }
    for (const key of keys) this.groupOfKey[key] = -1;
    return groups;
  }

  private unfold(box: Box): Box[] {
    const groups = this.group(box);
    const children = [...groups].sort((a, b) => b.weight - a.weight);
    let own = box.from;
    let offset = box.offset;
    for (const child of children) {
      const size = child.to;
      child.from = child.to = own;
      child.offset = offset;
      own += size;
      offset += child.weight;
      if (child.kindWeights) child.kind = child.kindWeights.indexOf(Math.max(...child.kindWeights));
    }
    // Stable, which advance relies on.
    for (let at = box.from; at < box.to; at++) {
      const group = this.groupAt[at];
      this.scratch[group < 0 ? own++ : groups[group].to++] = this.order[at];
    }
    this.order.set(this.scratch.subarray(box.from, box.to), box.from);
    return children;
  }
}

function frameKeys({ frames, methods }: Profile, lines: boolean): Int32Array {
  const first = new Map<number, number>();
  return Int32Array.from(frames.method, (method, frame) => {
    const look = method + (lines ? frames.line[frame] * methods.length : 0);
    if (!first.has(look)) first.set(look, frame);
    return first.get(look) ?? frame;
  });
}

/** From the root's child down to the box. */
export function pathTo(box: Box): Box[] {
  const path: Box[] = [];
  for (let at = box; at.parent; at = at.parent) path.push(at);
  return path.reverse();
}
