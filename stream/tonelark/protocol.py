"""What clients say to the service, and what the service says besides a stream's events."""

from enum import IntEnum
from typing import Annotated, Any, Literal, get_args

import msgspec
from msgspec import Meta, Struct

from tonelark.errors import TonelarkError
from tonelark.events import PROTOCOL, Event
from tonelark.settings import MAX_TEXT_CHARACTERS, Name, Seconds, Settings, parse_fields

MAX_MESSAGE_BYTES = 2**20
MAX_STREAMS = 1000
IDLE_SECONDS = 60
RESUME_SECONDS = 600

Encoding = Literal["s16le", "f32le", "mulaw", "container"]
StreamState = Literal["live", "interrupted", "ended"]
Seq = Annotated[int, Meta(ge=0, lt=2**31)]


class Start(Settings, tag_field="type", tag="start", kw_only=True):
    """Opens a stream, or with `resume` continues one."""

    encoding: Encoding = "s16le"
    key: Name | None = None
    keep_audio: bool = False
    study: Name | None = None
    """The id of the class or study, where the key does not settle it."""
    title: Name | None = None
    """Of the passage or prompt script."""
    resume: Name | None = None
    after: Seq | None = None
    """With `resume`: replay the annotations that follow this `seq`."""


class _Control(Struct, tag_field="type", forbid_unknown_fields=True):
    pass


class Mark(_Control, tag="mark"):
    """From here in the audio, the screen shows this sentence, counted from 0."""

    sentence: Annotated[int, Meta(ge=0, le=MAX_TEXT_CHARACTERS)]


class Gap(_Control, tag="gap"):
    """The client lost audio here. 0 seconds: it cannot tell how much."""

    seconds: Seconds = 0


class Keepalive(_Control, tag="keepalive"):
    """Holds an idle stream open."""


class End(_Control, tag="end"):
    """Flushes everything, and asks for the `summary`."""


Request = Start | Mark | Gap | Keepalive | End
_REQUESTS = {kind.__struct_config__.tag: kind for kind in get_args(Request)}


class Presence(Struct, tag_field="type", tag="presence"):
    """For viewers: whether a stream's client is connected."""

    stream: str
    device: str
    study: str
    state: StreamState


class RecorderStatus(Struct, tag_field="type", tag="device"):
    """For viewers: a recorder has joined or left the broker."""

    device: str
    online: bool


class Stored(Struct):
    """For a recorder: the service has stored this one event."""

    stream: str
    seq: int


View = Event | Presence | RecorderStatus
decode_view = msgspec.json.Decoder[View](View).decode


class Close(IntEnum):
    """The websocket close codes that the service uses."""

    DONE = 1000
    IDLE = 1001
    REFUSED = 1008
    RESTARTING = 1012
    TRY_LATER = 1013


_BROKEN_FRAMES = (1002, 1003, 1007, 1009)
_PASSING_FAULTS = {
    "restarting": Close.RESTARTING,
    "capacity": Close.TRY_LATER,
    "disk_full": Close.TRY_LATER,
    "store_unavailable": Close.TRY_LATER,
}


def close_code(error: TonelarkError) -> Close:
    return _PASSING_FAULTS.get(error.code, Close.REFUSED)


def may_resume(close_code: int | None) -> bool:
    """Whether a client whose connection ended like this should reconnect and resume."""
    return close_code not in (Close.DONE, Close.REFUSED, *_BROKEN_FRAMES)


def encode_request(request: Request) -> str:
    return msgspec.json.encode(request).decode()


def check_size(message: str | bytes) -> None:
    size = len(message.encode(errors="replace") if isinstance(message, str) else message)
    if size > MAX_MESSAGE_BYTES:
        raise TonelarkError(
            "limit", f"A message has {size:,} bytes; the limit is 1 MiB. Send smaller ones."
        )


def parse_request(text: str | bytes) -> Request:
    check_size(text)
    try:
        fields = msgspec.json.decode(text, type=dict[str, Any])
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise TonelarkError(
            "bad_message",
            f'A text message must be one JSON object, such as {{"type": "start"}}: {error}. '
            "Send audio in binary messages.",
        ) from None
    name = fields.get("type")
    if not isinstance(name, str) or name not in _REQUESTS:
        raise TonelarkError(
            "bad_message", f"A message's `type` must be one of: {', '.join(_REQUESTS)}."
        )
    request: Request = parse_fields(fields, _REQUESTS[name])
    return request


def json_schema() -> dict[str, Any]:
    """Every message of the protocol, under the name of the way that it travels."""
    ways = {"FromClient": Request, "ToClient": Event, "ToViewer": View, "ToRecorder": Stored}
    schemas, parts = msgspec.json.schema_components(ways.values(), ref_template="#/$defs/{name}")
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": f"Tonelark protocol {PROTOCOL}",
        "anyOf": [{"$ref": f"#/$defs/{way}"} for way in ways],
        "$defs": dict(zip(ways, schemas, strict=True)) | parts,
    }


if __name__ == "__main__":
    print(msgspec.json.format(msgspec.json.encode(json_schema())).decode())
