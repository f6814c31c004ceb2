"""The manual's examples run, and its options and links exist."""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest
from typer.main import get_command

from support.broker import free_port
from tonelark_clients import cli
from tonelark_clients.client import connection

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("models/**/CARD.md")])
EXAMPLES = {
    f"{page.stem}-{number}": example
    for page in PAGES
    for number, example in enumerate(re.findall(r"```python\n(.*?)```", page.read_text(), re.S), 1)
}
# Up to the end of its line or its backticks, or to a comment or a redirection.
COMMAND = re.compile(rf"\btonelark ((?:{'|'.join(cli.COMMANDS)})\b(?:\\\n|[^\n`#>|])*)")
UNTIL_CTRL_C = ("serve", "listen", "demo")


def commands_in(path):
    return [found.replace("\\\n", "") for found in COMMAND.findall(path.read_text())]


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_python_example_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("example.py").write_text(EXAMPLES[name])
    runpy.run_path("example.py", run_name="__main__")


@pytest.mark.parametrize("guide", ["phoneticians", "teachers"])
def test_the_guides_commands_run_in_order(guide, tonelark, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    monkeypatch.setattr(connection, "DEFAULT_URL", f"http://127.0.0.1:{free_port()}")
    tonelark("demo", "--save", "made")
    for made, named in {
        "tokens.wav": "study/S01/clear.wav",
        "reading.wav": "class-2b/asha.wav",
        "reading.txt": "story.txt",
    }.items():
        Path(named).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(Path("made", made), named)
    commands = map(shlex.split, commands_in(ROOT / "docs" / f"{guide}.md"))
    finite = [each for each in commands if each[0] not in UNTIL_CTRL_C or "--save" in each]
    assert finite
    for command in finite:
        outcome = tonelark(*command)
        assert outcome.status == 0, (command, outcome.err)


def test_every_command_in_the_manual_and_the_systemd_units_has_its_options():
    program = get_command(cli._application(cli.COMMANDS))
    lines = [
        line for file in (*PAGES, *ROOT.glob("deploy/systemd/*")) for line in commands_in(file)
    ]
    assert len(lines) > 50
    for line in lines:
        command = program
        for word in line.split()[:2]:
            command = getattr(command, "commands", {}).get(word, command)
        known = {name for each in command.params for name in each.opts + each.secondary_opts}
        assert set(re.findall(r"(?<!\S)--[a-z-]+", line)) <= known, line


def test_every_link_leads_to_a_file_and_its_heading():
    links = [
        (page.parent / target if target else page, anchor)
        for page in PAGES
        for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text())
    ]
    assert len(links) > 20
    assert [path for path, _ in links if not path.exists()] == []
    assert [link for link in links if link[1] and link[1] not in anchors_in(link[0])] == []


def anchors_in(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page for page in ROOT.glob("docs/*.md") if f"docs/{page.name}" not in readme] == []
