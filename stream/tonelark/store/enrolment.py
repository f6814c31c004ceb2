"""Compares a roster with a study's speakers, and never takes two children for one."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import count
from typing import Literal

from pydantic import BaseModel
from sqlalchemy import select

from tonelark.errors import TonelarkError
from tonelark.materials.fields import tidy_name
from tonelark.materials.rosters import MAX_NAME_CHARACTERS, Column, Pupil, Roster
from tonelark.materials.tables import plain
from tonelark.store.database import Store
from tonelark.store.ranking import following
from tonelark.store.schema import speakers
from tonelark.store.search import folded
from tonelark.store.studies import SPEAKERS, Speaker, Study

Answers = Mapping[int, str]
"""By line: `new`, `skip`, or the id of the speaker that the row is."""

_EXAMPLES = 3


class RosterRow(BaseModel):
    line: int
    action: Literal["add", "change", "keep", "skip", "ask"]
    name: str
    """As it will be stored, as are `grade` and `code`."""
    grade: int | None
    code: str | None
    speaker: Speaker | None = None
    """Who the row is, as they are stored now."""
    question: str | None = None


class RosterColumn(BaseModel):
    holds: Column
    heading: str | None
    examples: list[str]


class RosterPlan(BaseModel):
    columns: list[RosterColumn]
    classes: list[str]
    """Those to choose from, where the roster lists several."""
    chosen_class: str | None
    question: str | None
    """About the columns or the class. Until it is answered there are no rows."""
    rows: list[RosterRow]
    absent: list[Speaker]
    """Those whom the roster does not list. They stay."""


class Enrolled(BaseModel):
    added: int
    updated: int


def preview(
    store: Store, study: Study, roster: Roster, group: str | None, answers: Answers
) -> RosterPlan:
    return _plan(study, SPEAKERS.some(store, speakers.c.study == study.id), roster, group, answers)


def enrol(
    store: Store, study: Study, roster: Roster, group: str | None, answers: Answers
) -> Enrolled:
    """Does what `preview` shows, unless that holds a question."""
    with following(store, study.id), store.writing() as db:
        stored = db.execute(select(speakers).filter_by(study=study.id)).mappings()
        plan = _plan(study, [Speaker(**row) for row in stored], roster, group, answers)
        if plan.question:
            raise TonelarkError("bad_file", f"The roster is unclear. {plan.question}")
        for row in plan.rows:
            values = row.model_dump(include={"name", "grade", "code"})
            if row.question:
                raise TonelarkError("bad_file", f"The roster, line {row.line}: {row.question}")
            if row.action == "add":
                db.execute(speakers.insert().values(Speaker(study=study.id, **values).model_dump()))
            elif row.speaker and row.action == "change":
                db.execute(speakers.update().filter_by(id=row.speaker.id).values(values))
    done = Counter(row.action for row in plan.rows)
    return Enrolled(added=done["add"], updated=done["change"] + done["keep"])


def _plan(
    study: Study, known: Sequence[Speaker], roster: Roster, group: str | None, answers: Answers
) -> RosterPlan:
    question = roster.doubt
    pupils = [] if question else list(roster.pupils())
    groups = {plain(pupil.group): pupil.group for pupil in reversed(pupils) if pupil.group}
    classes, chosen = [], None
    # From a whole school's roster, a class takes only its own children.
    if groups and (group or (study.kind == "class" and len(groups) > 1)):
        classes, chosen = sorted(groups.values()), groups.get(plain(group or study.name))
        pupils = [each for each in pupils if chosen and plain(each.group or "") == plain(chosen)]
        if not chosen:
            listed = f"It lists several classes ({', '.join(classes[:10])})"
            question = f"{listed}, and none is '{group or study.name}'. Say which to take."
    rows = _Matcher(known, pupils, answers).rows()
    met = {row.speaker.id for row in rows if row.speaker}
    columns = [
        RosterColumn(
            holds=holds,
            heading=roster.headings[place] if roster.headings else None,
            examples=[cells[place][:MAX_NAME_CHARACTERS] for _, cells in roster.rows[:_EXAMPLES]],
        )
        for place, holds in enumerate(roster.columns)
    ]
    return RosterPlan(
        columns=columns,
        classes=classes,
        chosen_class=chosen,
        question=question,
        rows=rows,
        absent=[speaker for speaker in known if speaker.id not in met],
    )


class _Matcher:
    """A row is a known speaker only if it has their name, and no other id. The rest is asked."""

    def __init__(self, known: Sequence[Speaker], pupils: Sequence[Pupil], answers: Answers) -> None:
        self._pupils, self._answers = pupils, answers
        self._by_id = {speaker.id: speaker for speaker in known}
        self._by_code = _grouped(known, lambda speaker: speaker.code)
        self._by_words = _grouped(known, lambda speaker: _words(_own_name(speaker)))
        self._names = {_spelling(speaker.name) for speaker in known}
        wanted = [pupil for pupil in pupils if answers.get(pupil.line) != "skip"]
        self._listed = Counter(_spelling(pupil.name) for pupil in wanted)
        self._matches = {pupil.line: self._match(pupil) for pupil in wanted}
        self._claimed = {speaker.id for speaker in self._matches.values() if speaker}
        self._first_lines: dict[str, int] = {}

    def rows(self) -> list[RosterRow]:
        return list(map(self._row, self._pupils))

    def _match(self, pupil: Pupil) -> Speaker | None:
        if answer := self._answers.get(pupil.line):
            if answer != "new" and answer not in self._by_id:
                raise TonelarkError("not_found", f"Line {pupil.line} is given an unknown speaker.")
            return self._by_id.get(answer)
        alike = self._by_words.get(_words(pupil.name), [])
        if same := [each for each in alike if pupil.code and each.code == pupil.code]:
            return same[0] if len(same) == 1 else None
        named = [each for each in alike if _spelling(_own_name(each)) == _spelling(pupil.name)]
        if len(named) != 1 or self._listed[_spelling(pupil.name)] > 1:
            return None
        return None if pupil.code and (named[0].code or pupil.code in self._by_code) else named[0]

    def _row(self, pupil: Pupil) -> RosterRow:
        name = tidy_name(pupil.name)[:MAX_NAME_CHARACTERS]
        row = RosterRow(
            line=pupil.line, action="skip", name=name, grade=pupil.grade, code=pupil.code
        )
        if pupil.line not in self._matches:
            return row
        speaker = self._matches[pupil.line]
        if question := self._question(pupil, speaker):
            return row.model_copy(update={"action": "ask", "question": question})
        if not speaker:
            return row.model_copy(update={"action": "add", "name": self._free(name, pupil.code)})
        # A list in capitals, or with surnames first, is no reason to rename a child.
        renamed = _unordered(_spelling(name)) != _unordered(_spelling(_own_name(speaker)))
        row.name = self._free(name, pupil.code) if renamed else speaker.name
        row.grade = speaker.grade if pupil.grade is None else pupil.grade
        row.code, row.speaker = pupil.code or speaker.code, speaker
        same = (row.name, row.grade, row.code) == (speaker.name, speaker.grade, speaker.code)
        row.action = "keep" if same else "change"
        return row

    def _question(self, pupil: Pupil, speaker: Speaker | None) -> str | None:
        answered = pupil.line in self._answers
        who = speaker.id if speaker else pupil.code or _spelling(pupil.name)
        first = self._first_lines.setdefault(who, pupil.line)
        if first != pupil.line and (speaker or not answered):
            return f"'{pupil.code or pupil.name}' is also on line {first}."
        if not pupil.name or (pupil.doubt and not answered):
            return pupil.doubt
        if answered or speaker:
            return None
        for holder in self._by_code.get(pupil.code, []) if pupil.code else []:
            return f"The id '{pupil.code}' belongs to '{holder.name}'. Is that '{pupil.name}'?"
        for namesake in self._by_words.get(_words(pupil.name), []):
            if namesake.id not in self._claimed:
                return f"'{namesake.name}' is here already. Is that who '{pupil.name}' is?"
        return None

    def _free(self, name: str, code: str | None) -> str:
        """Children tap their names to read, so namesakes need names of their own."""
        free, numbers = name, count(2)
        if code and (self._listed[_spelling(name)] > 1 or _spelling(name) in self._names):
            free = f"{name} ({code})"
        while _spelling(free) in self._names:
            free = f"{name} ({next(numbers)})"
        self._names.add(_spelling(free))
        return free


def _grouped(
    known: Iterable[Speaker], key: Callable[[Speaker], str | None]
) -> dict[str | None, list[Speaker]]:
    groups = defaultdict(list)
    for speaker in known:
        groups[key(speaker)].append(speaker)
    return groups


def _own_name(speaker: Speaker) -> str:
    return speaker.name.removesuffix(f" ({speaker.code})")


def _spelling(name: str) -> str:
    return tidy_name(name).casefold().replace("’", "'")


def _words(name: str) -> str:
    """What "Peña, José" and "Jose Pena" have in common."""
    return _unordered(folded(name))


def _unordered(name: str) -> str:
    return " ".join(sorted(name.replace(",", " ").split()))
