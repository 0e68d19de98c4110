/** Two profiles in one tree: red grew, blue shrank, and pale is within the noise. */
import { element } from "../dom";
import { formatAmount, formatCount, formatPoints, formatShare } from "../format";
import { AFTER, BEFORE, type Diff, type Profile, VARIANCE } from "./profile";
import { figures, nameOf, type Reading, swatch } from "./reading";
import type { Box, Tree } from "./tree";

interface Side {
  weight: number;
  /** Normalised. */
  value: number;
  /** The normalised value of one observation. */
  grain: number;
}

/** As in src/export/flame_look.c. */
const LEANING = 0.05;

/** As noise_between in src/query/noise.c, which explains it. */
function noiseBetween(model: Diff, before: Side, after: Side, drift: number): number {
  const spread = (value: number) => (model.bounded ? Math.max(value * (1 - value), 0) : value);
  const pooled =
    (before.value * after.grain + after.value * before.grain) / (before.grain + after.grain);
  const variance = Math.max(
    spread(pooled) * (before.grain + after.grain),
    spread(before.value) * before.grain + spread(after.value) * after.grain,
  );
  return Math.sqrt(model.z ** 2 * variance + drift ** 2 * spread((before.value + after.value) / 2));
}

function compare(model: Diff, tree: Tree, box: Box) {
  const [before, after] = [BEFORE, AFTER].map((side): Side => {
    const weight = tree.sum(tree.profile.values[side], box);
    const own = weight > 0 ? tree.sum(tree.profile.values[VARIANCE + side], box) / weight : 0;
    const scale = model.scale[side];
    return { weight, value: weight * scale, grain: Math.max(model.grain[side], own * scale) };
  });
  const change = after.value - before.value;
  const drift = model.drifts.reduce((sum, ofKind, kind) => sum + ofKind * box.shareOfKind(kind), 0);
  const noise = noiseBetween(model, before, after, drift);
  const [up, down] = [before.weight > 0 ? "grew" : "new", after.weight > 0 ? "shrank" : "gone"];
  // The margin keeps rounding from making a change of nothing count.
  const verdict = Math.abs(change) <= noise + 1e-9 ? "same" : change > 0 ? up : down;
  return { before, after, change, noise, verdict };
}

export function diffReading(profile: Profile, model: Diff): Reading {
  const { values, measures } = profile;
  const known = new WeakMap<Box, ReturnType<typeof compare>>();
  const changeOf = (tree: Tree, box: Box) => {
    const found = known.get(box) ?? compare(model, tree, box);
    known.set(box, found);
    return found;
  };
  const [before, after] = [BEFORE, AFTER].map((side) =>
    values[side].map((weight) => weight * model.scale[side]),
  );
  const widths = { before, after, both: before.map((value, at) => (value + after[at]) / 2) };
  const amount = (side: number, weight: number) => {
    const { unit, counted } = measures[side];
    return unit === "count" ? formatCount(weight, counted) : formatAmount(weight, unit);
  };

  return {
    legendTitle: "Change in total cost",
    legend: model.verdicts,
    // Only the mean has room for both what is new and what is gone.
    weights: (state) => widths[state.width],
    classOf: (tree, box) => changeOf(tree, box).verdict,
    colourOf(tree, box) {
      const { verdict, change, before, after } = changeOf(tree, box);
      const leans = verdict === "same" && Math.abs(change) > LEANING * (before.value + after.value);
      return {
        fill: leans ? `same-${change > 0 ? "up" : "down"}` : verdict,
        ink: `${verdict}-ink`,
      };
    },
    figureOf(tree, box) {
      const { verdict, change } = changeOf(tree, box);
      return verdict === "same" ? "" : formatPoints(change);
    },
    matched: (_, search, box) =>
      `${formatShare(search.sum(before, box))} → ${formatShare(search.sum(after, box))}`,

    describe(tree, box) {
      const { before, after, change, noise, verdict } = changeOf(tree, box);
      const name = model.verdicts.find((entry) => entry.id === verdict)?.name;
      return [
        nameOf(tree, box),
        figures([
          ["Before", formatShare(before.value), amount(BEFORE, before.weight)],
          ["After", formatShare(after.value), amount(AFTER, after.weight)],
          ["Change", `${formatPoints(change)} pts`, `noise ±${formatPoints(noise).slice(1)}`],
        ]),
        element("div", { class: "tags" }, element("span", {}, swatch(verdict), name)),
      ];
    },
  };
}
