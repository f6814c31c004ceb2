import pytest

from tonelark.synthesis import reading

SENTENCES = ["The cat sat on the mat.", "It was a warm day."]


@pytest.fixture(scope="session")
def passage():
    return " ".join(SENTENCES)


@pytest.fixture(scope="session")
def read_aloud():
    return reading(SENTENCES, pause=1.4)


@pytest.fixture
def room(site, passage):
    """The id of a class with three children and a passage."""
    study = site.add("studies", name="Room 4", grade=2, keep_audio=True)["id"]
    site.http.post(f"studies/{study}/roster", content="Reader 1\nReader 2\nReader 3")
    site.add(f"studies/{study}/passages", title="The Cat", text=passage)
    return study
