"""Writes a Praat TextGrid, with the tiers of the user's own if there is one."""

from praatio.utilities.constants import INTERVAL_TIER, POINT_TIER
from praatio.utilities.textgrid_io import getTextgridAsStr

from tonelark.materials.textgrids import Grid, read_textgrid
from tonelark.review.recording import Recording
from tonelark.store.exports.files import Names
from tonelark.store.exports.tiers import SHORTEST_SECONDS, tiers


def textgrid(recording: Recording) -> bytes:
    grid: Grid = (
        read_textgrid(recording.textgrid) if recording.textgrid else {"xmax": 0, "tiers": []}
    )
    ours = tiers(recording)
    seconds = recording.summary.seconds if recording.summary and not recording.textgrid else 0
    ends = (span.end for tier in ours for span in tier.spans)
    grid["xmin"], grid["xmax"] = 0, max(SHORTEST_SECONDS, grid["xmax"], seconds, *ends)
    names = Names()
    for tier in grid["tiers"]:
        names.new(tier["name"])
    for tier in ours:
        entries = [span[1:] if tier.points else span for span in tier.spans]
        kind = POINT_TIER if tier.points else INTERVAL_TIER
        grid["tiers"].append({"class": kind, "name": names.new(tier.name), "entries": entries})
    for tier in grid["tiers"]:
        tier.update(xmin=0, xmax=grid["xmax"])
    return str(getTextgridAsStr(grid, "long_textgrid", includeBlankSpaces=True)).encode()
