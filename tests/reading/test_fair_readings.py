from pathlib import Path

import pytest

from tonelark.languages import language
from tonelark.materials.passage import read_passage

CASES = Path(__file__).parents[3] / "shared" / "cases" / "reading"


def readings(text, written):
    word = next(word for word in read_passage(text, "en").words if word.text == written)
    return [" ".join(way) for way in (word.spoken, *word.also_spoken)]


@pytest.mark.parametrize(
    ("name", "written", "said"),
    [("fraction", "1½", "one and a half"), ("roman", "VII", "seven"), ("street", "St.", "street")],
)
def test_the_likeliest_reading_of_each_shared_case_is_expected(name, written, said):
    assert readings((CASES / f"{name}.txt").read_text("utf-8"), written)[0] == said


@pytest.mark.parametrize(
    ("text", "written", "likeliest", "also"),
    [
        ("Add 1½ cups", "1½", "one and a half", "one and one half"),
        ("Add 1 1/2 cups", "1/2", "and a half", "and one half"),
        ("Add ¾ cup", "¾", "three quarters", "three fourths"),
        ("Add 1/2 cup", "1/2", "one half", "half a"),
        ("It is 1/8 full", "1/8", "one eighth", "an eighth"),
        ("Henry VIII ate", "VIII", "the eighth", "eight"),
        ("World War II ended", "II", "two", "the second"),
        ("World War I ended", "I", "one", "i"),
        ("Queen Elizabeth I.", "I", "the first", "one"),
        ("See St. Paul", "St.", "saint", "street"),
        ("On Main St. we met", "St.", "street", "saint"),
        ("Ask Dr. Lee", "Dr.", "doctor", "drive"),
        ("Then Dr. Lee came", "Dr.", "doctor", "drive"),
        ("At 4 Oak Dr. we met", "Dr.", "drive", "doctor"),
        ("Take 105 steps", "105", "one hundred five", "a hundred and five"),
        ("In 2005", "2005", "two thousand five", "twenty oh five"),
        ("In 2019", "2019", "twenty nineteen", "two thousand and nineteen"),
        ("All 1,500 ran", "1,500", "one thousand five hundred", "fifteen hundred"),
        ("In room 101", "101", "one hundred one", "one oh one"),
        ("On May 5", "5", "fifth", "the fifth"),
        ("Pay $2.50", "$2.50", "two dollars fifty", "two dollars and fifty cents"),
        ("At 7:30", "7:30", "seven thirty", "half past seven"),
        ("Just 0.5", "0.5", "zero point five", "point five"),
        ("Run 1 km", "km", "kilometer", "k. m."),
        ("Run 5km", "5km", "five kilometers", "five k. m."),
        ("At No. 9", "No", "number", "no"),
        ("Ages 3-5", "3-5", "three to five", "three five"),
        ("Pets, e.g. cats", "e.g.", "e. g.", "for example"),
    ],
)
def test_each_fair_reading_is_accepted(text, written, likeliest, also):
    first, *others = readings(text, written)
    assert first == likeliest
    assert also in others


def test_ordinary_words_have_one_reading():
    text = "Then I said no. The book I read had a mix of 12 in it. I am in Oz."
    assert not [word.text for word in read_passage(text).words if word.also_spoken]


@pytest.mark.parametrize(
    ("word", "patterns"),
    [
        ("cat", "short"),
        ("Ship", "short digraphs"),
        ("cake", "long"),
        ("hoping", "long endings"),
        ("hopping", "short endings"),
        ("jumped", "short blends endings"),
        ("rain", "vowel"),
        ("night", "vowel"),
        ("trees", "vowel blends endings"),
        ("star", "r-controlled blends"),
        ("chair", "r-controlled digraphs"),
        ("king", "short digraphs"),
        ("bed", "short"),
        ("bus", "short"),
        ("quick", "short digraphs"),
        ("cried", "blends endings"),
        ("flum", "short blends"),
        ("zobe", "long"),
        ("said", ""),
        ("was", ""),
        ("come", ""),
        ("25", ""),
    ],
)
def test_a_words_spelling_patterns_are_named(word, patterns):
    assert [name.split()[0] for name in language("en").spelling_patterns(word)] == patterns.split()


def test_other_languages_name_no_patterns():
    assert language("es").spelling_patterns("gato") == ()
