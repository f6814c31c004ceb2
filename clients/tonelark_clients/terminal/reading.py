"""A reading as a teacher would mark it: each sentence's words, its pauses, and the estimate."""

from collections import deque
from itertools import accumulate

from rich.text import Text

from tonelark.events import Error, Message, Pause, Sentence, Skill, StreamStart, Summary, Task, Word
from tonelark.materials.passage import read_passage
from tonelark.reading.clock import timed_seconds
from tonelark_clients.terminal import counted, printable

_STYLES = {
    "correct": "green",
    "missed": "strike",
    "substituted": "yellow",
    "disfluent": "blue",
    "incorrect": "red",
}
_CATEGORIES = {
    "correct": ("mostly correct", "bold green"),
    "missed": ("mostly missed", "bold yellow"),
    "incorrect": ("mostly incorrect", "bold red"),
    None: ("no category", "bold"),
}
_ENDINGS = {
    "finished": "Finished in {:.1f} s.",
    "timed_out": "Timed for {:.1f} s, with text left unread.",
    "cut_off": "Incomplete: the reading was cut off, and timed for only {:.1f} s.",
}
_NOTABLE_PAUSE = 0.4


class ReadingLines:
    def __init__(self, opening: StreamStart, running_estimate: bool) -> None:
        self._pieces = _as_typed(opening)
        self._task = opening.task
        self._firsts = [0, *accumulate(map(len, self._pieces))]
        self._running_estimate = running_estimate
        self._words: dict[int, Word] = {}
        self._pauses: deque[Pause] = deque(maxlen=200)
        self._waiting: Sentence | None = None
        """It has ended, but the labels of its last words may still come."""
        self._next = 0
        self._skill: Skill | None = None
        self._category: str | None = None

    def take(self, event: Message) -> list[Text]:
        lines = []
        match event:
            case Word(scored=False):
                self._words.pop(event.index, None)
            case Word():
                self._words[event.index] = event
            case Pause():
                self._pauses.append(event)
            case Sentence():
                lines = self._release()
                self._waiting, self._next = event, event.index + 1
            case Skill():
                self._skill = event
            case Error():
                return self._release()
            case Summary():
                return self._release() + self._totals(event)
        if self._waiting and all(i in self._words for i in self._indexes(self._waiting.index)):
            lines += self._release()
        if lines and self._running_estimate and self._skill:
            if self._skill.category not in (self._category, None):
                lines += _estimate(self._skill, self._task)
            self._category = self._skill.category
        return lines

    def status(self) -> list[Text]:
        first = self._waiting.index if self._waiting else self._next
        shown = range(first, min(self._next + 2, len(self._pieces)))
        lines = [Text(f"{index + 1:3}  ", "dim") + self._marked(index) for index in shown]
        return lines + ([Text(), *_estimate(self._skill, self._task)] if self._skill else [])

    def _release(self) -> list[Text]:
        sentence, self._waiting = self._waiting, None
        if sentence is None:
            return []
        pauses = sum(sentence.start < p.start and p.end < sentence.end for p in self._pauses)
        expected = "" if sentence.expected_syllables is None else f"/{sentence.expected_syllables}"
        facts = (
            f"{sentence.start:.1f}-{sentence.end:.1f} s, {sentence.syllables}{expected} syllables"
        )
        facts += f", {counted(pauses, 'pause')}" if pauses else ""
        number = f"{sentence.index + 1:3}  "
        return [Text.assemble((number, "dim"), self._marked(sentence.index), (f"  {facts}", "dim"))]

    def _indexes(self, sentence: int) -> range:
        if sentence >= len(self._pieces):
            return range(0)
        return range(self._firsts[sentence], self._firsts[sentence + 1])

    def _marked(self, sentence: int) -> Text:
        text, last_start = Text(), None
        for place, index in enumerate(self._indexes(sentence)):
            piece, word = printable(self._pieces[sentence][place]), self._words.get(index)
            if word and word.start is not None:
                text.append(self._pause_between(last_start, word.start), "dim")
                last_start = word.start
            text.append(piece.rstrip(), _STYLES[word.label] if word else "")
            # Colour is lost in a file, and on some readers.
            if word and word.label != "correct":
                text.append(f"({word.label})", "dim")
            text.append(piece[len(piece.rstrip()) :])
        return text

    def _pause_between(self, earlier: float | None, later: float) -> str:
        if earlier is None:
            return ""
        inside = (p for p in self._pauses if earlier < (p.start + p.end) / 2 < later)
        seconds = sum(pause.end - pause.start for pause in inside)
        return f"‹{seconds:.1f} s› " if seconds >= _NOTABLE_PAUSE else ""

    def _totals(self, summary: Summary) -> list[Text]:
        totals = f"{counted(summary.sentences or 0, 'sentence')} in {summary.seconds:.1f} s."
        if counts := [
            f"{count} {label}" for label, count in (summary.words or {}).items() if count
        ]:
            totals += f" Words: {', '.join(counts)}."
        if summary.ending and summary.clock:
            totals += " " + _ENDINGS[summary.ending].format(timed_seconds(summary.clock))
        return [Text(totals, "bold"), *(_estimate(self._skill, self._task) if self._skill else [])]


def _as_typed(opening: StreamStart) -> list[list[str]]:
    """Each sentence's words, with the teacher's punctuation where it can be matched to them."""
    words = opening.words or []
    pieces = read_passage(opening.passage).pieces() if opening.passage else []
    if list(map(len, pieces)) == list(map(len, words)):
        return pieces
    return [[f"{word} " for word in sentence] for sentence in words]


def _estimate(skill: Skill, task: Task) -> list[Text]:
    name, style = _CATEGORIES[skill.category]
    if skill.category and skill.probabilities:
        name += f" ({min(skill.probabilities[skill.category], 0.99):.0%} sure)"
    figures = [
        form.format(value)
        for form, value in (
            (f"{{:.0f}} {'words' if task == 'passage' else 'items'} correct a minute", skill.wcpm),
            ("{:.0%} accurate", skill.accuracy),
            ("percentile {:.0f}", skill.percentile),
            ("fluency {:.1f} of 10", skill.fluency),
        )
        if value is not None
    ]
    verdict = Text.assemble("Estimate: ", (name, style), f". {printable(skill.reason)}")
    return [verdict, Text(", ".join(figures))] if figures else [verdict]
