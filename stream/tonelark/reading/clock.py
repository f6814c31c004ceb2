"""The examiner's clock: how long a reading is timed, and how it ended."""

from msgspec.structs import replace

from tonelark.events import Clock, Ending

MINUTE, HESITATION_SECONDS = 60.0, 3.0
_NEARLY_ALL = 0.9
"""Of the time allowed. A recording of one minute starts a moment before the reader does."""


def timed_seconds(clock: Clock) -> float:
    untimed = (min(end, clock.stop) - max(start, clock.start) for start, end in clock.untimed)
    return round(clock.stop - clock.start - sum(max(each, 0) for each in untimed), 2)


def time_up(clock: Clock, limit: float | None) -> float:
    """When the reader has had the limit, or else a minute."""
    time = clock.start + (limit or MINUTE)
    for start, end in clock.untimed:
        if start < time:
            time += max(end - max(start, clock.start), 0)
    return time


def stopped(
    read: Clock, finished: bool, seconds: float, limit: float | None
) -> tuple[Clock, Ending]:
    """The clock after `seconds` of audio, given the one that `read` from first word to last."""
    up, stop = time_up(read, limit), read.stop
    if read.self_paced and not finished:
        stop = max(stop, min(up, seconds))
    clock = replace(read, stop=round(min(stop, up) if limit else stop, 2))
    return clock, ending_of(clock, finished, limit)


def ending_of(clock: Clock, finished: bool, limit: float | None) -> Ending:
    if any(clock.start < time <= clock.stop + HESITATION_SECONDS for time in clock.gaps):
        return "cut_off"
    if finished:
        return "finished"
    allowed = limit or (MINUTE if clock.self_paced else float("inf"))
    return "timed_out" if timed_seconds(clock) >= _NEARLY_ALL * allowed else "cut_off"
