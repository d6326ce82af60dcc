"""A transcript keeps the start and the end of a dialogue."""

from random import Random

from hypothesis import given, settings
from hypothesis import strategies as st

from harness.process.relay.recorder import TAIL_BYTES, Recorder, shorten

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=300)
message_sizes = st.lists(st.integers(1, 30_000), max_size=8)
head_sizes = st.integers(1, 40_000)


def record(sizes, head_bytes):
    """Return the transcript of messages of these sizes, and all that was sent."""
    recorder = Recorder(head_bytes)
    whole = b""
    for size in sizes:
        data = Random(size).randbytes(size)
        recorder.entries.append((True, 0, data))
        recorder.trim()
        whole += data
    return recorder.transcript(len(whole)), whole


def assert_is_start_and_end(transcript, whole, head_bytes):
    kept = b"".join(data for _, _, data in transcript.head + transcript.tail)
    assert kept == whole[:head_bytes] + whole[head_bytes:][-TAIL_BYTES:]
    assert transcript.omitted_bytes == len(whole) - len(kept)


@seeded
@given(message_sizes, head_sizes)
def test_a_transcript_is_the_start_and_the_end(sizes, head_bytes):
    transcript, whole = record(sizes, head_bytes)
    assert_is_start_and_end(transcript, whole, head_bytes)


@seeded
@given(message_sizes, head_sizes)
def test_a_whole_transcript_can_be_shortened_to_the_same(sizes, head_bytes):
    transcript, whole = record(sizes, 1 << 20)
    assert_is_start_and_end(shorten(transcript, head_bytes), whole, head_bytes)
