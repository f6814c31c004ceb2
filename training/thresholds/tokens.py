"""Scores the endpointer's numbers on isolated syllables, under the tuning speakers' babble."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from tonelark.frames import STEP
from tonelark.frames.front_end import measure_whole
from tonelark.learn import augment
from tonelark.learn.tokens.index import read_index, select
from tonelark.learn.tokens.sessions import SPEECH_LEVEL, join, match, sittings
from tonelark.tokens.endpoint import Endpointer, EndpointFit

_CLOSE_SECONDS = 0.04


def endpointer_score(corpora: Path, per_speaker: int) -> Callable[[EndpointFit], float]:
    """The mean of cutting F1 and the share of all true boundaries found within 40 ms."""
    rng, surroundings = np.random.default_rng(0), augment.Surroundings.of(corpora, "tune", 40)
    examples = []
    for sitting in sittings(select(read_index(corpora / "tokens/index.csv"), None, per_speaker)):
        joined = join(sitting, rng)
        quiet, babble = joined.samples, surroundings.babble(len(joined.samples), rng)
        noisy = augment.add_at(quiet, babble, 10, SPEECH_LEVEL)
        for samples in (quiet, noisy, augment.reverberate(quiet, rng, 0.4, 10)):
            examples.append((measure_whole(samples), joined.bounds))

    def score(fit: EndpointFit) -> float:
        true = cut = matched = close = 0
        for frames, bounds in examples:
            endpointer = Endpointer(fit=fit)
            tokens = [each.frames for each in endpointer.step(frames) + endpointer.finish()]
            found = np.reshape([(t.first, t.stop) for t in tokens if t is not None], (-1, 2)) * STEP
            places = match(bounds, found)
            errors = found[places[places >= 0]] - bounds[places >= 0]
            true, cut, matched = true + len(bounds), cut + len(found), matched + len(errors)
            close += int((np.abs(errors).round(3) <= _CLOSE_SECONDS).sum())
        return (2 * matched / (true + cut) + close / (2 * true)) / 2

    return score
