/** One profile: width is cost, and colour is the kind of code. */
import { element } from "../dom";
import { formatAmount, formatCount, formatShare } from "../format";
import { COUNT, type Profile, WEIGHT } from "./profile";
import { figures, nameOf, type Reading, swatch } from "./reading";
import type { Box, Tree } from "./tree";

/** The share of each kind among the frames that were running, the last of each stack. */
function runningShares(profile: Profile): number[] {
  const kindOf = (node: number) => profile.frames.kind[profile.nodeFrame[node]];
  const sums = profile.kinds.map(() => 0);
  profile.values[WEIGHT].forEach((weight, sample) => {
    let node = profile.sampleNode[sample];
    // An allocated class or a lock may stand after the code.
    if (kindOf(node) === sums.length - 1) node = profile.nodeParent[node];
    sums[kindOf(node)] += weight;
  });
  const total = sums.reduce((sum, weight) => sum + weight, 0);
  return sums.map((sum) => sum / total);
}

export function singleReading(profile: Profile): Reading {
  const { kinds, hasKinds, values } = profile;
  const { unit, counted } = profile.measures[0];
  const plain = kinds.length - 1;
  const about = profile.thinned ? "≈ " : "";
  const shares = runningShares(profile);
  const colourOf = (box: Box) => (hasKinds || box.kind === plain ? kinds[box.kind].id : "any-kind");

  const amounts = (tree: Tree, heading: string, weight: number, count: number) => [
    heading,
    about + formatShare(weight / tree.root.weight),
    ...(unit === "count" ? [] : [formatAmount(weight, unit)]),
    formatCount(unit === "count" && !profile.thinned ? weight : Math.round(count), counted),
  ];

  const kindsOf = (box: Box) =>
    kinds
      .map((_, kind) => ({ kind, share: box.shareOfKind(kind) }))
      .filter(({ kind, share }) => hasKinds && kind !== plain && share > 0)
      .sort((a, b) => b.share - a.share)
      .map(({ kind, share }) =>
        element(
          "span",
          {},
          swatch(kinds[kind].id),
          kinds[kind].name + (share < 1 ? ` ${formatShare(share)}` : ""),
        ),
      );

  return {
    legendTitle: "Self cost by kind of code",
    legend: kinds
      .slice(0, hasKinds ? plain : 0)
      .map((kind, at) => ({ ...kind, figure: shares[at] > 0 ? formatShare(shares[at]) : "" })),
    weights: () => values[WEIGHT],
    classOf: (_, box) => kinds[box.kind].id,
    colourOf: (_, box) => ({ fill: colourOf(box), ink: `${colourOf(box)}-ink` }),
    figureOf(tree, box) {
      const calls = profile.calls[box.method] ?? null;
      return calls === null
        ? formatShare(box.weight / tree.root.weight)
        : `×${formatAmount(calls, "count")}`;
    },
    matched: (tree, search, box) =>
      about + formatShare(search.sum(tree.weights, box) / (box.weight || 1)),

    describe(tree, box, zoom) {
      const rows = [amounts(tree, "Total", box.weight, tree.sum(values[COUNT], box))];
      if (box.method >= 0 && !tree.grouping.reverse)
        rows.push(
          amounts(tree, "Self", tree.sumOwn(values[WEIGHT], box), tree.sumOwn(values[COUNT], box)),
        );
      const calls = profile.calls[box.method] ?? null;
      if (calls !== null) rows.push(["In all", "", "", formatCount(calls, "calls")]);
      if (zoom.parent && box.depth > zoom.depth)
        rows.push(["Of the zoom", about + formatShare(box.weight / zoom.weight)]);
      return [nameOf(tree, box), figures(rows), element("div", { class: "tags" }, ...kindsOf(box))];
    },
  };
}
