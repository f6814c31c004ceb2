from hypothesis import given
from hypothesis import strategies as st

from tonelark.service.live.inbox import Inbox

messages = st.lists(st.binary(max_size=20) | st.text(max_size=5), max_size=8)


def spelled(items):
    return [unit for item in items for unit in ([item] if isinstance(item, str) else item)]


@given(st.lists(messages, min_size=2, max_size=5), st.integers(1, 30))
def test_a_turn_takes_in_order_just_what_had_arrived_when_it_began(arrivals, most):
    inbox, before = Inbox(), []
    for during in arrivals:
        inbox.begin_turn()
        assert not inbox.has_new()
        assert inbox.due_bytes == sum(map(len, before))
        for message in during:
            inbox.add(message)
        taken = []
        while inbox.due:
            text = isinstance(inbox.messages[0], str)
            taken.append(inbox.take() if text else inbox.take_audio(most))
        assert spelled(taken) == spelled(before)
        assert inbox.has_new() == bool(during)
        before = during


def test_empty_messages_fill_it_too():
    inbox = Inbox()
    for _ in range(4096):
        assert not inbox.full
        inbox.add(b"")
    assert inbox.full
