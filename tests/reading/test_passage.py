import pytest
from hypothesis import given
from hypothesis import strategies as st

from tonelark.errors import TonelarkError
from tonelark.languages.english.dictionary import lookup
from tonelark.materials.passage import read_passage
from tonelark.materials.texts import built_in_passages, text_beside, text_settings

SUBTITLES = """1
00:00:01,000 --> 00:00:03,500
<i>The cat sat.</i> It slept.

2
00:00:04,000 --> 00:00:06,000
The dog
ran.
"""


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. Lee met Mrs. Brown.", "They talked."],
        ["“Stop!” said Tom.", "“Why?” Ann asked.", "Nobody knew."],
        ["It costs $3.50 at 9 a.m. on Monday.", "Go early!"],
        ["the cat sat.", "the dog ran."],
        ["J. K. Smith lives on Main St.", "She writes."],
        ["Well... maybe not.", "So did I.", "Bob left."],
        ["राम घर जाता है।", "सीता पढ़ती है।"],
        ["我爱你。", "你好吗？"],
    ],
)
def test_sentences_end_where_a_reader_would_end_them(sentences):
    assert read_passage(" ".join(sentences)).sentences == sentences


def test_a_line_break_ends_a_sentence_however_the_file_was_saved():
    passage = read_passage("\ufeffA  title\r\n\r\n* * *\r\n1. The cat\u00a0sat.The end\r\n")
    assert passage.sentences == ["A title", "1. The cat sat.", "The end"]
    assert passage.syllables == [0, 3, 2]


def test_each_item_of_a_list_is_one_sentence():
    assert read_passage(["One. Two.", "", "Three."]).bounds == [0, 2, 2, 3]


@pytest.mark.parametrize(
    ("text", "spoken"),
    [
        ("Dr. Who", "doctor who"),
        ("didn’t", "didn't"),
        ("well-known—truly", "well known truly"),
        ("25 in 1999", "twenty five in nineteen ninety nine"),
        ("1,200", "one thousand two hundred"),
        ("3rd", "third"),
        ("$2.50", "two dollars fifty"),
        ("3.5%", "three point five percent"),
        ("7:05", "seven oh five"),
        ("1980s", "nineteen eighties"),
        ("café & MP3", "cafe and mp three"),
    ],
)
def test_words_are_expected_as_they_are_said(text, spoken):
    words = read_passage(text, "en").words
    assert " ".join(each for word in words for each in word.spoken) == spoken


@pytest.mark.parametrize(
    ("text", "language", "syllables"),
    [
        ("The elephant walked", None, 5),
        ("Zorbix glimped the snarfle", "English", 6),
        ("Her name is 김민지", None, 6),
        ("Go team 👩‍🔧", None, 2),
        ("Grimbex's", "en-GB", 3),
        ("राम घर जाता है", None, 5),
        ("कमल लड़का नमस्ते समझना", None, 10),
        ("我有三个苹果", None, 6),
        ("El río tiene poesía y 2 ciudades", "es", 14),
        ("Die Kinder spielen heute", "de", 7),
        ("Mtoto anasoma kitabu", "sw", 9),
        ("Мама мыла раму", None, 6),
    ],
)
def test_syllables_are_counted_by_dictionary_or_by_rule(text, language, syllables):
    assert read_passage(text, language).syllables == [syllables]


def test_a_text_that_is_not_english_is_not_taken_for_it():
    text = "Los niños juegan en el parque mientras sus abuelos preparan la comida."
    assert read_passage(text).language != "en"


def test_the_users_own_counts_win():
    assert read_passage("Fire. Our hour.", syllables=[1, 2]).syllables == [1, 2]
    passage = read_passage("ذهب الولد {6}\nOne. Two. {3}")
    assert (passage.sentences[1], passage.syllables) == ("One. Two.", [6, 3])


@pytest.mark.parametrize(
    ("text", "syllables", "cause"),
    [("?!", None, "no words"), ("One. Two.", [1], "2 sentences"), ("ذهب الولد", None, "its count")],
)
def test_a_text_that_cannot_be_used_says_why(text, syllables, cause):
    with pytest.raises(TonelarkError, match=cause):
        read_passage(text, syllables=syllables)


@given(st.text("abI .,!?'’“”-\n$%:019é中कि्", max_size=60), st.sampled_from([None, "en", "es"]))
def test_the_pieces_of_any_text_join_to_its_sentences(text, language):
    passage = read_passage(f"Go {text}", language, None)
    assert ["".join(pieces) for pieces in passage.pieces()] == passage.sentences


def test_the_lexicon_finds_its_first_and_last_words_and_every_variant():
    assert lookup("'bout")
    assert lookup("zywicki")
    assert lookup("Read") == [("R", "EH1", "D"), ("R", "IY1", "D")]
    assert lookup("stilted") == [("S", "T", "IH1", "L", "T", "IH0", "D")]
    assert lookup("zzzzz") == lookup("") == []


def test_built_in_passages_get_harder_with_the_grade():
    passages = [read_passage(each.text) for each in built_in_passages() if each.task == "passage"]
    lengths = [sum(each.syllables) / len(each.sentences) for each in passages]
    assert lengths == sorted(lengths)
    assert all(lookup(said) for each in passages for word in each.words for said in word.spoken)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_each_cue_is_one_sentence_with_its_interval(tmp_path, encoding):
    (tmp_path / "a.srt").write_text(SUBTITLES, encoding, newline="\r\n")
    (tmp_path / "a.txt").write_text("Other text.")
    fields = text_settings(text_beside(tmp_path / "a.wav"))
    assert read_passage(fields["text"]).sentences == ["The cat sat. It slept.", "The dog ran."]
    assert fields["intervals"] == [(1, 3.5), (4, 6)]


@pytest.mark.parametrize("broken", ["Just text", SUBTITLES.replace("00:00:06,000", "soon"), " "])
def test_broken_subtitles_are_refused_by_name(tmp_path, broken):
    (tmp_path / "a.srt").write_text(broken)
    with pytest.raises(TonelarkError, match=r"a\.srt"):
        text_settings(tmp_path / "a.srt")
