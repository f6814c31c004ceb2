"""What people add to a stream: corrections beside the model's answers, and the studio's takes."""

from dataclasses import replace
from typing import Annotated, Any, Literal

import msgspec
from pydantic import Field
from sqlalchemy import Connection, Table, select

from tonelark.errors import TonelarkError
from tonelark.events import Miscue, WordLabel
from tonelark.reading.words.scoring import ERROR_LABELS, LABEL_OF, MISCUE_OF
from tonelark.settings import MAX_STREAM_SECONDS
from tonelark.store.database import Store, upsert
from tonelark.store.exports import Recording
from tonelark.store.recordings import load, load_takes
from tonelark.store.records import Fields
from tonelark.store.schema import corrections, now, streams, takes
from tonelark.store.studies import Name, PromptFields
from tonelark.store.totals import update_totals
from tonelark.tokens.annotator import tone_label

Kind = Literal["token", "word"]
Item = dict[str, Any]
Count = Annotated[int, Field(ge=0, le=1_000_000)]
Seconds = Annotated[float, Field(ge=0, le=MAX_STREAM_SECONDS)]

_MODEL_FIELDS = {
    "token": ("tone", "vowel", "gender", "start", "end", "review"),
    "word": ("label", "miscue", "error", "start", "end"),
}


class Correction(Fields):
    """With nothing set, it says that a person listened and the model is right."""

    start: Seconds | None = None
    end: Seconds | None = None

    def applied_to(self, earlier: Item) -> Item:
        """What is set replaces the earlier correction's value, and null withdraws it."""
        merged = earlier | self.model_dump(exclude_unset=True)
        return {name: value for name, value in merged.items() if value is not None}


class TokenCorrection(Correction):
    tone: Count | Name | None = None
    vowel: Name | None = None
    gender: Name | None = None
    discarded: bool | None = None
    """Not a token at all: left out of totals, exports and training."""

    def applied_to(self, earlier: Item) -> Item:
        typed = {} if self.tone is None else {"tone": tone_label(str(self.tone))}
        return super().applied_to(earlier) | typed


class WordCorrection(Correction):
    label: WordLabel | None = None
    miscue: Miscue | None = None
    error: bool | None = None
    said: Name | None = None
    """What was said in the word's place."""

    def applied_to(self, earlier: Item) -> Item:
        label = LABEL_OF[self.miscue] if self.miscue else self.label
        if self.label not in (None, label):
            raise TonelarkError("bad_correction", f"The miscue {self.miscue} means '{label}'.")
        if self.model_fields_set & {"label", "miscue"}:
            earlier = earlier | {"label": None, "miscue": None, "error": None}
        if label in ("correct", "missed"):
            earlier |= {"said": None}
        usual = (
            {"label": label, "miscue": MISCUE_OF[label], "error": label in ERROR_LABELS}
            if label
            else {}
        )
        return usual | super().applied_to(earlier)


class TakeFields(Fields):
    """What was on the speaker's screen when a token was said, and what came of it."""

    prompt: PromptFields
    item: Count
    repetition: Count
    style: Name | None = None
    verdict: Literal["kept", "clipped", "unsure", "mismatch"]


def reviewed(store: Store, stream: str, kind: Kind) -> list[Item]:
    """A stream's tokens or words as they now stand, each with the model's own answer."""
    with store.reading() as db:
        return _items(load(db, [stream], [kind])[0], kind)


def correct(
    store: Store,
    stream: str,
    kind: Kind,
    index: int,
    correction: Correction | None,
    key: str | None = None,
) -> tuple[Item, Item | None]:
    """Correct a token or word, or with None undo that: how it and the totals now stand."""
    place = {"stream": stream, "type": kind, "index": index}
    with store.writing() as db:
        _lock(db, stream)
        [recording] = load(db, [stream], [kind, "summary"])
        standing = dict(recording.corrections)
        earlier = dict(standing.pop((kind, index), {}))
        if correction is not None:
            standing[kind, index] = correction.applied_to(earlier)
        item = next(iter(_items(replace(recording, corrections=standing), kind, index)), None)
        if item is None:
            raise TonelarkError("not_found", f"This stream has no {kind} {index}.")
        if correction is None:
            db.execute(corrections.delete().filter_by(**place))
        else:
            if correction.model_fields_set & {"start", "end"}:
                _check_times(item, recording)
            _put(db, corrections, place, fields=standing[kind, index], key=key, made_at=now())
        return item, update_totals(db, stream)


def note_take(store: Store, stream: str, index: int, take: TakeFields) -> Item:
    with store.writing() as db:
        _lock(db, stream)
        _put(db, takes, {"stream": stream, "index": index}, **take.model_dump())
        return load_takes(db, [stream])[stream][index]


def _lock(db: Connection, stream: str) -> None:
    if not db.scalar(select(streams.c.id).where(streams.c.id == stream).with_for_update()):
        raise TonelarkError("not_found", "This stream has been deleted.")


def _put(db: Connection, table: Table, place: Item, **values: Any) -> None:
    added = upsert(db, table).values(place | values)
    db.execute(added.on_conflict_do_update(index_elements=list(place), set_=values))


def _check_times(item: Item, recording: Recording) -> None:
    start, end = item["start"], item["end"]
    if (start is None) != (end is None) or (start is not None and end <= start):
        raise TonelarkError("bad_correction", "Give a start, and an end that comes after it.")
    if recording.summary and end is not None and end > recording.summary.seconds:
        raise TonelarkError(
            "bad_correction", f"The recording ends at {recording.summary.seconds:g} s."
        )


def _items(recording: Recording, kind: Kind, only: int | None = None) -> list[Item]:
    items = []
    for each in recording.all_tokens if kind == "token" else recording.words:
        if only in (None, each.now.index):
            model = {name: getattr(each.model, name) for name in _MODEL_FIELDS[kind]}
            of_token = {"discarded": each.discarded, "take": recording.takes.get(each.now.index)}
            own = of_token if kind == "token" else {"said": each.said}
            items.append(
                msgspec.to_builtins(each.now) | {"model": model, "checked": each.checked} | own
            )
    return items
