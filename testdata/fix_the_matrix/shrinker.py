"""Keeps only the last request, then takes the edits and the disorder out of actions."""

from collections.abc import Iterator, Sequence

from harness.kit import offer

MOST_LINES_SIMPLIFIED = 5


def simpler_actions(words: list[str]) -> Iterator[list[str]]:
    """The words are the kind, six indices, and perhaps `edits` and six positions."""
    yield words[:7]
    for place in range(8, len(words)):
        yield [*words[:place], "0", *words[place + 1 :]]
    for place in range(1, 7):
        swapped = list(words)
        other = words.index(str(place))
        swapped[place], swapped[other] = swapped[other], swapped[place]
        yield swapped


def simpler(lines: Sequence[str]) -> Iterator[Sequence[str]]:
    yield lines[-1:]
    if len(lines) > MOST_LINES_SIMPLIFIED:
        return
    for index, line in enumerate(lines):
        words = line.partition("#")[0].split()
        if words and words[0] in ("rows", "columns"):
            for action in simpler_actions(words):
                yield [*lines[:index], " ".join(action), *lines[index + 1 :]]


offer(simpler)
