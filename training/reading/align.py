"""Word and phone times for the corpora, by forced alignment with pocketsphinx."""

import json
from collections import Counter
from pathlib import Path
from typing import Any

from pocketsphinx import Decoder

from tonelark.languages.english.g2p import PHONES, Pronouncer
from tonelark.learn import corpora
from tonelark.learn.corpora import Utterance

LONGEST_SECONDS = 11
PHONE_CODES = {phone: code for code, phone in enumerate(PHONES, 1)}
"""0 is left for silence, and for what is unknown."""


def alignments(folder: Path, cache: Path) -> dict[str, Any]:
    """`words` and `phones` by each utterance's path in its index. Some cannot be aligned."""
    if not cache.exists():
        cache.write_text(json.dumps(_align_all(folder)))
    loaded: dict[str, Any] = json.loads(cache.read_text())
    return loaded


def _align_all(folder: Path) -> dict[str, Any]:
    """Every training sentence, and each other speaker's first twenty short ones."""
    decoder, found, taken = Decoder(lm=None, bestpath=False, loglevel="FATAL"), {}, Counter[str]()
    for corpus in ("reading", "native-reading"):
        for each in corpora.utterances(folder / corpus):
            spare = taken[each.speaker] >= 20 or each.record["seconds"] > LONGEST_SECONDS
            if spare and each.part != "train":
                continue
            for word in each.text.lower().split():
                if not decoder.lookup_word(word):
                    decoder.add_word(word, " ".join(Pronouncer({})((word,)).ways[0]), False)
            if times := _align(decoder, each):
                found[each.record["path"]] = times
                taken[each.speaker] += 1
    return found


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
