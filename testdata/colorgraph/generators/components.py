"""One colour falls into components: of given `sizes`, or `parts` of random sizes."""

from random import Random

from _graphs import blocks, cluster, render

from harness.kit import generate


def make(
    rng: Random,
    *,
    sizes: str = "",
    n: int = 250,
    parts: int = 2,
    percent: int = 100,
    colour: str = "red",
    goal: str = "both",
    labels: str = "shuffled",
) -> str:
    cuts = [0, *sorted(rng.sample(range(1, n), min(parts, n) - 1)), n]
    if sizes:
        groups = blocks(map(int, sizes.split(",")))
    else:
        groups = blocks(end - start for start, end in zip(cuts, cuts[1:]))
    edges = [edge for group in groups for edge in cluster(rng, group, percent)]
    return render(rng, groups[-1].stop, edges, colour, goal, labels)


generate(make)
