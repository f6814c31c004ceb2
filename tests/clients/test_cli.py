import subprocess
import sys

from tonelark_clients.cli import COMMANDS


def test_help_lists_every_command_with_its_whole_summary(tonelark):
    listed = tonelark("--help").out.partition("Commands:")[2].strip().splitlines()
    assert [line.split()[0] for line in listed] == list(COMMANDS)
    assert [line for line in listed if line.endswith("...")] == []


def test_help_loads_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "tonelark_clients", "--help"]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in report.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"numpy", "rich", "asyncio", "sqlalchemy", "fastapi", "sounddevice"}


def test_a_mistyped_command_suggests_the_right_one(tonelark):
    outcome = tonelark("anotate")
    assert outcome.status == 2
    assert "'annotate'" in outcome.err


def test_a_folder_that_cannot_be_made_is_one_line_and_no_traceback(tonelark, tmp_path):
    (tmp_path / "file").touch()
    outcome = tonelark("demo", "--save", tmp_path / "file" / "samples")
    assert outcome.status == 1
    assert outcome.err == f"Error: {tmp_path / 'file' / 'samples'}: Not a directory.\n"
