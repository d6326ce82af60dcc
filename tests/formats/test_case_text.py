"""A case as people save it becomes the same text as a clean one."""

import io

from hypothesis import given, settings
from hypothesis import strategies as st

from harness.files import CHUNK
from harness.formats.case_text import tidy, tidy_stream

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=300)


@seeded
@given(
    st.lists(st.text("ab é\t", max_size=5), max_size=5),
    st.sampled_from(["\n", "\r\n", " \n"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_tidying_gives_the_clean_text(lines, ending, encoding):
    clean = "\n".join(line.rstrip() for line in lines).rstrip()
    assert (
        tidy(ending.join(lines).encode(encoding), "")
        == (clean + "\n" * bool(clean)).encode()
    )


class Trickle(io.BytesIO):
    """Gives its bytes a few at a time, after the four that show the encoding."""

    size = 1

    def read(self, wanted):
        return super().read(self.size if self.tell() else wanted)


@seeded
@given(
    st.text("aé \t\r\n", max_size=20),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.integers(1, 5),
)
def test_tidying_does_not_depend_on_where_chunks_end(text, encoding, size):
    stream = Trickle(text.encode(encoding))
    stream.size = size
    clean = "\n".join(line.rstrip() for line in text.splitlines()).rstrip()
    assert b"".join(tidy_stream(stream, "")) == (clean + "\n" * bool(clean)).encode()


def test_tidying_never_joins_a_run_of_blanks_into_one_piece():
    """Joining them, chunk after chunk, takes quadratic time."""
    data = b" " * (8 * CHUNK) + b"x\n"
    pieces = list(tidy_stream(io.BytesIO(data), ""))
    assert (b"".join(pieces) == data, max(map(len, pieces)) <= CHUNK) == (True, True)
