"""Whose a phrase is. The reader is whoever reads the text, and is known by voice from then on."""

from bisect import bisect_left
from collections.abc import Sequence

from tonelark.reading.clock import HESITATION_SECONDS
from tonelark.reading.voices.turns import Phrase, Turns
from tonelark.speech.attempts import Attempt

# Distances from the reader's voice, fitted on the tuning speakers. Taking a child's word for the
# examiner's makes an error of it, so that needs the most evidence.
_PLAINLY_READER, _TALK, _TALK_BEFORE, _TOLD, _ANOTHER = 1.0, 2.0, 1.0, 2.3, 3.5
_FRAMES_TO_TELL, _FRAMES_AFTER_PAUSE = 8, 20
_FEW_WORDS, _LONGEST_EXAMPLE = 6, 20
_WORDS_TO_KNOW, _SYMBOLS_TO_KNOW, RECENT_ATTEMPTS = 3, 9, 6
_WORDS_IN_ANOTHER_VOICE, _MOST_SUPPLIED = 4, 3
_LEAST_FILLED = 0.4
_QUICKEST_WORD, _LONGEST_FALSE_START = 0.15, 0.6
_PAUSE_BEFORE_TOLD, _STUCK_SECONDS, _LONGEST_TOLD = 0.8, 1.2, 1.6


def reading_in(attempts: Sequence[Attempt]) -> list[Attempt]:
    """The last few words that were read in order, if they are too many for chance."""
    read: list[Attempt] = []
    for attempt in reversed(attempts[-RECENT_ATTEMPTS:]):
        if attempt.accepted and (not read or 0 < read[0].word - attempt.word <= _WORDS_TO_KNOW):
            read.insert(0, attempt)
    enough = len(read) >= _WORDS_TO_KNOW and _symbols(read) >= _SYMBOLS_TO_KNOW
    return read if enough else []


def meet_reader(turns: Turns, read: Sequence[Attempt], scored: Sequence[int]) -> None:
    """Learn the voice that `read` these words, and say whose the phrases before them were."""
    own = [phrase for phrase in turns.phrases if _within(phrase, read)]
    # A word of someone's talk may fit the text by chance, just before the reader begins.
    while len(own) > 1 and not _is_filled(own[0], read):
        del own[0]
    if not own:
        return
    for phrase in own:
        turns.reader = turns.reader.plus(phrase.voice)
    began, first = own[0].start, _within(own[0], read)[0]
    room = max(first.start - began, 0) / _QUICKEST_WORD
    from_the_top = bisect_left(scored, first.word) <= room
    for phrase in turns.phrases:
        if phrase.start < began:
            far = turns.reader.distance(phrase.voice) > (_TALK_BEFORE if from_the_top else _TALK)
            # Whatever came before the text's first word, unless a false start, was only talk.
            talk = from_the_top and not _may_be_false_start(turns, phrase, began)
            phrase.who = "other" if talk or far else "reader"
            if far:
                turns.other = turns.other.plus(phrase.voice)
        elif phrase.start <= own[-1].start and phrase.ended:
            phrase.who = "reader"


def is_plainly_reader(turns: Turns, phrase: Phrase) -> bool:
    """By its voice alone, and before it has ended."""
    least = _FRAMES_AFTER_PAUSE if phrase.pause >= _PAUSE_BEFORE_TOLD else _FRAMES_TO_TELL
    if phrase.voice.frames < least and not phrase.ended:
        return False
    return _distance(turns, phrase) < _PLAINLY_READER


def may_be_reader(turns: Turns, phrase: Phrase) -> bool:
    return _distance(turns, phrase) < _TALK


def is_reading(turns: Turns, phrase: Phrase, attempts: Sequence[Attempt]) -> bool:
    """Whether it reads too much of the text to be set aside, however it sounds."""
    unlike = _distance(turns, phrase) > _ANOTHER
    least = _WORDS_IN_ANOTHER_VOICE if unlike else _WORDS_TO_KNOW
    return (
        _fits_text(attempts)
        and sum(each.accepted for each in attempts) >= least
        and _symbols(attempts) >= _SYMBOLS_TO_KNOW
    )


def goes_on(attempts: Sequence[Attempt], place: int) -> bool:
    """Whether they read what follows the word at `place`."""
    read = [each.word for each in attempts if each.accepted]
    return bool(read) and 0 < read[0] - place <= _WORDS_TO_KNOW


def may_take_over(turns: Turns, phrase: Phrase, words_read: float) -> bool:
    """Whether it is a new voice, after only an example or some talk that fitted the text."""
    least = _TOLD if words_read <= _FEW_WORDS else _ANOTHER
    return words_read <= _LONGEST_EXAMPLE and _distance(turns, phrase) > least


def takes_over(attempts: Sequence[Attempt], first: int, words_read: float) -> bool:
    """Whether these attempts start a reading from the text's `first` word."""
    read = [each for each in attempts if each.accepted]
    enough = bool(reading_in(attempts)) or (words_read <= _FEW_WORDS and len(read) > 1)
    return enough and _fits_text(attempts) and read[0].word <= first + 1


def is_other(turns: Turns, phrase: Phrase, attempts: Sequence[Attempt]) -> bool:
    """Given the attempts that a whole phrase would make, were it the reader's."""
    if is_reading(turns, phrase, attempts):
        return False
    if not _fits_text(attempts):
        return _distance(turns, phrase) > _TALK
    # A voice that goes on reading by itself, a word or two at a time, is the reader's after all.
    if turns.supplied >= _MOST_SUPPLIED:
        return False
    pauses = [each.pause for each in turns.phrases if each.start < phrase.start][-3:]
    stuck = phrase.pause >= _STUCK_SECONDS > min(pauses, default=0)
    return _distance(turns, phrase) > (_TOLD if stuck and may_tell(phrase) else _ANOTHER)


def may_tell(phrase: Phrase) -> bool:
    """Whether it comes when an examiner would supply a word, and is as brief."""
    return phrase.pause >= _PAUSE_BEFORE_TOLD and phrase.end - phrase.start <= _LONGEST_TOLD


def _symbols(attempts: Sequence[Attempt]) -> int:
    return sum(each.symbols for each in attempts if each.accepted)


def _within(phrase: Phrase, read: Sequence[Attempt]) -> list[Attempt]:
    return [each for each in read if phrase.start < (each.start + each.end) / 2 < phrase.end]


def _is_filled(phrase: Phrase, read: Sequence[Attempt]) -> bool:
    seconds = sum(each.end - each.start for each in _within(phrase, read))
    return seconds >= _LEAST_FILLED * (phrase.end - phrase.start)


def _may_be_false_start(turns: Turns, phrase: Phrase, began: float) -> bool:
    ends_talk = turns.follows_other(phrase) and phrase.pause < began - phrase.end + _QUICKEST_WORD
    brief = phrase.end - phrase.start <= _LONGEST_FALSE_START
    return brief and phrase.end > began - HESITATION_SECONDS and not ends_talk


def _fits_text(attempts: Sequence[Attempt]) -> bool:
    return 2 * sum(each.accepted for each in attempts) > len(attempts)


def _distance(turns: Turns, phrase: Phrase) -> float:
    """From the reader. It is further for being more like a voice that is known to be another's."""
    distance = turns.reader.distance(phrase.voice)
    if not turns.other.frames:
        return distance
    nearer = min(max(distance - turns.other.distance(phrase.voice), 0), 1)
    return distance + nearer * (1 if turns.follows_other(phrase) else 0.5)
