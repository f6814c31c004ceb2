"""What speakers are given to say: passages and prompt lists."""

from dataclasses import replace
from typing import Annotated

import msgspec
from fastapi import APIRouter, Depends, Query, Request
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel

from tonelark.errors import TonelarkError
from tonelark.events import Task
from tonelark.languages import language
from tonelark.materials.fields import Count, Name
from tonelark.materials.passage import read_passage
from tonelark.materials.sheet import OWN_COUNT, set_scored, sheet_lines
from tonelark.materials.texts import built_in_passages, file_settings
from tonelark.materials.wrapping import unwrap
from tonelark.service.api.dependencies import (
    TEXT_BODY,
    ManagedStudy,
    UploadedText,
    any_person,
    permitted,
)
from tonelark.service.api.editing import add_routes
from tonelark.service.api.guard import MAX_FILE_BYTES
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
    task: Task


class SentencePreview(BaseModel):
    text: str
    words: list[str]
    pieces: list[str]
    """One for each word, with its punctuation and space. Together they are the sentence."""
    syllables: int
    scored: int
    """How many of its words count."""


class SheetLine(BaseModel, from_attributes=True):
    index: int
    text: str
    scored: bool
    label: str
    """The start of `text` that names a speaker, and is not scored."""


class PassageDraft(PassageText):
    scored: tuple[Count, bool] | None = None
    """A line's index, and whether it is to be scored."""


class PassageFile(BaseModel):
    text: str


class PassagePreview(BaseModel):
    text: str
    """With the change that `scored` asked for."""
    lines: list[SheetLine]
    """As they were typed, without their numbers."""
    paragraphs: list[SheetLine]
    """As a reader should see them, with wrapped lines joined."""
    language: str
    sentences: list[SentencePreview]
    guessed: dict[str, str]
    """Pronunciations of the words that the dictionary lacks, which a teacher may override."""


class PromptPreview(BaseModel):
    prompts: list[Prompt]


@router.get("/built-in-passages", dependencies=[Depends(any_person)])
def list_built_in_passages() -> list[BuiltInPassage]:
    return [BuiltInPassage(**msgspec.structs.asdict(each)) for each in built_in_passages()]


@router.post("/passage-preview", dependencies=[Depends(any_person)])
def preview_passage(given: PassageDraft) -> PassagePreview:
    """How a text will be cut into sentences and words. Nothing is stored."""
    sheet, task = given.text, given.task
    if given.scored:
        if given.scored[0] >= len(sheet.splitlines()):
            raise TonelarkError("bad_text", f"The text has no line {given.scored[0]}.")
        sheet = set_scored(sheet, *given.scored, task)
    passage, lines = (
        read_passage(sheet, given.language, given.syllables, task),
        sheet_lines(sheet, task),
    )
    joined = unwrap(lines, language(passage.language)) if task == "passage" else []
    sentences = [
        SentencePreview(
            text=text,
            words=[word.text for word in words],
            pieces=[word.piece for word in words],
            syllables=syllables,
            scored=sum(word.scored for word in words),
        )
        for text, words, syllables in zip(
            passage.sentences, passage.by_sentence(), passage.syllables, strict=True
        )
    ]
    pronounce = language(passage.language).pronouncer(given.pronunciations or {})
    distinct = {word.text: word for word in passage.words if word.scored}
    said = {text: pronounce(word.spoken) for text, word in distinct.items()} if pronounce else {}
    guessed = {text: " ".join(way.ways[0]) for text, way in said.items() if way.guessed}
    return PassagePreview(
        text=sheet,
        lines=list(map(SheetLine.model_validate, lines)),
        paragraphs=[
            SheetLine.model_validate(replace(line, text=OWN_COUNT.sub("", line.text)))
            for line in joined
        ],
        language=passage.language,
        sentences=sentences,
        guessed=guessed,
    )


@router.post("/studies/{id}/passage-file", max_body_size=MAX_FILE_BYTES)
async def read_passage_file(
    study: ManagedStudy, name: Annotated[Name, Query(description="The file's.")], request: Request
) -> PassageFile:
    """The text in the document or subtitles that are the body. Nothing is stored."""
    text = (await run_in_threadpool(file_settings, await request.body(), name))["text"]
    if not isinstance(text, str):
        text = "\n".join(" ".join(cue.split()) for cue in text)
    return PassageFile(text=text)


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
) -> list[Prompt]:
    """One prompt for each take of a session, in the order to show them."""
    repeats, styles = repetitions or prompt_list.repetitions, style or prompt_list.styles
    return schedule(prompt_list.prompts, repeats, styles, seed)
