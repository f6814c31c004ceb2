"""docs/licences.md lists what a user installs, and none of it is under the GPL."""

import re
from importlib.metadata import distributions
from pathlib import Path

from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]
GPL = re.compile(r"(?<!L)GPL|GNU (Affero )?General Public")
LISTED = {
    name: licence
    for licence, names in re.findall(
        r"^\| (.+) \| (`.+`) \|$", (ROOT / "docs/licences.md").read_text(), re.M
    )
    for name in re.findall(r"`(.+?)`", names)
}


def declared(package):
    """Only the first line of `License`, since some packages put whole licence texts there."""
    fields = package.metadata
    classifiers = [each for each in fields.get_all("Classifier", []) if "License" in each]
    first_line = fields.get("License", "").partition("\n")[0]
    return " ".join([fields.get("License-Expression", ""), first_line, *classifiers])


def test_the_page_lists_just_the_run_time_packages():
    locked = re.findall(r"^(.+?)==", (ROOT / "requirements.lock").read_text(), re.M)
    assert set(LISTED) == {*locked, "psycopg", "psycopg-binary"}


def test_none_is_under_the_gpl_and_the_page_names_those_under_the_lgpl():
    installed = {canonicalize_name(each.name): each for each in distributions()}
    licences = {name: declared(installed[name]) for name in LISTED.keys() & installed.keys()}
    assert len(licences) > 50
    assert [name for name in LISTED if GPL.search(LISTED[name] + licences.get(name, ""))] == []
    lesser = {name for name, licence in licences.items() if "LGPL" in licence}
    assert lesser == {name for name in licences if "LGPL" in LISTED[name]}
