"""A studio run: the turns that one speaker is to take, and how far each has got."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from tonelark.review.recording import Recording
from tonelark.review.takes import Turn, Verdict, take_of, turn_key
from tonelark.tokens.prompts import Prompt


class TurnProgress(Turn):
    verdicts: list[Verdict]
    """Of its takes so far, as corrected."""


def turns_of(prompts: Sequence[Prompt], schedule: Iterable[Prompt]) -> list[Turn]:
    """Numbers a schedule's prompts by their place in the list, and by repetition in each style."""
    items = {(prompt.text, prompt.pinyin): item for item, prompt in enumerate(prompts)}
    asked: Counter[tuple[int, str | None]] = Counter()
    turns = []
    for prompt in schedule:
        item, style = items[prompt.text, prompt.pinyin], prompt.style
        asked[item, style] += 1
        turns.append(Turn(prompt=prompt, item=item, repetition=asked[item, style], style=style))
    return turns


def progress(turns: Iterable[Turn], recordings: Iterable[Recording]) -> list[TurnProgress]:
    verdicts = defaultdict(list)
    for recording in recordings:
        for token in recording.tokens:
            if take := take_of(recording, token):
                verdicts[turn_key(take)].append(take["verdict"])
    return [TurnProgress(**dict(turn), verdicts=verdicts[turn_key(dict(turn))]) for turn in turns]
