"""Events cut down for microcontrollers, whose MQTT libraries drop packets over 256 bytes."""

import msgspec

PACKET_BYTES = 256

_HEADER_BYTES = 10
"""The fixed header, the topic's length, a packet id and MQTT 5's empty properties."""
# Each type's fields, in the order in which they claim the room.
_FIELDS = {
    "stream_start": "mode",
    "speech_start": "time",
    "speech_end": "time",
    "token": "tone vowel gender review index start end",
    "pause": "start end",
    "sentence": "index syllables expected_syllables start end",
    "word": "index label error text",
    "skill": "category fluency wcpm final ending",
    "warning": "code",
    "error": "code",
    "summary": "seconds tokens sentences category fluency wcpm ending",
}


def compact(topic: str, payload: bytes) -> bytes | None:
    """The event's chief fields, under their usual names, for as long as they fit."""
    event = msgspec.json.decode(payload)
    if event["type"] not in _FIELDS:
        return None
    room = PACKET_BYTES - _HEADER_BYTES - len(topic.encode())
    kept: dict[str, object] = {}
    for name in ("seq", *_FIELDS[event["type"]].split(), "type", "stream"):
        if name in event and len(msgspec.json.encode(kept | {name: event[name]})) <= room:
            kept[name] = event[name]
    return msgspec.json.encode(kept)
