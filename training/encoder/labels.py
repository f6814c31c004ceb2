"""Labels for every corpus: English by forced alignment, and the others by rule."""

import csv
import json
import re
import zlib
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pypinyin
from pypinyin.contrib.tone_convert import to_finals, to_initials

from tonelark.languages.english.dictionary import lookup
from tonelark.languages.english.g2p import PHONES, VOWELS
from tonelark.learn import corpora
from tonelark.learn.corpora import Part
from tonelark.materials.passage import read_passage
from training.encoder import ipa
from training.encoder.clips import (
    IGNORED,
    IN_WORD,
    PAUSE,
    UNUSABLE,
    WORD_START,
    Clip,
    Clips,
    Segment,
)
from training.reading.align import align_texts

UNHEARD_LANGUAGES = {"id", "pa", "ro"}
"""Left out whole, to show what a language with no recordings gets."""
_INITIALS = "b p m f d t n l g k h j q x zh ch sh r z c s"
_FINALS = (
    "a ai an ang ao e ei en eng er i ia ian iang iao ie ii in ing iong iou o ong ou "
    "u ua uai uan uang uei uen ueng uo v van ve vn"
)
HEADS = {
    "en": ["", *PHONES],
    "quality": ["", *PHONES, "AX"],
    "ipa": ["", *ipa.SOUNDS],
    "zh": ["", *_INITIALS.split(), *_FINALS.split(), *"12345"],
}
"""`quality` names the English phone under way at each step, with AX for a reduced vowel."""
_LEAST_WORD_SCORE, _LEAST_PHONE_SCORE = 7, 1.2
"""What the experts scored lower is not an accent but a miscue, and gets no label."""
_TOKENS_KEPT = 3
"""One in this many. The rest add more of the same six voices."""

Record = dict[str, Any]


def label(folder: Path, work: Path) -> Clips:
    """Paths are relative to `folder`, or for synthetic speech to `work`."""
    return Clips(HEADS, [*_english(folder, work), *_languages(folder), *_mandarin(folder)])


def part_of_accent(record: Record) -> Part:
    """None is for test, because the untranscribed clips may be by the same speakers."""
    return "tune" if zlib.crc32(record["speaker"].encode()) % 6 == 0 else "train"


def spoken_text(record: Record) -> str:
    return " ".join(
        part for word in read_passage(record["text"], "en").words for part in word.spoken
    )


def _english(folder: Path, work: Path) -> Iterator[Clip]:
    def aligned(corpus: Path, texts: dict[str, str]) -> dict[str, Any]:
        cache = work / f"aligned-{corpus.name}.json"
        if not cache.exists():
            cache.write_text(json.dumps(align_texts(corpus, texts)))
        return json.loads(cache.read_text())

    for corpus in (folder / "reading", folder / "native-reading"):
        own = corpora.utterances(corpus)
        times = aligned(corpus, {each.record["path"]: each.text.lower() for each in own})
        for each in own:
            if each.part != "test" and (found := times.get(each.record["path"])):
                group = "children" if each.is_child else "learners" if each.age else "natives"
                voice = "child" if each.is_child else each.sex
                segments = _segments(found, each.text.lower(), each.record.get("words"))
                path = f"{corpus.name}/{each.record['path']}"
                yield Clip(path, group, each.speaker, each.part, voice, segments)
    for corpus in (folder / "accents", work / "synthetic"):
        own = corpora.records(corpus)
        texts = {each["path"]: spoken_text(each) for each in own if each["text"]}
        times = aligned(corpus, texts)
        for each in own:
            path, voice = f"{corpus.name}/{each['path']}", each.get("sex") or ""
            if found := times.get(each["path"]):
                part = part_of_accent(each) if corpus.name == "accents" else "train"
                segments = _segments(found, texts[each["path"]], None)
                yield Clip(path, corpus.name, each["speaker"], part, voice, segments)
            elif not each["text"]:
                yield Clip(path, "untranscribed", path, "train", voice)


def _segments(times: dict[str, Any], text: str, scored: list[Record] | None) -> list[Segment]:
    segments = [
        Segment(round(100 * start), round(100 * end), PAUSE, _code("en", name))
        for name, start, end in times["phones"]
    ]
    for place, (word, (start, end)) in enumerate(zip(text.split(), times["words"], strict=True)):
        own = [each for each in segments if round(100 * start) <= each.start < round(100 * end)]
        said = [HEADS["en"][each.phone] for each in own]
        stressed = next((w for w in lookup(word) if [p.rstrip("012") for p in w] == said), said)
        usable = not scored or (
            np.mean(scored[place]["accuracy"]) >= _LEAST_WORD_SCORE
            and min(scored[place]["phone_scores"]) >= _LEAST_PHONE_SCORE
        )
        for each, name, marked in zip(own, said, stressed, strict=True):
            each.role = UNUSABLE if not usable else WORD_START if each is own[0] else IN_WORD
            each.quality = _code("quality", "AX" if marked in ("AH0", "IH0") else name)
            # Learners' vowels with the dictionary's labels would teach that vowels do not matter.
            if scored and name in VOWELS:
                each.quality = IGNORED
    return segments


def _languages(folder: Path) -> Iterator[Clip]:
    for place, each in enumerate(corpora.records(folder / "languages")):
        language = each["language"]
        # Neighbouring Swahili clips, which have no names, are likeliest to share a speaker.
        speaker = each["speaker"] or f"{language}{place // 8}"
        if language not in UNHEARD_LANGUAGES and (part := part_of(speaker)) != "test":
            clip = Clip(
                f"languages/{each['path']}", "languages", speaker, part, each.get("sex") or ""
            )
            if language not in ipa.WITHOUT_RULES:
                clip.head, clip.symbols = (
                    "ipa",
                    _codes("ipa", ipa.transcribe(each["text"], language)),
                )
            yield clip


def _mandarin(folder: Path) -> Iterator[Clip]:
    for corpus in ("mandarin-sentences", "mandarin-words"):
        for each in corpora.records(folder / corpus):
            sentence, said = corpus == "mandarin-sentences", _pinyin(each["text"])
            part = part_of(each["speaker"]) if sentence else "train"
            voice = (each.get("sex") or "") if sentence else "female"
            if said and part != "test":
                path, group = f"{corpus}/{each['path']}", "mandarin" if sentence else "syllables"
                yield Clip(path, group, each["speaker"], part, voice, [], "zh", _codes("zh", said))
    with (folder / "tokens" / "index.csv").open(encoding="utf-8") as file:
        for row in list(csv.DictReader(file))[::_TOKENS_KEPT]:
            said = _codes(
                "zh", [each for each in (row["initial"], row["vowel"], row["tone"]) if each]
            )
            path = f"tokens/{row['path']}"
            yield Clip(path, "syllables", row["speaker"], "train", row["gender"], [], "zh", said)


def _pinyin(text: str) -> list[str] | None:
    """Initial, final and tone of each syllable, after sandhi. None if any cannot be told."""
    said: list[str] = []
    for clause in re.findall(r"\w+", text):
        syllables = pypinyin.lazy_pinyin(
            clause, pypinyin.Style.TONE3, neutral_tone_with_five=True, tone_sandhi=True
        )
        for syllable, following in pairwise([*syllables, ""]):
            initial, final = to_initials(syllable), to_finals(syllable)
            final = "ii" if final == "i" and initial[:1] in tuple("zcsr") else final
            tone = "2" if syllable[-1] == following[-1:] == "3" else syllable[-1]
            if final not in _FINALS.split() or tone not in "12345" or len(syllables) != len(clause):
                return None
            said += [initial, final, tone] if initial else [final, tone]
    return None if text.endswith("儿") else said


def part_of(speaker: str) -> Part:
    """For Common Voice's other languages: two speakers in ten for test, and one for tuning."""
    return ("test", "test", "tune", *["train"] * 7)[zlib.crc32(speaker.encode()) % 10]


def _code(head: str, symbol: str) -> int:
    return HEADS[head].index(symbol) if symbol in HEADS[head] else 0


def _codes(head: str, symbols: list[str]) -> list[int]:
    return [HEADS[head].index(symbol) for symbol in symbols]
