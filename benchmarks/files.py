"""The Python interface beside the usual stack: whole recordings, and live chunks."""

from functools import partial
from typing import Any

import soxr

from benchmarks.bench import Bench, cpu_seconds
from benchmarks.inputs import reading_session, token_session
from benchmarks.peers import UsualStack
from tonelark.analyzer import Analyzer, advance
from tonelark.audio.resample import RATE
from tonelark.state import Floats

_CHUNK_SECONDS = 0.04
_SHORT_SECONDS = 4
_TOGETHER = 50


def run(bench: Bench) -> None:
    stack, long = UsualStack(bench.corpora), 300 if bench.full else 30
    inputs = [(_SHORT_SECONDS, False, RATE), (long, False, RATE), (long, True, RATE)]
    inputs += [(long, False, 44_100), (long, False, 48_000)]
    tokens, reading = [], []
    for seconds, noisy, rate in inputs:
        samples = soxr.resample(token_session(bench, seconds, noisy).samples, RATE, rate)
        extra = {"paper's method": {"model": "paper"}}
        tokens.append(_row(bench, samples, rate, noisy, stack.tokens, {}, extra))
        samples, text = reading_session(bench, seconds, noisy)
        options = {"mode": "reading", "text": text, "words": False}
        extra = {"with words": options | {"words": True}}
        samples = soxr.resample(samples, RATE, rate)
        reading.append(_row(bench, samples, rate, noisy, stack.reading, options, extra))
    unit = "ms of CPU per second of audio"
    bench.table(f"Token mode beside Silero, Praat and three SVMs: {unit}", tokens)
    bench.table(f"Reading mode without words, beside Silero and Praat: {unit}", reading)


def _row(
    bench: Bench,
    samples: Floats,
    rate: int,
    noisy: bool,
    peer: Any,
    options: dict[str, Any],
    extra: dict[str, dict[str, Any]],
) -> dict[str, object]:
    seconds, chunk = len(samples) / rate, round(_CHUNK_SECONDS * rate)
    opening = samples[: _SHORT_SECONDS * rate]

    def cost(work: Any, audio_seconds: float = seconds) -> float:
        # The best of three, of which the first also loads the models.
        return 1000 * min(cpu_seconds(work) for _ in range(3)) / audio_seconds

    usual = cost(partial(peer, samples, rate))
    whole = cost(partial(_annotate, samples, rate, len(samples), 1, options))
    together = partial(_annotate, opening, rate, chunk, _TOGETHER, options)
    return {
        "input": f"{seconds:.0f} s, {'babble' if noisy else 'quiet'}, {rate / 1000:g} kHz",
        "usual stack": usual,
        "whole": whole,
        "times cheaper": usual / whole,
        "40 ms chunks": cost(partial(_annotate, samples, rate, chunk, 1, options)),
        f"{_TOGETHER} streams of them": cost(together, _TOGETHER * len(opening) / rate),
        **{
            name: cost(partial(_annotate, samples, rate, len(samples), 1, own))
            for name, own in extra.items()
        },
    }


def _annotate(
    samples: Floats, rate: int, chunk: int, streams: int, options: dict[str, Any]
) -> None:
    analyzers = [Analyzer(rate=rate, **options) for _ in range(streams)]
    for at in range(0, len(samples), chunk):
        for analyzer in analyzers:
            analyzer.feed(samples[at : at + chunk])
        # As `push` and the service do.
        advance([analyzer for analyzer in analyzers if not analyzer.slack])
    for analyzer in analyzers:
        analyzer.finish()
