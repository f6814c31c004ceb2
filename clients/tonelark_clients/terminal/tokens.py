"""A line for each token, with the shape of its pitch."""

from math import log2

from rich.text import Text

from tonelark.events import Message, Summary, Token
from tonelark_clients.terminal import counted, printable

_HEIGHTS = "▁▂▃▄▅▆▇█"
_SEMITONES_SHOWN = 12
_TONE_STYLES = {1: "red", 2: "green", 3: "blue", 4: "magenta"}
_HEADER = "  #   start   ms  vowel tone pitch      F0 Hz     F1   F2 voice  sure"


class TokenLines:
    def __init__(self) -> None:
        self._count = 0

    def take(self, event: Message) -> list[Text]:
        match event:
            case Token():
                self._count += 1
                return [Text(_HEADER, "dim")] * (self._count == 1) + [_row(event)]
            case Summary():
                tones = sorted((event.tones or {}).items())
                totals = f"{counted(self._count, 'token')} in {event.seconds:.1f} s"
                if tones:
                    totals += f", {event.review} to review. Tones: "
                    totals += ", ".join(f"{tone} ×{count}" for tone, count in tones)
                return [Text(printable(totals) + ".", "bold")]
        return []

    def status(self) -> list[Text]:
        return [] if self._count else [Text("Waiting for the first syllable.", "dim")]


def pitch_shape(contour: list[float | None]) -> str:
    """An octave from bottom to top, or the token's own range where that is wider."""
    semitones = [12 * log2(hertz) for hertz in contour if hertz]
    if not semitones:
        return " " * len(contour)
    middle = (max(semitones) + min(semitones)) / 2
    span = max(_SEMITONES_SHOWN, max(semitones) - min(semitones))
    # A level tone lies inside one height, and not on the edge between two.
    heights = (
        hertz and round(3.75 + 7.4 * (12 * log2(hertz) - middle) / span) for hertz in contour
    )
    return "".join(" " if height is None else _HEIGHTS[int(height)] for height in heights)


def _row(token: Token) -> Text:
    style = _TONE_STYLES.get(token.tone, "cyan") if isinstance(token.tone, int) else "cyan"
    sure = min(token.confidence.tone, token.confidence.vowel, token.confidence.gender)
    first, last, f1, f2 = map(_hertz, (token.contour[0], token.contour[-1], token.f1, token.f2))
    return Text.assemble(
        (f"{token.index:3} {token.start:7.2f} {1000 * (token.end - token.start):4.0f}  ", "dim"),
        (printable(f"{token.vowel:5} {token.tone!s:4} "), "bold"),
        (pitch_shape(token.contour), style),
        f" {first:>3}→{last:<3} {f1:>4} {f2:>4} {printable(token.gender):6} {sure:4.0%}",
        (" clipped" if token.clipped else " review" if token.review else "", "yellow"),
    )


def _hertz(value: float | None) -> str:
    return "-" if value is None else f"{value:.0f}"
