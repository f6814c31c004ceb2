"""The limits on what people type: in prompt lists, corrections and the store's records."""

import unicodedata
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints

from tonelark.settings import MAX_STREAM_SECONDS


class Fields(BaseModel):
    """What a user gives for a record."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


def without_nul(text: str) -> str:
    return text.replace("\0", "\N{REPLACEMENT CHARACTER}")


def tidy_name(name: str) -> str:
    """One spelling for names that look the same, so that one child is one speaker."""
    return " ".join(unicodedata.normalize("NFC", without_nul(name)).split()) or name


Name = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=200),
    AfterValidator(tidy_name),
]
Count = Annotated[int, Field(ge=0, le=1_000_000)]
Repetitions = Annotated[int, Field(ge=1, le=100)]
Seconds = Annotated[float, Field(ge=0, le=MAX_STREAM_SECONDS)]
