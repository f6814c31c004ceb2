"""Word and phone times for the corpora, by forced alignment with pocketsphinx."""

import json
from collections import Counter
from pathlib import Path
from statistics import fmean
from typing import Any

from pocketsphinx import Decoder

from tonelark.learn import corpora
from tonelark.learn.corpora import Part, Utterance

_SENTENCES_A_TRAINING_SPEAKER = 12
_LONGEST_SECONDS = 11


def alignments(folder: Path, cache: Path) -> dict[str, Any]:
    """`words` and `phones` by each utterance's path in its index. Some cannot be aligned."""
    if not cache.exists():
        decoder = Decoder(lm=None, bestpath=False, loglevel="FATAL")
        taken: Counter[str] = Counter()
        found = {}
        for each in corpora.utterances(folder / "reading") + corpora.utterances(
            folder / "native-reading"
        ):
            enough = each.part == "train" and taken[each.speaker] >= _SENTENCES_A_TRAINING_SPEAKER
            if enough or each.record["seconds"] > _LONGEST_SECONDS or taken[each.speaker] >= 20:
                continue
            if times := _align(decoder, each):
                found[each.record["path"]] = times
                taken[each.speaker] += 1
        cache.write_text(json.dumps(found))
    loaded: dict[str, Any] = json.loads(cache.read_text())
    return loaded


def well_aligned(folder: Path, alignments: dict[str, Any], part: Part) -> list[Utterance]:
    """The aligner is least sure of the learners whom the experts marked down."""
    return [
        each
        for corpus in ("reading", "native-reading")
        for each in corpora.utterances(folder / corpus)
        if each.part == part
        and each.record["path"] in alignments
        and fmean(each.record.get("accuracy", [10])) >= 6
    ]


def vowel_spans(alignments: dict[str, Any], utterance: Utterance) -> list[list[float]]:
    phones = alignments[utterance.record["path"]]["phones"]
    return [span for name, *span in phones if name[0] in "AEIOU"]


def _align(decoder: Decoder, utterance: Utterance) -> dict[str, Any] | None:
    audio = (corpora.load(utterance.path).clip(-1, 1) * 32767).astype("<i2").tobytes()
    try:
        for prepare in (
            lambda: decoder.set_align_text(utterance.text.lower()),
            decoder.set_alignment,
        ):
            prepare()
            decoder.start_utt()
            decoder.process_raw(audio, full_utt=True)
            decoder.end_utt()
    except RuntimeError:
        return None
    alignment = decoder.get_alignment()
    words = [_span(word) for word in alignment.words() if word.name[0] not in "<[+"]
    if len(words) != len(utterance.text.split()):
        return None
    return {"words": words, "phones": [[phone.name, *_span(phone)] for phone in alignment.phones()]}


def _span(entry: Any) -> list[float]:
    # Pocketsphinx counts 10 ms frames by where their 26 ms windows start.
    return [round(frame / 100 + 0.008, 3) for frame in (entry.start, entry.start + entry.duration)]
