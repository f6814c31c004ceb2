"""Reasons for closing a stream that several parts of the service give."""

from tonelark.errors import TonelarkError

TAKEN_OVER = TonelarkError("resumed_elsewhere", "Another connection has resumed this stream.")
DELETED = TonelarkError("deleted", "This stream, or its class or study, has been deleted.")
RESTARTING = TonelarkError("restarting", "The service is stopping. Connect again, and resume.")
INTERNAL = TonelarkError("internal", "The service failed on this stream. Its log has the details.")


def idle(seconds: float) -> TonelarkError:
    advice = 'Send audio or {"type": "keepalive"}, and read the events.'
    return TonelarkError("limit", f"The connection was idle; the limit is {seconds:g} s. {advice}")
