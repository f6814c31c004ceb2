"""One JSON object a line, with no keys, names or text."""

import json
import logging
import traceback
from datetime import UTC, datetime

_FACTS = ("stream", "mode", "outcome", "seconds")


class JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, object] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "process": record.process,
            # asyncio goes on to print the objects involved, and with them what they hold.
            "message": record.getMessage().partition("\n")[0],
        }
        line |= {name: getattr(record, name) for name in _FACTS if hasattr(record, name)}
        if record.exc_info and (error := record.exc_info[1]):
            # An exception's own words may quote a name or a passage. Its type and place cannot.
            line["exception"] = type(error).__name__
            frames = traceback.extract_tb(error.__traceback__)
            line["where"] = [f"{each.filename}:{each.lineno} {each.name}" for each in frames]
        return json.dumps(line)


def log_as_json() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonLines())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("tonelark").setLevel(logging.INFO)
