"""Formats results as lines of text for a terminal."""

import unicodedata
from collections import Counter
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # The command line imports this module before it knows that it needs NumPy.
    from vfr.redaction.regions import Doubt
    from vfr.types import Appearance, Event

_NAME_COLUMNS = 26
_MOST_DOUBTS = 30
# Controls, line separators, lone surrogates, and the marks that reorder the rest of a line.
_UNSAFE = ("Cc", "Cs", "Zl", "Zp")
_REORDERING = ("LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI")


def plain(text: str) -> str:
    """The text with control characters escaped, so that it stays on one line and cannot steer a terminal."""
    if text.isprintable():
        return text
    return "".join(
        ascii(letter)[1:-1]
        if unicodedata.category(letter) in _UNSAFE or unicodedata.bidirectional(letter) in _REORDERING
        else letter
        for letter in text
    )


def clock(seconds: float) -> str:
    """A time as H:MM:SS.hh."""
    minutes, hundredths = divmod(round(seconds * 100), 6000)
    return f"{minutes // 60}:{minutes % 60:02}:{hundredths / 100:05.2f}"


def counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def padded(name: str) -> str:
    """A name padded to its column's width, in terminal cells: some letters take two."""
    text = plain(name)
    if text.isascii():
        return text.ljust(_NAME_COLUMNS)
    from rich.cells import cell_len

    return text + " " * (_NAME_COLUMNS - cell_len(text))


def by_chance(confidence: float) -> str:
    """How often a stranger would match as well, such as "1 in 340"."""
    # A confidence has six decimals, so it tells of nothing rarer than one in a million.
    strangers = float(f"{1 / max(1 - confidence, 1e-6):.2g}")
    return f"1 in {strangers:,.0f}" + "+" * (strangers >= 1e6)


def heading(appearance: Appearance) -> str:
    group = "" if appearance.group is None else "GROUP  "
    return f"{group}{'START':10}  {'END':10}  {padded('NAME')}  SCORE  {'BY CHANCE':15}  SOURCE"


def row(appearance: Appearance) -> str:
    group = "" if appearance.group is None else f"{appearance.group:<5}  "
    name = padded(appearance.name or f"({appearance.status})")
    match = ""
    if appearance.name and appearance.candidates:
        chance = "(your decision)" if appearance.by_user else by_chance(appearance.confidence)
        match = f"{appearance.candidates[0].score:<5.2f}  {chance}"
    times = f"{clock(appearance.start)}  {clock(appearance.end)}"
    source = plain(appearance.source) + f" (stream {appearance.stream})" * (appearance.stream > 1)
    source += " (still)" * appearance.still
    return f"{group}{times}  {name}  {match:22}  {source}"


def event(event: Event) -> str:
    one = event.appearance
    time = clock(one.end if event.kind == "left" else one.start)
    return f"{time}  {event.kind:5}  {plain(one.name or f'({one.status})')}"


def review(doubts: list[Doubt], regions: str | None) -> list[str]:
    """The lines that end a redaction. `regions` is the file that lists every doubt, if there is one."""
    if not doubts:
        return ["no time stands out for a check; still, look at the result before you publish it"]
    lines = [f"check {counted(len(doubts), 'time')} before you publish it:"]
    for start, end, reason in doubts[:_MOST_DOUBTS] if regions else doubts:
        lines.append(f"  {clock(start)}  {clock(end) if end > start else '':10}  {reason}")
    if regions and len(doubts) > _MOST_DOUBTS:
        lines.append(f"  and {len(doubts) - _MOST_DOUBTS:,} more, which {regions} lists")
    return lines


def summary(statuses: Counter[str], false_name_rate: float) -> str:
    """The last line of a run: the count of each status, and how many false names to expect.

    For that estimate the unnamed appearances are taken to be the strangers who escaped a false name.
    """
    named, total = statuses["named"], statuses.total()
    if not total:
        return "no faces found"
    counts = ", ".join(f"{statuses[status]:,} {status}" for status in ("named", "unknown", "unclear"))
    expected = min(false_name_rate * max(total - named, 1) / (1 - false_name_rate), named)
    figure = f"{expected:.2g}" if expected < 10 else f"{expected:,.0f}"
    return f"{counted(total, 'appearance')}: {counts}; expect up to {figure} false names among them"
