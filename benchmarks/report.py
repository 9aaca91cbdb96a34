"""The table of ratios."""

from statistics import geometric_mean
from typing import NamedTuple

# Peers that get a line of their own, and never count as the fastest library.
_APART = ("NumPy", "torch approximate")


class Timing(NamedTuple):
    contender: str
    seconds: float
    megabytes: float
    agrees: bool


def _ms(seconds):
    return f"{1e3 * seconds:,.0f}" if seconds >= 0.1 else f"{1e3 * seconds:.3g}"


def _fastest(timings, name):
    """The fastest peer of that name that gives our answer; or the fastest, if none does."""
    peers = [
        each
        for each in timings[1:]
        if (each.contender not in _APART if name == "libraries" else each.contender == name)
    ]
    return min(peers, key=lambda each: (not each.agrees, each.seconds), default=None)


def print_rows(header, rows):
    """A Markdown table."""
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    for cells in (header, ["-" * width for width in widths], *rows):
        print("|", " | ".join(map(str.ljust, cells, widths)), "|")


def print_table(cases, results, by_ratio):
    """`results` holds each case's timings, facecore's first."""
    rows = []
    for case in cases:
        ours, *peers = timings = results[case.name]
        for name, target in (case.targets or {"libraries": None}).items():
            if peer := _fastest(timings, name):
                ratio = peer.seconds / ours.seconds
                notes = [
                    f"{each.contender} ({_ms(each.seconds)} ms) answers otherwise"
                    for each in peers
                    if (each is peer or name not in _APART)
                    and not each.agrees
                    and each.seconds <= peer.seconds
                ]
                notes += ["MISSED"] * (ratio < (target or 0))
                cells = [
                    case.name,
                    _ms(ours.seconds),
                    f"{ours.megabytes:.0f}",
                    peer.contender,
                    _ms(peer.seconds),
                    f"{peer.megabytes:.0f}",
                    f"{ratio:.1f}x",
                    f"{target}x" if target else "",
                    "; ".join(notes),
                ]
                rows.append((ratio, cells))
    header = ["Case", "ms", "MB", "Peer", "Peer ms", "Peer MB", "Ratio", "Target", "Note"]
    print_rows(header, [cells for _, cells in (sorted(rows) if by_ratio else rows)])
    if by_ratio and rows:
        any_peer = [
            min(each.seconds for each in peers) / ours.seconds
            for ours, *peers in (results[case.name] for case in cases)
            if peers
        ]
        print(f"\nGeometric mean: {geometric_mean(ratio for ratio, _ in rows):.1f}x")
        print(f"Counting peers that answer otherwise too: {geometric_mean(any_peer):.1f}x")
