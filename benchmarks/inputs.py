"""Sessions to time, by voices and in noises that no shipped model was trained or tuned on."""

import random
from functools import cache
from itertools import cycle

import numpy as np

from benchmarks.bench import Bench
from tonelark.audio.resample import RATE
from tonelark.learn import corpora
from tonelark.learn.augment import speech_level
from tonelark.learn.tokens.conditions import Condition, condition_named
from tonelark.learn.tokens.index import Take, read_index
from tonelark.learn.tokens.sessions import SPEECH_LEVEL, JoinedTakes, join
from tonelark.state import Floats

_SHORTEST_TOKEN_WITH_GAP = 0.9


@cache
def new_voices(bench: Bench) -> list[Take]:
    return read_index(bench.corpora / "new-voices" / "index.csv")


@cache
def babble(bench: Bench) -> Condition:
    return condition_named("babble", bench.corpora)


def pcm16(samples: Floats) -> bytes:
    return (np.clip(samples, -1, 1) * 32767).astype("<i2").tobytes()


def token_session(bench: Bench, seconds: float, noisy: bool = False, seed: int = 0) -> JoinedTakes:
    """About this long, ending between two tokens. `noisy` adds babble at 10 dB."""
    rng = np.random.default_rng(seed)
    count = int(seconds / _SHORTEST_TOKEN_WITH_GAP) + 1
    whole = join(random.Random(seed).choices(new_voices(bench), k=count), rng)
    count = max(int(np.searchsorted(whole.bounds[:, 1], seconds)), 1)
    samples = whole.samples[: int((whole.bounds[count - 1, 1] + 0.35) * RATE)]
    samples = babble(bench).spoil(samples, rng) if noisy else samples
    return JoinedTakes(samples, whole.takes[:count], whole.bounds[:count])


def reading_session(bench: Bench, seconds: float, noisy: bool = False) -> tuple[Floats, list[str]]:
    """Children's whole sentences for at least this long, and their text."""
    spoken = corpora.utterances(bench.corpora / "reading")
    children = cycle(each for each in spoken if each.part == "test" and each.is_child)
    clips, sentences, length = [], [], 0
    while length < seconds * RATE:
        utterance = next(children)
        clip = corpora.load(utterance.path)
        clips.append(clip * np.float32(SPEECH_LEVEL / speech_level(clip)))
        sentences.append(f"{utterance.text.capitalize()}.")
        length += len(clip)
    samples = np.concatenate(clips)
    return babble(bench).spoil(samples, np.random.default_rng(0)) if noisy else samples, sentences
