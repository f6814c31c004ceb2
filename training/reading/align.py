"""Word and phone times for the corpora, by forced alignment with pocketsphinx."""

import json
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pocketsphinx import Decoder

from tonelark.languages.english.g2p import PHONES, Pronouncer
from tonelark.learn import corpora

LONGEST_SECONDS = 11
PHONE_CODES = {phone: code for code, phone in enumerate(PHONES, 1)}
"""0 is left for silence, and for what is unknown."""


def alignments(folder: Path, cache: Path) -> dict[str, Any]:
    """`words` and `phones` by each utterance's path in its index. Some cannot be aligned."""
    if not cache.exists():
        cache.write_text(json.dumps(_align_all(folder)))
    loaded: dict[str, Any] = json.loads(cache.read_text())
    return loaded


def align_texts(corpus: Path, texts: Mapping[str, str]) -> dict[str, Any]:
    """The same for any recordings, given their words in lower case."""
    decoder, found = Decoder(lm=None, bestpath=False, loglevel="FATAL"), {}
    for path, text in texts.items():
        for word in text.split():
            if not decoder.lookup_word(word) and (ways := Pronouncer({})((word,)).ways):
                decoder.add_word(word, " ".join(ways[0]), False)
        if times := _align(decoder, corpus / path, text):
            found[path] = times
    return found


def _align_all(folder: Path) -> dict[str, Any]:
    """Every training sentence, and each other speaker's first twenty short ones."""
    found, taken = {}, Counter[str]()
    for corpus in (folder / "reading", folder / "native-reading"):
        texts = {}
        for each in corpora.utterances(corpus):
            spare = taken[each.speaker] >= 20 or each.record["seconds"] > LONGEST_SECONDS
            if each.part == "train" or not spare:
                texts[each.record["path"]] = each.text.lower()
                taken[each.speaker] += 1
        found |= align_texts(corpus, texts)
    return found


def _align(decoder: Decoder, path: Path, text: str) -> dict[str, Any] | None:
    audio = (corpora.load(path).clip(-1, 1) * 32767).astype("<i2").tobytes()
    try:
        for prepare in (
            lambda: decoder.set_align_text(text),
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
    if len(words) != len(text.split()):
        return None
    return {"words": words, "phones": [[phone.name, *_span(phone)] for phone in alignment.phones()]}


def _span(entry: Any) -> list[float]:
    # Pocketsphinx counts 10 ms frames by where their 26 ms windows start.
    return [round(frame / 100 + 0.008, 3) for frame in (entry.start, entry.start + entry.duration)]
