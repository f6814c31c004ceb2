"""The async client: `Stream` sends audio and gives its events, and `Viewer` follows others'."""

from tonelark_clients.client.stream import Stream
from tonelark_clients.client.viewer import Viewer

__all__ = ["Stream", "Viewer"]
