"""What speakers are given to say: passages and prompt lists."""

from typing import Annotated

import msgspec
from fastapi import APIRouter, Depends, Query
from pydantic import BaseModel

from tonelark.languages import language
from tonelark.materials.passage import read_passage
from tonelark.materials.texts import built_in_passages
from tonelark.review.fields import Name
from tonelark.review.takes import PromptFields
from tonelark.service.api.dependencies import TEXT_BODY, UploadedText, any_person, permitted
from tonelark.service.api.editing import add_routes
from tonelark.store.studies import (
    PASSAGES,
    PROMPT_LISTS,
    PassageFields,
    PassageText,
    PromptList,
    PromptListFields,
    tone_language,
)
from tonelark.tokens.prompts import Prompt, parse_prompts, schedule

router = APIRouter(tags=["Passages and prompt lists"])
add_routes(router, "passages", PASSAGES, PassageFields)
add_routes(router, "scripts", PROMPT_LISTS, PromptListFields)


class BuiltInPassage(BaseModel):
    name: str
    title: str
    grade: int
    language: str
    text: str


class SentencePreview(BaseModel):
    text: str
    words: list[str]
    pieces: list[str]
    """One for each word, with its punctuation and space. Together they are the sentence."""
    syllables: int


class PassagePreview(BaseModel):
    language: str
    sentences: list[SentencePreview]
    guessed: dict[str, str]
    """Pronunciations of the words that the dictionary lacks, which a teacher may override."""


class PromptPreview(BaseModel):
    prompts: list[PromptFields]


@router.get("/built-in-passages", dependencies=[Depends(any_person)])
def list_built_in_passages() -> list[BuiltInPassage]:
    return [BuiltInPassage(**msgspec.structs.asdict(each)) for each in built_in_passages()]


@router.post("/passage-preview", dependencies=[Depends(any_person)])
def preview_passage(given: PassageText) -> PassagePreview:
    """How a text will be cut into sentences and words. Nothing is stored."""
    passage = read_passage(given.text, given.language, given.syllables)
    sentences = [
        SentencePreview(
            text=text,
            words=[word.text for word in passage.words[slice(*passage.bounds[at : at + 2])]],
            pieces=pieces,
            syllables=passage.syllables[at],
        )
        for at, (text, pieces) in enumerate(zip(passage.sentences, passage.pieces(), strict=True))
    ]
    pronounce = language(passage.language).pronouncer(given.pronunciations or {})
    distinct = {word.text: word for word in passage.words}
    said = {text: pronounce(word.spoken) for text, word in distinct.items()} if pronounce else {}
    guessed = {text: " ".join(way.ways[0]) for text, way in said.items() if way.guessed}
    return PassagePreview(language=passage.language, sentences=sentences, guessed=guessed)


@router.post("/prompt-preview", dependencies=[Depends(any_person)], openapi_extra=TEXT_BODY)
def preview_prompts(text: UploadedText, language: Name | None = None) -> PromptPreview:
    """The prompts in a table or a list of syllables. Nothing is stored."""
    prompts = parse_prompts(text, tone_language(language).code)
    return PromptPreview(prompts=msgspec.to_builtins(prompts))


@router.get("/scripts/{id}/schedule")
def schedule_script(
    prompt_list: Annotated[PromptList, permitted(PROMPT_LISTS, "view")],
    repetitions: Annotated[int | None, Query(ge=1, le=100)] = None,
    style: Annotated[list[str] | None, Query()] = None,
    seed: Annotated[int | None, Query(ge=0, description="Shuffles the prompts.")] = None,
) -> list[PromptFields]:
    """One prompt for each take of a session, in the order to show them."""
    prompts = [Prompt(**prompt.model_dump()) for prompt in prompt_list.prompts]
    turns = schedule(
        prompts, repetitions or prompt_list.repetitions, style or prompt_list.styles, seed
    )
    return [PromptFields(**msgspec.structs.asdict(turn)) for turn in turns]
