"""MQTT discovery: the retained messages that make a recorder a device in Home Assistant."""

import re
from importlib.metadata import version

import msgspec

from tonelark.mqtt import topic

# A field, its name, the topic that carries it, and its unit.
_SENSORS = (
    ("tone", "Tone", "events/token", None),
    ("vowel", "Vowel", "events/token", None),
    ("fluency", "Fluency", "events/skill", "points"),
    ("wcpm", "Words correct per minute", "events/skill", "words/min"),
    ("state", "State", "health", None),
    ("spooled", "Events waiting", "health", "events"),
)


def discovery(device: str) -> list[tuple[str, bytes]]:
    node = re.sub(r"[^A-Za-z0-9_-]", lambda found: f"_{ord(found[0]):x}", device)
    entities: dict[tuple[str, str], dict[str, str]] = {}
    for field, name, source, unit in _SENSORS:
        entities["sensor", field] = {
            "name": name,
            "state_topic": topic(device, source),
            "value_template": f"{{{{ value_json.{field} }}}}",
        } | ({"unit_of_measurement": unit} if unit else {})
    for command in ("start", "end"):
        entities["button", command] = {
            "name": f"{command.title()} session",
            "command_topic": topic(device, "command"),
            "payload_press": f'{{"type": "{command}"}}',
        }
    shared = {
        "availability_topic": topic(device, "status"),
        "device": {
            "identifiers": [f"tonelark_{node}"],
            "name": device,
            "model": "Tonelark recorder",
            "sw_version": version("tonelark"),
        },
    }
    return [
        (
            f"homeassistant/{component}/{node}/{key}/config",
            msgspec.json.encode({**entity, **shared, "unique_id": f"tonelark_{node}_{key}"}),
        )
        for (component, key), entity in entities.items()
    ]
