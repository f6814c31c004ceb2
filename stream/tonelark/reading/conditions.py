"""Whether the audio can support a judgement. A dead microphone is not a poor reader."""

from typing import Literal

from msgspec import Struct, field

from tonelark.frames import STEP
from tonelark.reading.syllables.tracker import BLOCK, Block, SyllableTracker

Trouble = Literal["", "dead", "loud"]

_REMEMBERED_BLOCKS = 40
_DEAD_DB, _FAINT_DB = 0, 25
_DROP_DB = 20
"""A live microphone never turns faint and falls this far below the room's own sound."""
_LEAST_CONTRAST_DB = 11
_CLEAR_CONTRAST_DB = 22
_LOUD_DB = 60


class Conditions(Struct):
    quietest: list[float] = field(default_factory=list)
    """The lowest level in each recent block."""
    dead_below: float = _DEAD_DB
    dead_seconds: float = 0

    def watch(self, block: Block) -> None:
        self.quietest.append(min(block.levels))
        del self.quietest[:-_REMEMBERED_BLOCKS]
        dead = max(block.levels) < self.dead_below
        self.dead_seconds = (self.dead_seconds + BLOCK * STEP) * dead

    def note_voice(self) -> None:
        self.dead_below = max(_DEAD_DB, min(min(self.quietest, default=0) - _DROP_DB, _FAINT_DB))

    @property
    def background(self) -> float:
        """dB: what is left in the recent dips between sounds."""
        return sorted(self.quietest or [_DEAD_DB])[len(self.quietest) // 6]

    def is_noisy(self, tracker: SyllableTracker) -> bool:
        """Whether noise or echo fills the dips between the reader's sounds."""
        return tracker.level is None or tracker.level - self.background < _CLEAR_CONTRAST_DB

    def trouble(self, tracker: SyllableTracker, seconds: float) -> Trouble:
        """What has spoiled the last `seconds`, if anything."""
        if self.dead_seconds and self.dead_seconds >= 0.8 * seconds - 0.5:
            return "dead"
        limit = _LOUD_DB if tracker.level is None else tracker.level - _LEAST_CONTRAST_DB
        return "loud" if self.background > limit else ""
