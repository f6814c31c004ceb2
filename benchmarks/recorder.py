"""A recorder's CPU and memory: in real time, and over a school day played as fast as it goes."""

import asyncio
import multiprocessing
import subprocess
import sys
import tempfile
import time
from collections.abc import AsyncIterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import psutil
import soundfile
import soxr

from tonelark.audio.files import AudioFile
from tonelark.mqtt import Broker
from tonelark_clients.microphone import Block
from tonelark_clients.playback import FileSource
from tonelark_clients.recorder.options import Options
from tonelark_clients.recorder.recorder import Recorder
from tonelark_clients.recorder.sessions import BLOCK_SECONDS
from tonelark_clients.recorder.spool import Spool

if TYPE_CHECKING:
    from benchmarks.bench import Bench

_MICROPHONE_RATE = 48_000
_PERIODS, _PERIODS_OFFLINE = 7, 4


def run(bench: "Bench") -> None:
    # Late, so that the process whose memory is measured loads none of it.
    from benchmarks.inputs import reading_session, token_session
    from tests.support.broker import Mosquitto

    seconds = 60 if bench.full else 12
    speech, sentences = reading_session(bench, seconds)
    sessions = {"tokens": token_session(bench, seconds).samples, "reading": speech}
    with tempfile.TemporaryDirectory() as scratch, Mosquitto(Path(scratch)) as broker:
        files = {mode: Path(scratch, f"{mode}.wav") for mode in sessions}
        for mode, samples in sessions.items():
            heard = soxr.resample(samples, 16_000, _MICROPHONE_RATE)
            soundfile.write(files[mode], heard, _MICROPHONE_RATE)
        files["reading"].with_suffix(".txt").write_text("\n".join(sentences), "utf-8")
        bench.table(
            "`tonelark record` in real time: constant speech at 48 kHz, published to Mosquitto",
            [_real_time(mode, file, broker.url) for mode, file in files.items()],
        )
        period = 3600 if bench.full else 60
        for mode, file in files.items():
            broker.stop()
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
                day = fresh.submit(school_day, mode, file, period, broker.url)
                while not (day.done() or _noon(file).exists()):
                    time.sleep(0.2)
                broker.start()
                rows = day.result()
            bench.table(f"A recorder's day of speech, offline until noon: {mode}", rows)


def _real_time(mode: str, file: Path, broker: str) -> dict[str, object]:
    options = ["--device", mode, "--mode", mode, "--mqtt", broker, "--input", str(file)]
    command = ["-m", "tonelark_clients", "record", "--data", str(file.with_suffix("")), *options]
    with psutil.Popen([sys.executable, *command], stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if "Listening" in line)
        time.sleep(2)
        process.cpu_percent()
        time.sleep(soundfile.info(file).duration - 4)
        share, memory = process.cpu_percent(), process.memory_info().rss
        process.communicate()
    return {"mode": mode, "% of a core": share, "MB": round(memory / 1e6)}


def _noon(lesson: Path) -> Path:
    """The file by which a day's process says that the broker may come back."""
    return lesson.with_suffix(".noon")


class _Day(FileSource):
    """The same lesson over and over, with a look at the process after each period."""

    def __init__(self, file: Path, period: float, spool: Spool, folder: Path) -> None:
        super().__init__(file)
        self._period, self._spool, self._folder = period, spool, folder
        self.rows: list[dict[str, Any]] = []

    async def __aiter__(self) -> AsyncIterator[Block]:
        for number in range(1, _PERIODS + 1):
            began, heard = time.process_time(), 0.0
            while heard < self._period:
                with AudioFile(self._file.path) as lesson:
                    for block in lesson.blocks(BLOCK_SECONDS):
                        heard += len(block) / self.rate
                        await asyncio.sleep(0)
                        yield block
            self._note(f"{number * self._period / 60:.0f} min", began, heard)
            if number == _PERIODS_OFFLINE:
                _noon(self._file.path).touch()

    def _note(self, after: str, began: float, heard: float) -> None:
        on_disk = sum(file.stat().st_size for file in self._folder.iterdir())
        self.rows.append(
            {
                "after": after,
                "% of a core": f"{100 * (time.process_time() - began) / heard:.2f}",
                "MB": f"{psutil.Process().memory_info().rss / 1e6:.1f}",
                "events waiting": len(self._spool),
                "spool, MB": f"{on_disk / 1e6:.1f}",
            }
        )


def school_day(mode: str, file: Path, period: float, broker: str) -> list[dict[str, Any]]:
    folder, session = file.with_name(f"{mode}-day"), {"mode": mode}
    if mode == "reading":
        session["text"] = "\n".join([file.with_suffix(".txt").read_text("utf-8")] * 100)

    options = Options(mode, folder, Broker.parse(broker), session)
    with closing(Spool(folder, options.spool_bytes)) as spool:
        day = _Day(file, period, spool, folder)
        asyncio.run(Recorder(options, day, spool).run())
        return day.rows
