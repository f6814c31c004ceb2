"""Token mode's accuracy beside the published method, on voices and noises left out of training."""

from collections import Counter, defaultdict

import numpy as np
import scipy.ndimage

from benchmarks.bench import Bench
from benchmarks.inputs import new_voices
from tonelark.audio.resample import RATE
from tonelark.learn import corpora
from tonelark.learn.tokens.conditions import DISTORTIONS
from tonelark.learn.tokens.evaluate import compare_models
from tonelark.learn.tokens.index import Take, select
from tonelark.learn.tokens.score import hear, tokens_in

_PAPERS_VOWELS = ["e", "i", "u"]
_PIECE_SECONDS = 0.4
_CLIP_SECONDS = 5


def tokens(bench: Bench) -> None:
    _compare(bench, "The paper's task (e, i, u)", ["quiet"], _PAPERS_VOWELS, None)
    _compare(bench, "Every final", ["quiet", "babble"], None, None if bench.full else 150)


def distortions(bench: Bench) -> None:
    _compare(bench, "Every final", ["quiet", *DISTORTIONS], None, 200 if bench.full else 30)


def _compare(
    bench: Bench, task: str, conditions: list[str], vowels: list[str] | None, most: int | None
) -> None:
    takes = select(new_voices(bench), vowels, most)
    tables = compare_models(takes, bench.models, conditions, vowels, bench.corpora, bench.out)
    for title, rows in tables:
        bench.table(f"{task}. {title}", rows)


def gender(bench: Bench) -> None:
    """No corpus has isolated syllables by many voices, so these are pieces of English sentences."""
    groups = defaultdict(list)
    for corpus in ("reading", "native-reading"):
        for each in corpora.utterances(bench.corpora / corpus):
            if each.part == "test":
                young = "children to 10" if (each.age or 0) <= 10 else "children of 11 to 15"
                groups[young if each.is_child else f"adults of {corpus}"].append(each)
    rows = []
    for group, spoken in sorted(groups.items()):
        takes, taken = [], Counter[str]()
        for each in spoken:
            taken[each.speaker] += 1
            if taken[each.speaker] <= (20 if bench.full else 12):
                takes.append(_loudest_piece(each))
        for model, heard in hear(takes, bench.models).items():
            right = defaultdict(list)
            for take, token in zip(heard.takes, heard.tokens, strict=True):
                right[take.speaker].append(token is not None and token.gender == take.gender)
            shares = np.array([np.mean(own) for own in right.values()])
            figures = {"tokens right": shares.mean(), "speakers right": (shares > 0.5).mean()}
            who = {"voices": group, "speakers": len(shares), "model": model}
            rows.append(who | figures | {"worst speaker": shares.min()})
    bench.table("Gender of new speakers, from syllable-sized pieces of their reading", rows)


def _loudest_piece(utterance: corpora.Utterance) -> Take:
    power = np.square(corpora.load(utterance.path))
    centre = scipy.ndimage.uniform_filter1d(power, int(_PIECE_SECONDS * RATE)).argmax() / RATE
    start = max(centre - _PIECE_SECONDS / 2, 0)
    adult = "female" if utterance.sex.lower().startswith("f") else "male"
    voice = "child" if utterance.is_child else adult
    return Take(utterance.path, utterance.speaker, voice, "", "", start, start + _PIECE_SECONDS)


def noises(bench: Bench) -> None:
    rows, size = [], _CLIP_SECONDS * RATE
    for part, kinds, every in (("test", "left out", 1), ("train", "trained on", 3)):
        clips = [
            (path.stem if path.parent.name == "ambience" else path.parent.name, sound[at:][:size])
            for path in corpora.noise_files(bench.corpora, part)[:: 1 if bench.full else every]
            for sound in [corpora.load(path)]
            for at in range(0, min(len(sound) - RATE, 10 * size), size)
        ]
        for model in bench.models:
            fooled = Counter(
                kind
                for kind, clip in clips
                if not all(token.review for token in tokens_in(clip, model=model))
            )
            rows.append(
                {
                    "kinds of noise": kinds,
                    "clips": len(clips),
                    "model": model,
                    "no confident token": 1 - fooled.total() / len(clips),
                    "fooled by": ", ".join(f"{kind} {n}" for kind, n in fooled.most_common(4)),
                }
            )
    bench.table(f"Noise clips of {_CLIP_SECONDS} s in which every token is marked `review`", rows)
