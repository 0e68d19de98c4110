"""Prints figures beside a peer's and beside their targets, a row as soon as it is known."""

from __future__ import annotations

ROW = "  {:<44} {:>12} {:>14} {:>7}  {}"


def amount(value: float | None, unit: str) -> str:
    if value is None:
        return "-"
    return f"{value:,.0f} {unit}" if abs(value) >= 100 else f"{value:.3g} {unit}"


def verdict(value: float | None, at_most: float | None, unit: str = "") -> str:
    if at_most is None:
        return ""
    outcome = "not measured" if value is None else "met" if value <= at_most else "MISSED"
    return f"at most {amount(at_most, unit).strip()}: {outcome}"


class Report:
    """One table. A miss is shown and is no error: timings on a shared machine vary."""

    def __init__(self, title: str, peer: str = "") -> None:
        print(f"\n{title}")
        print(ROW.format("", "ijen", peer, "ratio" if peer else "", "target"))

    def ratio(self, label: str, ours: float, peers: float | None, unit: str,
              at_most: float | None = None) -> None:
        """A row whose target is ours divided by the peer's. Less is better."""
        ratio = ours / peers if peers else None
        print(ROW.format(label, amount(ours, unit), amount(peers, unit),
                         "-" if ratio is None else f"{ratio:.2f}", verdict(ratio, at_most)))

    def figure(self, label: str, ours: float, unit: str, at_most: float | None = None,
               peers: float | None = None) -> None:
        """A row whose target, if it has one, is in the figure's own unit."""
        print(ROW.format(label, amount(ours, unit), "" if peers is None else amount(peers, unit),
                         "", verdict(ours, at_most, unit)))
