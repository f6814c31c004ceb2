"""Groups of options that several commands share."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option

from tonelark.errors import TonelarkError
from tonelark_clients.commands.data_options import Data

_FOR_READING = "text passage task limit language syllables pronounce recogniser pace grade season"
_MODE_OF = {"vowels": "tokens"} | dict.fromkeys(_FOR_READING.split(), "reading")


@dataclass(frozen=True)
class Analysis:
    mode: Annotated[
        Literal["tokens", "reading"],
        Option(case_sensitive=False, help="Isolated syllables, or a passage read aloud."),
    ] = "tokens"
    vowels: Annotated[
        str | None, Option(metavar="e,i,u", help="Tokens: the only finals in the study.")
    ] = None
    model: Annotated[
        str | None,
        Option(metavar="DIR", help="A folder from `tonelark train`, or a shipped model's name."),
    ] = None
    frames: Annotated[
        bool, Option("--frames", help="With jsonl: pitch, formants and intensity every 10 ms.")
    ] = False
    speaker: Annotated[str | None, Option(metavar="NAME", help="Who is speaking.")] = None
    text: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Reading: the text (.txt, .docx, .rtf, .pdf) or its cues (.srt, .vtt).",
            show_default="the one beside a recording",
        ),
    ] = None
    passage: Annotated[
        str | None,
        Option(metavar="NAME", help="Reading: a built-in passage or list, such as red-hat."),
    ] = None
    task: Annotated[
        Literal["passage", "words", "nonsense", "letters"] | None,
        Option(case_sensitive=False, help="Reading: what is read.", show_default="passage"),
    ] = None
    limit: Annotated[
        float | None,
        Option(min=1, metavar="SECONDS", help="Reading: score this long from the first word."),
    ] = None
    language: Annotated[
        str | None, Option(metavar="CODE", help="Reading: en, hi, zh...", show_default="by script")
    ] = None
    syllables: Annotated[
        str | None, Option(metavar="5,8,7", help="Reading: your own count for each sentence.")
    ] = None
    pronounce: Annotated[
        list[str] | None,
        Option(metavar="WORD=SOUNDS", help="Reading: such as 'Siobhan=shiv awn'. May be repeated."),
    ] = None
    words: Annotated[bool, Option(help="Reading: follow the reader word by word.")] = True
    recogniser: Annotated[
        str | None,
        Option(metavar="NAME", help="Reading: a large model for words, by hub name or folder."),
    ] = None
    pace: Annotated[
        Literal["self", "karaoke"] | None,
        Option(help="Reading: who set the pace.", show_default="karaoke with an .srt"),
    ] = None
    grade: Annotated[int | None, Option(min=0, max=12, help="Reading: for the norms.")] = None
    season: Annotated[
        Literal["autumn", "fall", "winter", "spring"] | None,
        Option(case_sensitive=False, help="Reading: for the norms."),
    ] = None

    def settings(self) -> dict[str, Any]:
        """The fields of `Settings` that these options give."""
        given = {name: value for name, value in vars(self).items() if value is not None}
        for name, mode in _MODE_OF.items():
            if name in given and mode != self.mode:
                raise TonelarkError("bad_settings", f"--{name} needs --mode {mode}.")
        if self.vowels is not None:
            given["vowels"] = items(self.vowels)
        if self.syllables is not None:
            given["syllables"] = [int(n) if n.isdecimal() else n for n in items(self.syllables)]
        if pairs := given.pop("pronounce", None):
            given["pronunciations"] = dict(map(_pronunciation, pairs))
        if given.pop("passage", None):
            given = self._built_in_text() | given
        elif self.text:
            from tonelark.materials.texts import text_settings

            given |= text_settings(self.text)
        return given

    def _built_in_text(self) -> dict[str, str]:
        from tonelark.materials.texts import built_in_passages

        if self.text:
            raise TonelarkError("bad_settings", "Give --text or --passage, but not both.")
        for passage in built_in_passages():
            if passage.name == self.passage:
                return {"text": passage.text, "language": passage.language, "task": passage.task}
        names = ", ".join(f"{each.name} (grade {each.grade})" for each in built_in_passages())
        raise TonelarkError("bad_settings", f"No passage '{self.passage}'. There are: {names}.")


@dataclass(frozen=True)
class Session:
    url: Annotated[
        str | None,
        Option(
            "--url",
            envvar="TONELARK_URL",
            metavar="URL",
            help="The service.",
            show_default="this computer's, started if need be",
        ),
    ] = None
    key: Annotated[
        str | None,
        Option("--key", envvar="TONELARK_KEY", metavar="KEY", help="From `tonelark keys create`."),
    ] = None
    ca_file: Annotated[
        Path | None,
        Option(envvar="TONELARK_CA_FILE", metavar="FILE", help="A certificate to trust for https."),
    ] = None
    data: Data = None
    keep_audio: Annotated[
        bool, Option("--keep-audio", help="Store the audio too, to review it later.")
    ] = False
    study: Annotated[str | None, Option(metavar="NAME", help="The study or class to join.")] = None
    device: Annotated[
        str, Option(metavar="NAME", help="This client's name in the dashboard and MQTT topics.")
    ] = "default"
    format: Annotated[
        Literal["table", "jsonl"], Option(help="A view to read, or every event as JSON.")
    ] = "table"


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the fields of each dataclass parameter, in place of the parameter itself."""
    parameters = inspect.signature(command).parameters
    groups: dict[str, Any] = {
        name: p.annotation for name, p in parameters.items() if is_dataclass(p.annotation)
    }
    flat = [parameter for name, parameter in parameters.items() if name not in groups]
    flat += [p for group in groups.values() for p in inspect.signature(group).parameters.values()]

    @wraps(command)
    def flattened(**values: Any) -> None:
        for name, group in groups.items():
            values[name] = group(**{field.name: values.pop(field.name) for field in fields(group)})
        command(**values)

    vars(flattened)["__signature__"] = inspect.Signature(flat)
    flattened.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return flattened


def items(listed: str | None) -> list[str]:
    return (listed or "").replace(",", " ").replace("，", " ").split()


def _pronunciation(pair: str) -> tuple[str, str]:
    word, _, sounds = map(str.strip, pair.partition("="))
    if not (word and sounds):
        raise TonelarkError("bad_settings", f"Write --pronounce as WORD=SOUNDS, not '{pair}'.")
    return word, sounds
