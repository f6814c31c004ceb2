import json
from pathlib import Path
from typing import get_args

import pytest

from tonelark.protocol import (
    Gap,
    Mark,
    Request,
    Start,
    View,
    encode_request,
    json_schema,
    parse_request,
)

DOCS = Path(__file__).parents[2] / "docs"


def test_the_published_schema_is_current():
    published = json.loads((DOCS / "protocol.schema.json").read_bytes())
    advice = "run: python -m tonelark.protocol > docs/protocol.schema.json"
    assert published == json.loads(json.dumps(json_schema())), advice


@pytest.mark.parametrize("kind", [*get_args(Request), *get_args(View)])
def test_every_message_and_field_is_documented(kind):
    page = (DOCS / "protocol.md").read_text(encoding="utf-8")
    names = (kind.__struct_config__.tag, *kind.__struct_fields__)
    assert [name for name in names if f"`{name}`" not in page] == []


@pytest.mark.parametrize("sent", [Start(), Start(text=["一", "two"], after=0), Mark(3), Gap(1.5)])
def test_a_request_survives_the_wire(sent):
    assert parse_request(encode_request(sent)) == sent
