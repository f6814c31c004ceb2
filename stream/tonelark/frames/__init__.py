"""The 10 ms front end: one spectrum a frame feeds every measurement."""

from tonelark.frames.table import STEP, Frames

__all__ = ["STEP", "Frames"]
