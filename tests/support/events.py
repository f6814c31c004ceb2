"""Runs the analyzer, and makes its events easy to compare."""

import msgspec

from tonelark import Analyzer


def annotate(samples, **options):
    analyzer = Analyzer(**options)
    return analyzer.push(samples) + analyzer.finish()


def of_type(events, kind):
    return [event for event in events if event.type == kind]


def comparable(events):
    """The annotations, without what differs from one run to the next."""
    fields = [msgspec.to_builtins(event) for event in events if hasattr(event, "seq")]
    return [{**each, "stream": None, "started_at": None} for each in fields]
