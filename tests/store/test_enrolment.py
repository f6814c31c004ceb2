import pytest

ROSTER = "/v1/studies/default/roster"


def children(api, study="default"):
    listed = api.get(f"/v1/studies/{study}/speakers").json()["items"]
    return {each["name"]: each["grade"] for each in listed}


@pytest.fixture
def rosters(corpora):
    return corpora.parent / "cases" / "rosters"


def test_a_roster_adds_new_children_and_updates_known_ones(api):
    roster = "/v1/studies/default/roster"
    assert api.post(roster, content="Asha\nBen\n").json() == {"added": 2, "updated": 0}
    excel = "Name;Grade\r\nAsha;3\r\nZoë;2\r\n".encode("utf-16")
    assert api.post(roster, content=excel).json() == {"added": 1, "updated": 1}
    speakers = api.get("/v1/studies/default/speakers").json()["items"]
    assert {each["name"]: each["grade"] for each in speakers} == {"Asha": 3, "Ben": None, "Zoë": 2}


def test_namesakes_on_a_roster_stay_two_children_however_often_it_is_imported(api):
    for text in ("name,id\nAsha,1\n", "name,id\nAsha,2\n", "name,id\nAsha,1\nAsha,2\nAsha,3\n"):
        api.post("/v1/studies/default/roster", content=text)
    speakers = api.get("/v1/studies/default/speakers").json()["items"]
    assert [each["name"] for each in speakers] == ["Asha", "Asha (2)", "Asha (3)"]


def test_a_roster_typed_another_way_adds_no_one_twice(sqlite_api):
    spellings = ("Zoë O'Neil", "ZOË O’NEIL")
    answers = [sqlite_api.post("/v1/studies/default/roster", content=text) for text in spellings]
    assert answers[1].json() == {"added": 0, "updated": 1}


def test_a_roll_number_dealt_to_another_child_is_refused_and_changes_nothing(sqlite_api):
    roster = "/v1/studies/default/roster"
    sqlite_api.post(roster, content="name,roll no\nAsha Rao,1\n")
    assert sqlite_api.post(roster, content='name,roll no\n"Rao, Asha",1\n').json()["updated"] == 1
    answer = sqlite_api.post(roster, content="name,roll no\nBen Li,2\nAaron Berg,1\n")
    assert "belongs to 'Asha Rao'" in answer.json()["message"]
    assert len(sqlite_api.get("/v1/studies/default/speakers").json()["items"]) == 1


def test_a_class_takes_only_its_own_children_from_a_schools_roster(sqlite_api):
    def enrol(name):
        study = sqlite_api.post("/v1/studies", json={"name": name}).json()["id"]
        school = "name,class\nAsha,3B\nBen,4C\nZoë,3b\n"
        return sqlite_api.post(f"/v1/studies/{study}/roster", content=school).json()

    assert enrol("3B") == {"added": 2, "updated": 0}
    assert "several classes" in enrol("Owls")["message"]


@pytest.mark.parametrize(
    ("file", "room", "expected"),
    [
        ("merged-cells.csv", "3B", ["Asha Rao", "Ben Cole", "Cara Diaz"]),
        ("class-and-section.csv", "3A", ["Asha Rao"]),
        (
            "last-first.txt",
            "3A",
            ["Adams, Zoe", "Berg, Anna", "Child, Tom", "Diaz, Cara", "Evans, Joe"],
        ),
        ("parent-columns.csv", "3A", ["Asha Rao"]),
        ("header-and-footer.csv", "3A", ["Asha Rao", "Ben Cole"]),
        ("excel-default.csv", "3A", ["José Peña"]),
    ],
)
def test_ordinary_lists_give_their_children(sqlite_api, rosters, file, room, expected):
    study = sqlite_api.post("/v1/studies", json={"name": room}).json()["id"]
    sqlite_api.post(f"/v1/studies/{study}/roster", content=(rosters / file).read_bytes())
    assert list(children(sqlite_api, study)) == expected


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("new", {"Priya Sharma": 3, "Rahul Sharma": 2}),
        ("skip", {"Priya Sharma": 3}),
        ("same", {"Rahul Sharma": 2}),
    ],
)
def test_a_known_id_with_another_name_is_asked_about(api, rosters, answer, expected):
    first, second = (path.read_bytes() for path in sorted(rosters.glob("reused-id-*")))
    api.post(ROSTER, content=first)
    plan = api.post(f"{ROSTER}-preview", content=second).json()
    assert [row["action"] for row in plan["rows"]] == ["ask"]
    assert api.post(ROSTER, content=second).status_code == 400
    assert children(api) == {"Priya Sharma": 3}
    answer = answer.replace("same", plan["absent"][0]["id"])
    api.post(ROSTER, content=second, params={"row": f"2:{answer}"})
    assert children(api) == expected


def test_a_known_id_takes_its_names_accents(sqlite_api):
    for text in ("name,id\nJose Pena,1", "name,id\nJosé Peña,1"):
        sqlite_api.post(ROSTER, content=text)
    assert list(children(sqlite_api)) == ["José Peña"]


def test_rows_with_no_header_are_read_once_their_columns_are_named(sqlite_api):
    pasted = "7\tRao\tAsha\t3\n8\tLi\tWei\tK"
    assert "which column" in sqlite_api.post(ROSTER, content=pasted).json()["message"]
    columns = {"column": ["id", "last_name", "first_name", "grade"]}
    sqlite_api.post(ROSTER, content=pasted, params=columns)
    assert children(sqlite_api) == {"Asha Rao": 3, "Wei Li": 0}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Anna,3\nWei,4\n", "add a header"),
        ("Class 3B\nAnna\nWei\n", "line 1: 'Class 3B' may be a title"),
        ("name,grade\nAnna,30\n", "line 2: The grade is '30'"),
        ("name,grade\n,3\n", "line 2: The name is empty"),
        ("Anna\nWei\nanna\n", "line 3: 'anna' is also on line 1"),
        ("name,id\nAnna,2\nWei,2\n", "line 3: '2' is also on line 2"),
        ("name,class\nAl,3B\nBo,3B\nCy,\nDi,3C\n", "line 4: The class is empty"),
        ("name,name\nAnna,Wei\n", "Two columns hold the name"),
        ("Wei Li\n", "'Li Wei' is here already"),
        ("name,id\nLi Wei,5\n", "'Li Wei' is here already"),
        ("name\nŁukasz Wałęsa\n".encode("cp1250"), "another encoding"),
    ],
)
def test_what_is_ambiguous_is_refused_with_its_cause(sqlite_api, text, message):
    sqlite_api.post(ROSTER, content="name,id\nLi Wei,1")
    assert message in sqlite_api.post(ROSTER, content=text).json()["message"]
    assert list(children(sqlite_api)) == ["Li Wei"]


def test_a_roster_may_have_eight_mebibytes(sqlite_api):
    wide = "name,notes\n" + "".join(f"Pupil {n},{'x' * 50_000}\n" for n in range(30))
    assert sqlite_api.post(ROSTER, content=wide).json()["added"] == 30
    assert "8 MiB" in sqlite_api.post(ROSTER, content=wide * 6).json()["message"]
