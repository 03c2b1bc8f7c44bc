"""The delays of retry policies."""

import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from platform_core.errors import TransientError, UnreachableError
from platform_core.retries import RetryPolicy, call_with_retries


@pytest.mark.parametrize(
    ("policy", "error", "expected"),
    [
        (RetryPolicy(count=3, delay=2, backoff=1), TransientError(""), [2, 2, 2]),
        (RetryPolicy(delays=[1, 7]), TransientError(""), [1, 7]),
        (RetryPolicy(count=4, delay=1, max_delay=5, jitter=0), TransientError(""), [1, 2, 4, 5]),
        (RetryPolicy(delays=[1, 7]), TransientError("", retry_after=3), [3, 7]),
        (RetryPolicy(), TransientError("", retry_after=3600), []),
        (RetryPolicy(delays=[1, 7]), UnreachableError(""), [1]),
        (RetryPolicy(), KeyError(), []),
    ],
)
def test_retry_delays_follow_policy(monkeypatch, policy, error, expected):
    delays = []
    monkeypatch.setattr(time, "sleep", delays.append)

    def raise_error():
        raise error

    with pytest.raises(type(error)):
        call_with_retries(policy, raise_error)
    assert delays == expected


@given(st.floats(0, 100), st.floats(1.1, 10), st.floats(0, 1), st.integers(0, 20))
def test_backoff_never_exceeds_max_delay(delay, backoff, jitter, retry):
    assert (
        0 <= RetryPolicy(delay=delay, backoff=backoff, jitter=jitter, max_delay=100).get_delay(retry) <= 100
    )
