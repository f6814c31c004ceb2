"""How a recorder is set up, and what a command may change."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tonelark.errors import TonelarkError
from tonelark.mqtt import Broker
from tonelark.protocol import Start
from tonelark.settings import parse_fields

_FOR_COMMANDS = {
    *("mode", "speaker", "vowels", "text", "language", "syllables", "pronunciations"),
    *("intervals", "words", "pace", "grade", "season", "task", "limit"),
}
_FOR_A_SERVER = {"title", "study"}
_NEVER_BY_COMMAND = {"model", "recogniser", "keep_audio"}
"""Whoever can publish a command may not load a folder, or have children's voices kept."""
_OF_THE_TEXT = {"syllables", "pronunciations", "intervals", "task"}


@dataclass(frozen=True)
class Options:
    device: str
    data: Path
    broker: Broker | None = None
    session: dict[str, Any] = field(default_factory=dict)
    """Fields of `start`, for the first session and as the defaults of a command."""
    wait: bool = False
    feed_service: bool = False
    spool_bytes: int = 256 * 10**6
    compact: bool = False
    home_assistant: bool = False
    server: str | None = None
    key: str | None = field(default=None, repr=False)
    ca_file: Path | None = None

    def __post_init__(self) -> None:
        parse_fields({**self.session, "device": self.device}, Start)
        for wrong, fix in (
            (not (self.broker or self.server), "Give --mqtt, or --server to send audio away."),
            (self.wait and not self.broker, "--wait needs --mqtt, which brings the commands."),
            ("keep_audio" in self.session and not self.server, "--keep-audio needs --server."),
            (self.session.get("frames"), "A recorder publishes no frames. Leave out --frames."),
        ):
            if wrong:
                raise TonelarkError("bad_settings", fix)

    def commanded(self, start: dict[str, Any]) -> dict[str, Any]:
        """The session that a `start` command asks for. What it says of the audio is ignored."""
        for name in sorted(_NEVER_BY_COMMAND):
            if start.get(name) and start[name] != self.session.get(name):
                raise TonelarkError(
                    "forbidden", f"A command cannot set {name}. Set it on the recorder."
                )
        allowed = _FOR_COMMANDS | _FOR_A_SERVER if self.server else _FOR_COMMANDS
        stale = _OF_THE_TEXT if "text" in start else set()
        if start.get("mode") not in (None, self.session.get("mode", "tokens")):
            stale = {*_OF_THE_TEXT, "text", "vowels", "model", "recogniser"}
        defaults = {name: value for name, value in self.session.items() if name not in stale}
        return defaults | {name: value for name, value in start.items() if name in allowed}
