"""What the analyzer measured in a labelled recording. Models learn from these and nothing else."""

from dataclasses import dataclass
from math import nan
from typing import Any

from tonelark.analyzer import Analyzer
from tonelark.audio.files import read_mono
from tonelark.errors import TonelarkError
from tonelark.events import Features, Sentence, Skill
from tonelark.learn.reading.index import Recording
from tonelark.reading.skill.estimate import fluency_inputs
from tonelark.reading.skill.features import Measures
from tonelark.state import Floats


@dataclass(frozen=True)
class Trace:
    recording: Recording
    sentences: list[Sentence]
    skills: list[Skill]
    """The estimate after each sentence. The last is the final one."""
    audible: bool = True
    """False if its category is known not to show in the sound, so forests should not learn it."""

    def stages(self) -> list[Measures]:
        """The reading's measures at each point where there was enough to judge."""
        return [measures(skill.features) for skill in self.skills if skill.probabilities]

    def scored_sentences(self) -> list[tuple[Measures, int]]:
        """The fluency model's inputs for each sentence with speech, and its syllables."""
        return [
            (fluency_inputs(measures(each.features), each.syllables, each.expected_syllables), n)
            for each in self.sentences
            if (n := each.syllables)
        ]


def measures(features: Features) -> Measures:
    return {name: nan if value is None else value for name, value in features.items()}


def trace(recording: Recording, samples: Floats | None = None, **options: Any) -> Trace:
    """Run the analyzer on the recording's file, or on `samples` in its place."""
    try:
        analyzer = Analyzer("reading", **recording.fields, **options)
    except TonelarkError as error:
        raise TonelarkError(error.code, f"{recording.path.name}: {error}") from None
    events = analyzer.push(read_mono(recording.path) if samples is None else samples)
    events += analyzer.finish()
    kept = [event for event in events if isinstance(event, Sentence | Skill)]
    skills = [
        event
        for before, event in zip([None, *kept], kept, strict=False)
        if isinstance(event, Skill) and (event.final or isinstance(before, Sentence))
    ]
    return Trace(recording, [event for event in kept if isinstance(event, Sentence)], skills)
