"""Tokens and words as they now stand, their corrections, and the studio's takes."""

from typing import Annotated

from fastapi import APIRouter, Depends, Path, Query
from pydantic import BaseModel

from tonelark.errors import TonelarkError
from tonelark.review.corrections import Bounds, TokenCorrection, WordCorrection
from tonelark.review.items import TokenItem, WordItem, token_item, word_item
from tonelark.review.takes import Take, TakeFields, is_to_check
from tonelark.review.totals import Totals
from tonelark.service.access import AccessError
from tonelark.service.api.dependencies import (
    ManagedStream,
    Paged,
    TheCaller,
    TheStore,
    ViewedStream,
    ViewedStudy,
)
from tonelark.service.api.models import read_labels
from tonelark.store import journal
from tonelark.store.database import Store
from tonelark.store.records import Page
from tonelark.store.review import correct, note_take, reviewed, set_bounds
from tonelark.store.streams import STREAMS, Stream, StreamFilter
from tonelark.store.studies import STUDIES, tone_language

router = APIRouter(tags=["Review"])

Index = Annotated[int, Path(ge=0, le=1_000_000)]


class CorrectedToken(BaseModel):
    token: TokenItem
    totals: Totals | None


class CorrectedWord(BaseModel):
    word: WordItem
    totals: Totals | None


@router.get("/streams/{id}/tokens")
def list_tokens(stream: ViewedStream, store: TheStore) -> list[TokenItem]:
    recording = reviewed(store, stream.id, "token")
    return [token_item(recording, token, stream.speaker) for token in recording.all_tokens]


@router.get("/studies/{id}/tokens")
def list_study_tokens(
    study: ViewedStudy, page: Paged, speaker: str | None = None, review: bool = False
) -> Page[TokenItem]:
    """A page of tokens. It holds whole streams, so it may pass `limit`."""
    wanted = StreamFilter(study=study.id, speaker=speaker, mode="tokens", review=review)
    tokens: list[TokenItem] = []
    for stream in STREAMS.each(page.store, *wanted.conditions(), cursor=page.cursor):
        recording = reviewed(page.store, stream.id, "token")
        shown = [
            token for token in recording.all_tokens if not review or is_to_check(recording, token)
        ]
        tokens += [token_item(recording, token, stream.speaker) for token in shown]
        if len(tokens) >= page.limit:
            return Page(items=tokens, next=STREAMS.cursor_after(stream))
    return Page(items=tokens, next=None)


@router.put("/streams/{id}/tokens/{index}/correction")
def correct_token(
    stream: ManagedStream,
    index: Index,
    given: TokenCorrection,
    store: TheStore,
    caller: TheCaller,
    new_vowel: Annotated[bool, Query(description="Whether the vowel may be a new label.")] = True,
) -> CorrectedToken:
    if given.vowel:
        study = STUDIES.get(store, stream.study)
        vowels = read_labels(study, store)["vowel"]
        given = given.spelled(vowels, tone_language(study.language))
        if not new_vowel and given.vowel not in vowels:
            raise TonelarkError("new_vowel", f"“{given.vowel}” is not one of this study's vowels.")
    return _correct_token(store, stream, index, given, caller.key)


@router.delete("/streams/{id}/tokens/{index}/correction")
def undo_token_correction(stream: ManagedStream, index: Index, store: TheStore) -> CorrectedToken:
    return _correct_token(store, stream, index, None, None)


def _correct_token(
    store: Store, stream: Stream, index: int, given: TokenCorrection | None, key: str | None
) -> CorrectedToken:
    recording, totals = correct(store, stream.id, "token", index, given, key)
    token = token_item(recording, recording.token(index), stream.speaker)
    return CorrectedToken(token=token, totals=totals)


def _own_stream(id: str, store: TheStore, caller: TheCaller) -> str:
    caller.require("stream", caller.study)
    head = journal.head(store, STREAMS.get(store, id).id)
    if not head or not caller.may_resume(head):
        raise AccessError("forbidden", "Only the key that made a stream may add takes to it.")
    return id


@router.put("/streams/{id}/tokens/{index}/take")
def put_take(
    stream: Annotated[str, Depends(_own_stream)], index: Index, given: TakeFields, store: TheStore
) -> Take:
    """Notes what was on screen for a token, and judges the take unless `verdict` is given."""
    return note_take(store, stream, index, given)


@router.get("/streams/{id}/words")
def list_words(stream: ViewedStream, store: TheStore) -> list[WordItem]:
    return [word_item(word) for word in reviewed(store, stream.id, "word").words]


@router.put("/streams/{id}/words/{index}/correction")
def correct_word(
    stream: ManagedStream, index: Index, given: WordCorrection, store: TheStore, caller: TheCaller
) -> CorrectedWord:
    """`miscue` and `error` follow from `label` unless they are given."""
    recording, totals = correct(store, stream.id, "word", index, given, caller.key)
    return CorrectedWord(word=word_item(recording.word(index)), totals=totals)


@router.delete("/streams/{id}/words/{index}/correction")
def undo_word_correction(stream: ManagedStream, index: Index, store: TheStore) -> CorrectedWord:
    recording, totals = correct(store, stream.id, "word", index, None)
    return CorrectedWord(word=word_item(recording.word(index)), totals=totals)


@router.get("/streams/{id}/bounds")
def read_bounds(stream: ViewedStream, store: TheStore) -> Bounds:
    return Bounds(**reviewed(store, stream.id, "word").bounds)


@router.put("/streams/{id}/bounds")
def put_bounds(stream: ManagedStream, given: Bounds, store: TheStore, caller: TheCaller) -> Stream:
    """Replaces all three. `{}` goes back to the model's."""
    set_bounds(store, stream.id, given, caller.key)
    return STREAMS.get(store, stream.id)
