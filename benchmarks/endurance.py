"""Whether cost and memory stay flat: one stream for an hour, or for the limit of eight."""

import gc
import tracemalloc
from functools import partial

import psutil

from benchmarks.bench import Bench, cpu_seconds
from benchmarks.inputs import reading_session, token_session
from tonelark.analyzer import Analyzer
from tonelark.audio.resample import RATE
from tonelark.settings import MAX_STREAM_SECONDS, MAX_TEXT_CHARACTERS
from tonelark.state import Floats

_LAP_SECONDS = 60
_WARM_UP_LAPS = 2
_IDLE_STREAMS = 20


def run(bench: Bench) -> None:
    seconds = MAX_STREAM_SECONDS if bench.full else 3600
    speech, sentences = reading_session(bench, _LAP_SECONDS)
    laps_of_text = min(seconds // _LAP_SECONDS, MAX_TEXT_CHARACTERS // len("".join(sentences)))
    reading = {"mode": "reading", "text": sentences * laps_of_text}
    tokens = token_session(bench, _LAP_SECONDS).samples
    cases = {
        "tokens": (tokens, {}),
        "tokens, endless speech": (speech, {}),
        "tokens, endless silence": (0 * tokens, {}),
        "reading": (speech, reading | {"words": False}),
        "reading with words": (speech, reading),
    }
    chosen = cases if bench.full else {name: cases[name] for name in ("tokens", "reading")}
    rows = [{"stream": name, **_follow(*case, seconds)} for name, case in chosen.items()]
    bench.table(f"One stream for {seconds // 3600} h: its first and last tenths", rows)
    opened = {"tokens": (tokens, {}), "reading with words": (speech, reading | {"text": sentences})}
    rows = [{"stream": name, "MB each": _megabytes_each(*case)} for name, case in opened.items()]
    bench.table(f"Memory of {_IDLE_STREAMS} open streams, beyond the models that they share", rows)


def _follow(lap: Floats, options: dict[str, object], seconds: float) -> dict[str, float]:
    analyzer, lap_seconds = Analyzer(**options), len(lap) / RATE
    costs, resident, saved = [], [], []
    for _ in range(int(seconds / lap_seconds)):
        costs.append(1000 * cpu_seconds(partial(analyzer.push, lap)) / lap_seconds)
        resident.append(_resident_megabytes())
        saved.append(len(analyzer.save()) / 1000)
    tenth = len(costs) // 10
    return {
        "CPU ms a second, first": sum(costs[_WARM_UP_LAPS:][:tenth]) / tenth,
        "last": sum(costs[-tenth:]) / tenth,
        "process growth in MB, first": resident[tenth] - resident[_WARM_UP_LAPS],
        "all the rest": resident[-1] - resident[tenth],
        "checkpoint kB, first": max(saved[:tenth]),
        "largest": max(saved),
    }


def _megabytes_each(lap: Floats, options: dict[str, object]) -> float:
    def opened() -> Analyzer:
        analyzer = Analyzer(**options)
        analyzer.push(lap[: 5 * RATE])
        return analyzer

    opened()
    # Traced, because the process may reuse memory that it has freed and not grow at all.
    tracemalloc.start()
    streams = [opened() for _ in range(_IDLE_STREAMS)]
    gc.collect()
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return held / 1e6 / len(streams)


def _resident_megabytes() -> float:
    return psutil.Process().memory_info().rss / 1e6
