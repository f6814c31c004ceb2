"""The running estimate of a reader's skill, and the reason for it in plain words."""

from math import isnan, log
from pathlib import Path
from typing import TYPE_CHECKING, get_args

from msgspec import Struct, field

from tonelark.events import Category, Skill
from tonelark.reading.conditions import Trouble
from tonelark.reading.skill.features import Measures, RunningFeatures, ratio, reported
from tonelark_models.skill import CategoryModel, SkillModel
from tonelark_models.storage import SHIPPED, load_shared

if TYPE_CHECKING:
    from tonelark.reading.words.follower import RunningTotals

_FEWEST_SENTENCES, _FEWEST_EXPECTED, _AMPLE_EXPECTED = 3, 9, 30
_FEWEST_HEARD = 4
_MOSTLY = 0.58

_TROUBLES: dict[Trouble, str] = {
    "dead": "The microphone gave no signal, so the reading cannot be judged.",
    "loud": "The room is too loud for the reading to be judged. Move the microphone closer.",
}
_SHARES = {
    0.07: "almost none",
    0.17: "few",
    0.29: "about a quarter",
    0.41: "about a third",
    _MOSTLY: "about half",
    0.71: "about two thirds",
    0.82: "about three quarters",
    0.9: "most",
    float("inf"): "all or nearly all",
}


def load_skill_model(model: str | None) -> SkillModel:
    shipped = model in (None, "default", "reading")
    folder = SHIPPED / "reading" if shipped else Path(str(model)).resolve()
    return load_shared(folder, SkillModel.of)


def fluency_inputs(measures: Measures, syllables: int, expected: int | None) -> Measures:
    """A sentence's measures, with rates by the text's own count where that is believable."""
    count = expected if expected and expected <= 1.5 * syllables + 2 else syllables
    return measures | {
        "length": log(count),
        "text_rate": log(count / measures["seconds"]),
        "text_articulation": log(count / measures["speech_seconds"]),
        "surplus": log(syllables / count),
        "pause_share": measures["pause_seconds"] / measures["seconds"],
        "pauses_a_syllable": measures["pauses"] / count,
        "breaks_a_syllable": measures["breaks"] / count,
        "longest_pause": log(0.2 if isnan(measures["pause_max"]) else measures["pause_max"]),
    }


def word_measures(progress: "RunningTotals | None") -> Measures:
    if progress is None or progress.shares is None:
        return {}
    shares = zip(("correct", "disfluent", "missed", "incorrect"), progress.shares, strict=True)
    named = {**dict(shares), "fit": progress.fit, "fits": progress.fits, **progress.evidence}
    return {f"words_{name}": float(value) for name, value in named.items()}


class Assessment(Struct):
    features: RunningFeatures = field(default_factory=RunningFeatures)
    spoiled: int = 0
    """Sentences that could not be heard, and so are left out of `features`."""
    spoiled_by: Trouble = ""
    fluency_total: float = 0
    fluency_weight: float = 0
    measures: Measures = field(default_factory=dict)
    """With the forests' votes. They change only when a sentence ends."""

    def add_fluency(self, score: float, syllables: int) -> None:
        self.fluency_total += score * syllables
        self.fluency_weight += syllables

    def update(self, model: SkillModel, screened: bool) -> None:
        measures = self.features.measures()
        measures |= {"sentences": float(self.features.sentences), "screened": float(screened)}
        self.measures = measures | model.category.votes(measures)

    def estimate(
        self,
        model: SkillModel,
        progress: "RunningTotals | None",
        trouble: Trouble,
        has_text: bool,
        time: float,
    ) -> Skill:
        measures = self.measures | word_measures(progress)
        fluency = ratio(self.fluency_total, self.fluency_weight)
        skill = Skill(
            time=time,
            category=None,
            probabilities=None,
            reason=self._obstacle(trouble, has_text),
            fluency=None if isnan(fluency) else round(fluency, 2),
            features=reported(measures),
            final=False,
        )
        if progress and self.features.syllables and not self._mostly_spoiled():
            skill.wcpm, skill.accuracy = progress.wcpm, progress.accuracy
            skill.percentile = progress.percentile
        if not skill.reason:
            skill.category, skill.probabilities = judge(model.category, measures)
            skill.reason = _reason(skill.category, measures)
        return skill

    def _mostly_spoiled(self) -> bool:
        return self.spoiled > self.features.sentences

    def _obstacle(self, trouble: Trouble, has_text: bool) -> str:
        """Why no category can be given, or an empty string."""
        features = self.features
        if self._mostly_spoiled():
            return _TROUBLES[self.spoiled_by]
        enough = features.expected >= _AMPLE_EXPECTED or (
            features.expected >= _FEWEST_EXPECTED and features.sentences >= _FEWEST_SENTENCES
        )
        if enough and features.syllables >= max(_FEWEST_HEARD, features.expected / 15):
            return ""
        if trouble:
            return _TROUBLES[trouble]
        if enough:
            return "Almost no speech was heard. Check that the microphone is near the reader."
        if not has_text:
            return "There is no text to compare the reading with."
        return "Too little has been read to tell."


def judge(
    model: CategoryModel, measures: Measures
) -> tuple[Category | None, dict[Category, float]]:
    """The category, if one is likelier than the other two together, and the chance of each."""
    found = model.probabilities(measures, with_words=bool(measures.get("words_fits")))
    chances: dict[Category, float] = {
        name: round(found.get(name, 0), 4) for name in get_args(Category)
    }
    best = max(chances, key=chances.__getitem__)
    return best if chances[best] >= 0.5 else None, chances


def _reason(category: Category | None, measures: Measures) -> str:
    reason = f"{_in_words(measures['heard_share'])} of the expected syllables were heard"
    followed, right = measures.get("words_fits"), measures.get("words_correct", 0)
    if followed and category == "correct":
        reason = f"{_in_words(right)} of the words were read correctly"
    elif followed and category == "missed":
        reason += f", and {_in_words(measures.get('words_missed', 0))} of the words were left out"
    elif category == "incorrect" and (not followed or right > _MOSTLY):
        reason += ", but they did not sound like distinct words"
    elif followed:
        reason += f", {'but' if category else 'and'} {_in_words(right)} of the words were right"
    return f"{reason.capitalize()}." if category else f"The evidence is mixed: {reason}."


def _in_words(share: float) -> str:
    return next(words for limit, words in _SHARES.items() if share < limit)
