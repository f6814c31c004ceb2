"""The command line: how fast it starts, and what a second core adds."""

import shutil
import tempfile
from pathlib import Path

import soundfile

from benchmarks.bench import Bench
from benchmarks.inputs import reading_session, token_session
from benchmarks.programs import timed_command
from tonelark.audio.resample import RATE

_FILE_SECONDS = 120


def run(bench: Bench) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        _start_up(bench, folder)
        _jobs(bench, folder)


def _start_up(bench: Bench, folder: Path) -> None:
    commands = {
        "--help": ["--help"],
        "annotate 3 s of tokens": ["annotate", _write(bench, "tokens", 3, folder / "tokens")],
        "annotate a sentence": [
            *("annotate", _write(bench, "reading", 3, folder / "reading")),
            *("--mode", "reading"),
        ],
    }
    rows = []
    for name, arguments in commands.items():
        runs = sorted(timed_command(*arguments) for _ in range(9 if bench.full else 3))
        wall, cpu = runs[len(runs) // 2]
        rows.append({"command": name, "seconds": wall, "CPU seconds": cpu})
    bench.table("A new process, from start to exit: the median run", rows)


def _jobs(bench: Bench, folder: Path) -> None:
    """Start-up is inside the timing, so it takes hours of audio to show all that a core adds."""
    rows = []
    for mode, copies in (("tokens", 12), ("tokens", 120 if bench.full else 60), ("reading", 12)):
        own = folder / f"{copies}-{mode}"
        _write(bench, mode, _FILE_SECONDS, own / "0")
        for copy in range(1, copies):
            shutil.copytree(own / "0", own / str(copy))
        seconds = copies * soundfile.info(own / "0" / "session.wav").duration
        (one, cpu), (two, _) = (
            timed_command("annotate", own, "--mode", mode, "--format", "jsonl", "--jobs", jobs)
            for jobs in (1, 2)
        )
        rows.append(
            {
                "mode": mode,
                "minutes of audio": round(seconds / 60),
                "CPU ms a second": 1000 * cpu / seconds,
                "seconds, 1 job": one,
                "seconds, 2 jobs": two,
                "speed-up": one / two,
            }
        )
    bench.table("`annotate` on a folder of WAV files, start-up included; reading has words", rows)


def _write(bench: Bench, mode: str, seconds: float, folder: Path) -> Path:
    folder.mkdir(parents=True)
    if mode == "tokens":
        samples = token_session(bench, seconds).samples
    else:
        samples, sentences = reading_session(bench, seconds)
        (folder / "session.txt").write_text("\n".join(sentences), encoding="utf-8")
    soundfile.write(folder / "session.wav", samples, RATE)
    return folder / "session.wav"
