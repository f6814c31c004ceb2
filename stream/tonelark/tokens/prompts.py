"""Prompt lists: what a speaker is asked to say. A prompt never reaches the classifier."""

import random
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Annotated

from pydantic import Field, with_config

from tonelark.errors import TonelarkError
from tonelark.languages import Language, language
from tonelark.materials.fields import Fields, Name, Repetitions
from tonelark.materials.tables import Row, has_header, parse_list, parse_table

MAX_TAKES = 10_000

_SOURCE = "The prompt list"
_SHOWN = "prompt|text|character|characters|hanzi|word|stimulus|prompts|words|汉字"
_SPOKEN = "pinyin|syllable|syllables|拼音"
_DETAILS = ("tone|声调", "style|speaking style|condition", "repetitions|repeats|reps|repeat")


@with_config(Fields.model_config)
@dataclass(frozen=True)
class Prompt:
    text: Name
    """What the speaker sees."""
    pinyin: Name
    """With its tone mark."""
    vowel: Name
    """The strict final, as in a `token` event."""
    tone: Annotated[int, Field(ge=0, le=9)] | None = None
    """None where the list gives none, or the neutral tone."""
    style: Name | None = None
    repetitions: Repetitions | None = None


def parse_prompts(text: str, code: str = "zh") -> list[Prompt]:
    """A table with a `prompt` or `pinyin` column, or just syllables, in this language."""
    spoken = language(code)
    if has_header(text, (_SHOWN, _SPOKEN)):
        rows = parse_table(text, (), (_SHOWN, _SPOKEN, *_DETAILS), _SOURCE)
    else:
        rows = [item for row in parse_list(text, "prompt", _SOURCE) for item in _items(row, spoken)]
    _require_at_most(len(rows))
    styles = {_style_key(row): row["style"] for row in reversed(rows)}
    return [_prompt(row, styles[_style_key(row)] or None, spoken) for row in rows]


def schedule(
    prompts: Sequence[Prompt],
    repetitions: int = 1,
    styles: Sequence[str] = (),
    seed: int | None = None,
) -> list[Prompt]:
    """One prompt a take: a block for each style, and in it a round for each repetition.

    A seed shuffles each round. A prompt's own style and repetitions win over those given here.
    """
    blocks: dict[str | None, list[Prompt]] = {style: [] for style in styles}
    for prompt in prompts:
        for style in [prompt.style] if prompt.style or not styles else styles:
            own = replace(prompt, style=style, repetitions=prompt.repetitions or repetitions)
            blocks.setdefault(style, []).append(own)
    _require_at_most(sum(each.repetitions or 0 for block in blocks.values() for each in block))
    chance = random.Random(seed)
    takes: list[Prompt] = []
    for block in blocks.values():
        done = 0
        while block := [prompt for prompt in block if (prompt.repetitions or 0) > done]:
            if seed is not None:
                chance.shuffle(block)
                # A syllable said twice running is said differently the second time.
                if takes[-1:] == block[:1]:
                    block.reverse()
            takes += block
            done += 1
    return takes


def _require_at_most(takes: int) -> None:
    if takes > MAX_TAKES:
        raise TonelarkError("limit", f"That is {takes:,} takes; the limit is {MAX_TAKES:,}.")


def _style_key(row: Row) -> str:
    """What `Clear.` and `clear` have in common, but not `clear (slow)`."""
    return " ".join(unicodedata.normalize("NFKC", row["style"]).casefold().split()).rstrip(".。")


def _items(row: Row, spoken: Language) -> Iterator[Row]:
    """A typed line: several syllables, or a character with its pinyin."""
    words = re.findall(r"[^\s,;|()，；、（）]+", row["prompt"])
    if len(words) == 2 and sum(map(spoken.is_character, words)) == 1:
        pinyin, character = sorted(words, key=spoken.is_character)
        yield Row({"prompt": character, "pinyin": pinyin}, row.line, row.source, row.folder)
    else:
        yield from (Row({"prompt": word}, row.line, row.source, row.folder) for word in words)


def _prompt(row: Row, style: str | None, spoken: Language) -> Prompt:
    column = "pinyin" if row["pinyin"] else "prompt"
    if not (syllable := spoken.read_syllable(row[column])):
        raise row.error(column, spoken.prompt_hint)
    letters, vowel, tone = syllable
    if (listed := row.integer("tone")) is not None:
        # The neutral tone is written as 0, or as the number after the last.
        if not 0 <= listed <= len(spoken.tones) + 1 or tone not in (None, listed):
            raise row.error(
                "tone", f"Write 1 to {len(spoken.tones)}, to agree with '{row[column]}'."
            )
        tone = listed
    tone = tone if tone in spoken.tones else None
    repetitions = row.integer("repetitions")
    if repetitions is not None and repetitions < 1:
        raise row.error("repetitions", "Write 1 or more, or delete the row.")
    spelled = spoken.spell(letters, tone)
    shown = row["prompt"] if row["pinyin"] or spoken.is_character(row["prompt"]) else ""
    return Prompt(shown or spelled, spelled, vowel, tone, style, repetitions)
