"""What an operator decides about a service."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tonelark.mqtt import Broker
from tonelark.protocol import IDLE_SECONDS, MAX_STREAMS, RESUME_SECONDS


@dataclass(frozen=True, kw_only=True)
class Config:
    data: Path
    host: str = "127.0.0.1"
    port: int = 8765
    """0 takes any free port."""
    database: str | None = field(default=None, repr=False)
    mqtt: Broker | None = None
    public_urls: Sequence[str] = ()
    tls_cert: Path | None = None
    tls_key: Path | None = None
    dashboard: Path | None = None
    retention_days: int | None = None
    models: Mapping[str, Path] = field(default_factory=dict)
    """Folders that clients may ask for by name, besides the shipped models and a study's own."""
    recognisers: Sequence[str] = ()
    """The large recognisers that clients may ask for."""
    max_streams: int = MAX_STREAMS
    idle_seconds: float = IDLE_SECONDS
    resume_seconds: float = RESUME_SECONDS
    patience_seconds: float = 10
    """How long streams wait for a store that is down, and the service for a stalled viewer."""
