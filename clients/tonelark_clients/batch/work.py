"""Analyses a batch on every core, and gives the results in its order."""

import gc
import multiprocessing
import os
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from tonelark.analyzer import BATCHES_A_STEP, Analyzer, advance
from tonelark.audio.files import AudioFile
from tonelark.errors import TonelarkError
from tonelark.events import Annotation, Error, Message, decode_event, encode_event
from tonelark_clients.batch.dates import recorded_at
from tonelark_clients.batch.plan import Job, as_text

Results = Iterator[Iterator[Message]]
"""Each job's events. Read one job's to their end before asking for the next."""
OnProgress = Callable[[float], None]
"""Told what share of a file has just been done."""

_LARGEST_SHARE = 16
"""Files that go to a process at once. More would save little, and leave cores idle at the end."""


def unwatched(_share: float) -> None:
    """The `OnProgress` of work that nobody watches."""


def analyse(job: Job, progress: OnProgress = unwatched) -> Iterator[Message]:
    """One recording's events. The last is its `summary`, or an `error`."""
    seq = 0
    try:
        for event in _events(job, progress):
            seq = event.seq if isinstance(event, Annotation) else seq
            yield event
    # One recording must not cost the others their results, whatever goes wrong in it.
    except Exception as error:
        message = f"Tonelark failed on this recording ({error!r}). Please report it."
        yield Error(stream=job.stream, seq=seq + 1, code="internal", message=as_text(message))


def _events(job: Job, progress: OnProgress) -> Iterator[Message]:
    analyzer, left = None, 1.0
    try:
        if job.path.is_dir():
            raise TonelarkError("bad_audio", f"There are no recordings in '{job.path}'.")
        with AudioFile(job.path) as file:
            settings = job.settings()
            settings["started_at"] = recorded_at(job.path, file.seconds)
            analyzer = Analyzer(
                rate=file.rate, channels=file.channels, stream=job.stream, **settings
            )
            for number, block in enumerate(file.blocks(), 1):
                analyzer.feed(block)
                if number % BATCHES_A_STEP == 0:
                    yield from advance([analyzer])[0]
                share = min(left, len(block) / file.rate / file.seconds) if file.seconds else 0
                left -= share
                progress(share)
        yield from analyzer.finish()
    except TonelarkError as error:
        problem = TonelarkError(error.code, as_text(error.message))
        if analyzer:
            yield from analyzer.fail(problem)
        else:
            yield Error(stream=job.stream, seq=1, code=problem.code, message=problem.message)
    finally:
        progress(left)


@contextmanager
def working(jobs: Sequence[Job], processes: int | None, progress: OnProgress) -> Iterator[Results]:
    processes = min(processes or _cores(), len(jobs))
    # Collecting would copy the libraries' pages into each process, and slow the exit.
    gc.freeze()
    if processes == 1:
        yield (analyse(job, progress) for job in jobs)
        return
    # A forked process starts with the libraries and models loaded, but only Linux forks safely.
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    with TemporaryDirectory(prefix="tonelark-") as folder:
        spools = [Path(folder, str(number)) for number in range(len(jobs))]
        pool = ProcessPoolExecutor(
            processes, context, signal.signal, (signal.SIGINT, signal.SIG_DFL)
        )
        try:
            share = max(1, min(_LARGEST_SHARE, len(jobs) // (16 * processes)))
            done = pool.map(_spool, jobs, spools, chunksize=share)
            yield (_unspool(spool, progress) for spool in done)
        except BrokenExecutor:
            raise TonelarkError("crashed", "A process was killed. Try fewer --jobs.") from None
        finally:
            pool.shutdown(cancel_futures=True)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _spool(job: Job, spool: Path) -> Path:
    """Results wait their turn on disk, so that long files take no more memory than short ones."""
    with spool.open("wb") as file:
        file.writelines(encode_event(event) + b"\n" for event in analyse(job))
    return spool


def _unspool(spool: Path, progress: OnProgress) -> Iterator[Message]:
    with spool.open("rb") as file:
        yield from map(decode_event, file)
    spool.unlink()
    progress(1)
