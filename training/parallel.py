"""Spreads the making of examples over the cores that this process may use."""

import multiprocessing
import os
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

Job, Result = TypeVar("Job"), TypeVar("Result")
_work: Callable[[Any], Any]


def in_parallel(work: Callable[[Job], Result], jobs: Iterable[Job]) -> Iterator[Result]:
    """`map`, in forked processes: `work` may hold gigabytes of clips, and is never copied."""
    global _work
    _work = work
    cores = len(os.sched_getaffinity(0))
    with multiprocessing.get_context("fork").Pool(cores, threadpool_limits, [1]) as pool:
        yield from pool.imap(_do, jobs, chunksize=4)


def _do(job: Any) -> Any:
    return _work(job)
