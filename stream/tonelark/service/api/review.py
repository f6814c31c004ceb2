"""Tokens and words as they now stand, their corrections, and the studio's takes."""

from typing import Annotated

from fastapi import APIRouter, Depends, Path

from tonelark.service.access import AccessError
from tonelark.service.api.needs import (
    ManagedStream,
    Paged,
    TheCaller,
    TheStore,
    ViewedStream,
    ViewedStudy,
)
from tonelark.store import journal
from tonelark.store.database import Store
from tonelark.store.review import (
    Item,
    TakeFields,
    TokenCorrection,
    WordCorrection,
    correct,
    note_take,
    reviewed,
)
from tonelark.store.streams import STREAMS, Stream, StreamFilter

router = APIRouter(tags=["Review"])

Index = Annotated[int, Path(ge=0, le=1_000_000)]


@router.get("/streams/{id}/tokens")
def list_tokens(stream: ViewedStream, store: TheStore) -> list[Item]:
    """`token` events as corrected, with `speaker`, `model`, `checked`, `discarded` and `take`."""
    return _tokens(store, stream)


@router.get("/studies/{id}/tokens")
def list_study_tokens(
    study: ViewedStudy, page: Paged, speaker: str | None = None, review: bool = False
) -> Item:
    """A page of tokens. It holds whole streams, so it may pass `limit`."""
    wanted = StreamFilter(study=study.id, speaker=speaker, mode="tokens", review=review)
    tokens: list[Item] = []
    for stream in STREAMS.each(page.store, *wanted.conditions(), cursor=page.cursor):
        tokens += [each for each in _tokens(page.store, stream) if each["review"] or not review]
        if len(tokens) >= page.limit:
            return {"items": tokens, "next": STREAMS.cursor_after(stream)}
    return {"items": tokens, "next": None}


@router.put("/streams/{id}/tokens/{index}/correction")
def correct_token(
    stream: ManagedStream, index: Index, given: TokenCorrection, store: TheStore, caller: TheCaller
) -> Item:
    """Answers with the `token` and the stream's `totals`."""
    token, totals = correct(store, stream.id, "token", index, given, caller.key)
    return {"token": token | {"speaker": stream.speaker}, "totals": totals}


@router.delete("/streams/{id}/tokens/{index}/correction")
def undo_token_correction(stream: ManagedStream, index: Index, store: TheStore) -> Item:
    token, totals = correct(store, stream.id, "token", index, None)
    return {"token": token | {"speaker": stream.speaker}, "totals": totals}


def _own_stream(id: str, store: TheStore, caller: TheCaller) -> str:
    caller.require("stream", caller.study)
    head = journal.head(store, STREAMS.get(store, id).id)
    if not head or not caller.may_resume(head):
        raise AccessError("forbidden", "Only the key that made a stream may add takes to it.")
    return id


@router.put("/streams/{id}/tokens/{index}/take")
def put_take(
    stream: Annotated[str, Depends(_own_stream)], index: Index, given: TakeFields, store: TheStore
) -> Item:
    """Notes what was on screen for a token. Answers with that and its `take` number."""
    return note_take(store, stream, index, given)


@router.get("/streams/{id}/words")
def list_words(stream: ViewedStream, store: TheStore) -> list[Item]:
    """The last `word` event for each word, as corrected, with `model`, `checked` and `said`."""
    return reviewed(store, stream.id, "word")


@router.put("/streams/{id}/words/{index}/correction")
def correct_word(
    stream: ManagedStream, index: Index, given: WordCorrection, store: TheStore, caller: TheCaller
) -> Item:
    """`miscue` and `error` follow from `label` unless given. Answers with `word` and `totals`."""
    word, totals = correct(store, stream.id, "word", index, given, caller.key)
    return {"word": word, "totals": totals}


@router.delete("/streams/{id}/words/{index}/correction")
def undo_word_correction(stream: ManagedStream, index: Index, store: TheStore) -> Item:
    word, totals = correct(store, stream.id, "word", index, None)
    return {"word": word, "totals": totals}


def _tokens(store: Store, stream: Stream) -> list[Item]:
    return [token | {"speaker": stream.speaker} for token in reviewed(store, stream.id, "token")]
