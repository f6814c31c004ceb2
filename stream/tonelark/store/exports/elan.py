"""ELAN annotation documents."""

import mimetypes
import re
from pathlib import Path

from pympi.Elan import Eaf, to_string

from tonelark.review.recording import Recording
from tonelark.store.exports.tiers import tiers

_NOT_XML = re.compile(r"[\x00-\x1f\ufffe\uffff]")
_POINT_MILLISECONDS = 10
"""ELAN has no instants."""


def eaf(recording: Recording) -> bytes:
    document = Eaf(author="Tonelark")
    document.remove_tier("default")
    if isinstance(audio := recording.audio, Path):
        kind = mimetypes.guess_type(audio)[0] or "audio/*"
        document.add_linked_file(audio.resolve().as_uri(), f"./{audio.name}", kind)
    for tier in tiers(recording):
        document.add_tier(tier.name, part=recording.who and _NOT_XML.sub(" ", recording.who))
        for span in tier.spans:
            start = round(span.start * 1000)
            end = start + _POINT_MILLISECONDS if tier.points else round(span.end * 1000)
            if start < end:
                document.add_annotation(tier.name, start, end, _NOT_XML.sub(" ", span.label))
    # ELAN numbers a person's new annotations from here.
    document.properties = [("lastUsedAnnotationId", document.maxaid)]
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{to_string(document)}'.encode()
