"""Keeps only the last request, then takes the edits and the disorder out of exact actions."""

from collections.abc import Iterator, Sequence

from harness.kit import offer


def simpler_actions(words: list[str]) -> Iterator[list[str]]:
    yield words[:7]
    for place in range(8, len(words)):
        yield [*words[:place], "0", *words[place + 1 :]]
    for place in range(1, 7):
        swapped = list(words)
        swapped[words.index(str(place))], swapped[place] = words[place], str(place)
        yield swapped


def simpler(lines: Sequence[str]) -> Iterator[Sequence[str]]:
    yield lines[-1:]
    for index, line in enumerate(lines if len(lines) <= 5 else ()):
        words = line.partition("#")[0].split()
        for action in (
            simpler_actions(words) if words[:1] in (["rows"], ["columns"]) else ()
        ):
            yield [*lines[:index], " ".join(action), *lines[index + 1 :]]


offer(simpler)
