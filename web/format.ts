/** Numbers as the terminal shows them. */

export type Unit = "count" | "ns" | "bytes";

const MULTIPLES = {
  ns: { step: 1000, names: ["ns", "µs", "ms", "s"] },
  bytes: { step: 1024, names: ["B", "KiB", "MiB", "GiB", "TiB"] },
};

function fixed(value: number, decimals: number): string {
  return value.toLocaleString("en-US", {
    minimumFractionDigits: decimals,
    maximumFractionDigits: decimals,
  });
}

export function formatAmount(value: number, unit: Unit): string {
  if (unit === "count" && value < 1) return `${Number(value.toPrecision(3))}`;
  if (unit === "count") return value.toLocaleString("en-US", { maximumFractionDigits: 2 });
  const { step, names } = MULTIPLES[unit];
  let at = 0;
  while (at + 1 < names.length && value >= step ** (at + 1)) at++;
  const scaled = value / step ** at;
  const decimals = at === 0 || scaled >= 99.95 ? 0 : scaled >= 9.995 ? 1 : 2;
  return `${fixed(scaled, decimals)} ${names[at]}`;
}

/** `plural` ends in "s". */
export function formatCount(count: number, plural: string): string {
  return `${formatAmount(count, "count")} ${count === 1 ? plural.slice(0, -1) : plural}`;
}

export function formatShare(share: number): string {
  if (share > 0 && share < 0.00005) return "<0.01%";
  return `${fixed(share * 100, share > 0 && share < 0.00995 ? 2 : 1)}%`;
}

/** A difference of two shares, in percentage points. */
export function formatPoints(change: number): string {
  const size = Math.abs(change) * 100;
  return `${change < 0 ? "−" : "+"}${fixed(size, size < 0.995 ? 2 : 1)}`;
}
