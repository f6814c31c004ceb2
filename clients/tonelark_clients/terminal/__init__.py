"""Events as people read them. Rich is slow to import, so only the modules below load it."""

import re
import sys

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


def printable(text: str) -> str:
    """Names and passages must not move the cursor or recolour the terminal."""
    return _CONTROLS.sub(" ", text)


def tell(message: str) -> None:
    """Say something that is no part of a command's results."""
    print(printable(message), file=sys.stderr, flush=True)


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
