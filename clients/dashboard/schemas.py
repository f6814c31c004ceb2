"""Prints the events and the API's answers as one JSON Schema, for `npm run types`."""

import hashlib
import json
import re

from tonelark.protocol import json_schema
from tonelark.service.api import create_app

_UNTYPED = re.compile(r"title|description|default|(min|max|exclusive).*")


def shapes(schema, names=False):
    """Without prose and limits, so that only a change of type makes the file stale."""
    if isinstance(schema, list):
        return [shapes(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    kept = {
        key: shapes(value, key == "properties" and not names)
        for key, value in schema.items()
        if names or not (value is False or _UNTYPED.fullmatch(key))
    }
    if not names and "properties" in kept:
        kept["additionalProperties"] = False
    return kept


def combined() -> dict:
    messages = json_schema()["$defs"]
    for name, message in messages.items():
        # The service sends an event's defaults too. A client's `start` may leave them out.
        for field, schema in message.get("properties", {}).items():
            if "default" in schema and name != "Start":
                message["required"].append(field)
    api = json.dumps(create_app(store=None, access=None).openapi())
    api = json.loads(api.replace("#/components/schemas/", "#/$defs/"))
    records = api["components"]["schemas"]
    for record in records.values():
        record["required"] = list(record["properties"])
    assert not messages.keys() & records.keys()
    bodies = [route.get("requestBody") for path in api["paths"].values() for route in path.values()]
    asked = re.findall(r"\$defs/(\w+)", json.dumps(bodies))
    answers = [name for name in records if name not in asked and not name.startswith("Page_")]
    used = ("Start", "ToViewer", "Bounds", *answers)
    schema = {
        "anyOf": [{"$ref": f"#/$defs/{name}"} for name in used],
        "$defs": shapes(messages | records, names=True),
    }
    digest = hashlib.sha256(json.dumps(schema, sort_keys=True).encode()).hexdigest()[:16]
    return {"title": "Anything", "description": f"Schema digest {digest}", **schema}


if __name__ == "__main__":
    print(json.dumps(combined()))
