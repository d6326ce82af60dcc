"""Picks the inputs that are least like the cases so far, and those that hold records.

Real mistakes, such as a wrong greedy algorithm, look like no mutant. They show on
duplicates, ties, bounds and extreme sizes, so a test set should have all of these.
"""

import heapq
import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import islice, product, zip_longest
from operator import mul

from harness.harden.traits import (
    ANSWER,
    ANSWER_LINES,
    PARAMETER_NAMES,
    QUERIES,
    InputProfile,
)
from harness.records import NamedTuple

_VALUES_BY_SCALE = (4, 12, 50, 2000)  # the most that an input of each scale has
_BITS_BY_SCALE = (2, 4, 8, 16)  # of its first parameter, if it has nothing else
_DECAY = 0.4  # of a feature's worth, with each case that has it
_RECORD_DECAY = 0.2
_SIZE_TO_BE_LARGE = 100_000  # bytes
_MAX_LARGE_CASES = 20
_MIN_SHARE_WITH_MEASURE = 1 / 3

_RECORD_WEIGHT = 4.0
_PARAMETER_RECORD_WEIGHT = 20.0
_JOINT_RECORD_WEIGHT = 4.0
_WEIGHT_OF_ALL_TRAITS = 30.0  # of one input, at its scale
_MAX_TRAIT_WEIGHT = 2.5
_UNSCALED_FACTOR = 4
_COINCIDENCE_WEIGHT = 10.0
_WEIGHT_OF_SECRET_AT_AN_END = 40.0
_LEAST_SIZES = 3  # each of which counts as an extreme
_SHARE_WITH_COMMON_ANSWER = 0.3
_TRAIT_DECAY = 0.15
_MAX_INTRICATE_INPUTS = 18
_INTRICATE_PER_NEAR_MISS = 4
_NEW_ANSWER_WEIGHT = 5.0
_MIN_SHARE_OF_IDLE_INPUT = 0.2
_INTRICATE_WEIGHT = 100.0  # of the first
_INTRICATE_DECAY = 0.94
_MIN_INTRICATE_VALUES = 13
_SHARE_OF_COMMON_ANSWER = 0.05
_MAX_ANSWERS_OF_A_DECISION = 3
_MAX_SPREAD_PER_VALUE = 20
_MIN_TESTS = 20
_VALUES_BY_SCALE_OF_TEST = (16, 100)
_MAX_CLOSE_SPREAD = 30
_MANY_TESTS_WEIGHT = 150.0
_MAX_EXACT_READING = 4
_SCALED_WEIGHT = 2.0
_LARGEST_SIZE_FACTOR = 3
_PROBE_FEATURES_AT_FULL_WEIGHT = 25


class DescribedInput(NamedTuple):
    """What the choice of diverse inputs knows about one."""

    profile: InputProfile
    size: int
    paths: frozenset[Hashable]  # what it makes the accepted solutions do
    statements: int  # of theirs, that it runs more than once
    readings: dict[str, int]  # how far it takes their loops, by a name for each


class Feature(NamedTuple):
    """Something that a test set should have, and how much it is worth."""

    key: Hashable
    weight: float = 1
    decay: float = _DECAY
    record: str = ""  # in words, if it is an extreme
    is_worth_repeating: bool = False  # it earns a case although others have it


class DiverseChoice(NamedTuple):
    """One of the inputs that were offered, and why it is chosen."""

    position: int
    records: tuple[str, ...]  # in words, those that no earlier case holds

    @property
    def reason(self) -> str:
        """Why it is chosen, as a case's `why`."""
        if not self.records:
            return "is unlike the other cases"
        return "has " + ", and ".join(self.records[:2])


class _Extremes:
    """The least and the highest value of each measure, over all inputs."""

    def __init__(self, inputs: Sequence[DescribedInput]) -> None:
        self.lowest: dict[str, int] = {}
        self.highest: dict[str, int] = {}
        # A limit on queries often depends on the first parameter.
        self.first_to_need: dict[int, tuple[int, ...]] = {}
        self.most_statements = max(described.statements for described in inputs)
        self._common_answers = _common_answers(inputs)
        # A list that few inputs have is a wrong guess at the format of the smallest.
        counts = Counter(name for other in inputs for name in other.profile.measures)
        self.rare_measures = {
            name
            for name, count in counts.items()
            if count < _MIN_SHARE_WITH_MEASURE * len(inputs)
        }.difference((*PARAMETER_NAMES, ANSWER))
        for described in inputs:
            profile = described.profile
            for name, value in (profile.measures | described.readings).items():
                self.lowest[name] = min(value, self.lowest.get(name, value))
                self.highest[name] = max(value, self.highest.get(name, value))
            if QUERIES in profile.measures:
                queries = profile.measures[QUERIES]
                size = profile.parameters[:1]
                least = self.first_to_need.get(queries, size)
                self.first_to_need[queries] = min(size, least)

    def is_telling(self, answer: bytes) -> bool:
        """Whether few inputs have this answer, or else few have one of their own."""
        return answer not in self._common_answers


class _NumberedFeatures(NamedTuple):
    """An input's features, in the form in which thousands are quick to weigh."""

    numbers: list[int]
    weights: list[float]


class _FeatureTally:
    """What is left of each feature's worth, after the cases so far."""

    def __init__(self) -> None:
        self._numbers: dict[Hashable, int] = {}  # by a feature's key
        self._features: list[Feature] = []
        self._shares_left: list[float] = []

    def numbered(self, features: Iterable[Feature]) -> _NumberedFeatures:
        """Gives features their numbers. Those with one key have the same."""
        numbered = _NumberedFeatures([], [])
        for feature in features:
            number = self._numbers.setdefault(feature.key, len(self._features))
            if number == len(self._features):
                self._features.append(feature)
                self._shares_left.append(1)
            numbered.numbers.append(number)
            numbered.weights.append(feature.weight)
        return numbered

    def add(self, features: _NumberedFeatures) -> None:
        """Notes that a case has these features."""
        for number in features.numbers:
            self._shares_left[number] *= self._features[number].decay

    def gain(self, features: _NumberedFeatures) -> float:
        """What a case with these features would add."""
        shares = map(self._shares_left.__getitem__, features.numbers)
        # The order of a set differs between runs, and would change a plain sum.
        return math.fsum(map(mul, features.weights, shares))

    def wanted(self, features: _NumberedFeatures) -> list[Feature]:
        """Those that no case has, and those that are worth repeating."""
        return [
            self._features[number]
            for number in features.numbers
            if self._shares_left[number] == 1
            or self._features[number].is_worth_repeating
        ]


def _common_answers(inputs: Sequence[DescribedInput]) -> set[bytes]:
    """Such as "impossible". Where it is only "yes" or "no", there are none."""
    counts = Counter(described.profile.answer for described in inputs)
    threshold = max(1, _SHARE_OF_COMMON_ANSWER * len(inputs))
    common = {answer for answer, count in counts.items() if count > threshold}
    if len(counts) - len(common) <= _MAX_ANSWERS_OF_A_DECISION:
        return set()
    return common


def choose_diverse(
    cases: Sequence[DescribedInput],
    offered: Sequence[DescribedInput],
    only_records: bool = False,
    max_intricate: int = _MAX_INTRICATE_INPUTS,
) -> Iterator[DiverseChoice]:
    """Yields offered inputs, each adding the most to the cases and the earlier ones.

    It ends when none has anything to add, or with `only_records`, breaks a record.
    """
    extremes = _Extremes([*cases, *offered])
    if any(QUERIES in described.profile.measures for described in offered):
        max_intricate //= 3  # in a dialogue it is the secret's position that misleads
    intricate = _intricate_sample(offered, extremes, is_telling=True)
    ranks = _ranks_of(intricate, max_intricate)
    # A wrong algorithm may also find a way where there is only nearly one. It takes
    # the probes to tell that from a hopeless input.
    if extremes.most_statements:
        near_misses = _intricate_sample(offered, extremes, is_telling=False)
        ranks |= _ranks_of(near_misses, max_intricate // _INTRICATE_PER_NEAR_MISS)
    tally = _FeatureTally()
    for case in cases:
        tally.add(tally.numbered(_features_of(case, extremes)))
    large_cases = sum(case.size > _SIZE_TO_BE_LARGE for case in cases)
    offers = []
    for position, described in enumerate(offered):
        features = _features_of(described, extremes)
        if position in ranks:
            weight = _INTRICATE_WEIGHT * _INTRICATE_DECAY ** ranks[position]
            features.add(Feature(("intricate", position), weight))
        offers.append(tally.numbered(features))

    # Gains only fall, so an input that is still ahead with its new gain is the best.
    heap = [(-tally.gain(offer), position) for position, offer in enumerate(offers)]
    heapq.heapify(heap)
    while heap:
        _, position = heapq.heappop(heap)
        entry = (-tally.gain(offers[position]), position)
        if heap and entry > heap[0]:
            heapq.heappush(heap, entry)
            continue
        wanted = tally.wanted(offers[position])
        records = sorted(feature.record for feature in wanted if feature.record)
        records.sort(key=lambda record: (QUERIES not in record, len(record)))
        is_large = offered[position].size > _SIZE_TO_BE_LARGE
        is_one_too_many = is_large and large_cases >= _MAX_LARGE_CASES
        if not wanted or (not records and (only_records or is_one_too_many)):
            continue
        tally.add(offers[position])
        large_cases += is_large
        yield DiverseChoice(position, tuple(records))


def _ranks_of(positions: Iterable[int], count: int) -> dict[int, int]:
    return {position: rank for rank, position in enumerate(islice(positions, count))}


def _features_of(described: DescribedInput, extremes: _Extremes) -> set[Feature]:
    """Each trait counts on its own, and again at the input's scale."""
    scale = _scale_of(described.profile, extremes)
    records = list(_records_of(described, extremes))
    features = {*records, *_hard_dialogue_features(described.profile, extremes)}
    features.add(Feature(scale, weight=6, decay=0.8))
    for feature in list(features):
        features.add(Feature((scale, feature.key), _RECORD_WEIGHT / 3))
    features.update(_joint_records(records))
    features.update(_many_tests_features(described.profile, extremes))
    features.update(_coincidence_features(described.profile, extremes))
    features.update(_trait_features(described, scale, extremes))
    features.add(Feature(described.profile.answer, _NEW_ANSWER_WEIGHT, decay=0))
    features.update(_path_features(described, scale))
    return features


def _path_features(described: DescribedInput, scale: int) -> Iterator[Feature]:
    """What the accepted solutions do, since a wrong one is mostly much like them."""
    paths = set(described.paths)
    for name, reading in described.readings.items():
        paths.add((name, min(reading, _MAX_EXACT_READING), reading.bit_length() // 2))
    weight = min(1, _PROBE_FEATURES_AT_FULL_WEIGHT / max(1, len(paths)))
    scaled_weight = weight * _SCALED_WEIGHT * _importance_of(scale)
    for path in paths:
        yield Feature(path, weight)
        yield Feature((scale, path), scaled_weight)


def _importance_of(scale: int) -> float:
    """A shape that is too slow for a solution shows only at the largest size."""
    if scale < 0:
        return _LARGEST_SIZE_FACTOR
    return 1


def _trait_features(
    described: DescribedInput, scale: int, extremes: _Extremes
) -> Iterator[Feature]:
    """An answer such as "impossible" hides most faults, whatever the input is like.

    So a trait counts for less with it, and is still wanted with another answer.
    Nor does a long input show much if it leaves most of the solution idle.
    """
    profile = described.profile
    is_telling = QUERIES in profile.measures or extremes.is_telling(profile.answer)
    weight = min(_MAX_TRAIT_WEIGHT, _WEIGHT_OF_ALL_TRAITS / max(1, len(profile.traits)))
    if not is_telling:
        weight *= _SHARE_WITH_COMMON_ANSWER
    if profile.values >= _MIN_INTRICATE_VALUES and extremes.most_statements:
        share_run = described.statements / extremes.most_statements
        weight *= max(_MIN_SHARE_OF_IDLE_INPUT, share_run**2)
    scaled_weight = weight * _importance_of(scale)
    for trait in profile.traits:
        yield Feature((is_telling, trait), _UNSCALED_FACTOR * weight, _TRAIT_DECAY)
        yield Feature((is_telling, scale, trait), scaled_weight, _TRAIT_DECAY)


def _coincidence_features(
    profile: InputProfile, extremes: _Extremes
) -> Iterator[Feature]:
    """Each counts on its own, and again at the largest size and at each of the least.

    In a dialogue they tell that the secret is at an end, or in the middle.
    """
    is_dialogue = QUERIES in profile.measures
    if not is_dialogue and not extremes.is_telling(profile.answer):
        return
    for coincidence in profile.coincidences:
        yield Feature(coincidence, _COINCIDENCE_WEIGHT, _TRAIT_DECAY)
    if not profile.parameters:
        return
    size = profile.parameters[0]
    first = PARAMETER_NAMES[0]
    if size == extremes.highest[first] or size < extremes.lowest[first] + _LEAST_SIZES:
        weight = _COINCIDENCE_WEIGHT / 2
        if is_dialogue:
            weight = _WEIGHT_OF_SECRET_AT_AN_END
        for coincidence in profile.coincidences:
            yield Feature((size, coincidence), weight, decay=0)
    if is_dialogue and _is_largest_board(profile, extremes):
        # It takes two at once to put a secret in a corner.
        key = ("on the largest board", profile.coincidences)
        yield Feature(key, _WEIGHT_OF_SECRET_AT_AN_END, decay=0)


def _is_largest_board(profile: InputProfile, extremes: _Extremes) -> bool:
    """Whether an input is just several sizes, which are all at their largest."""
    if profile.values or len(profile.parameters) < 2:
        return False
    named = zip(PARAMETER_NAMES, profile.parameters, strict=False)
    return all(value == extremes.highest[name] for name, value in named)


def _many_tests_features(
    profile: InputProfile, extremes: _Extremes
) -> Iterator[Feature]:
    """Many small tests or queries in one input are as good as many cases."""
    answers = profile.measures.get(ANSWER_LINES, 0)
    if answers < _MIN_TESTS:
        return
    scale = bisect_left(_VALUES_BY_SCALE_OF_TEST, profile.values // answers)
    if scale == len(_VALUES_BY_SCALE_OF_TEST):
        return
    share = math.log(answers) / math.log(extremes.highest[ANSWER_LINES])
    weight = _MANY_TESTS_WEIGHT * share * profile.disorder
    are_close = profile.spread <= _MAX_CLOSE_SPREAD
    yield Feature(("many tests", scale, are_close), weight, decay=0.6)


def _intricate_sample(
    offered: Sequence[DescribedInput], extremes: _Extremes, is_telling: bool
) -> Iterator[int]:
    """The positions of inputs with many values in no order, and this kind of answer.

    It takes such an input to mislead a wrong algorithm, which gets most extremes right.
    They are not picked by their traits, since those that stand out are the easy ones.
    Close values mislead by their ties, and scattered ones by having none, so it takes
    each kind at each scale in turn.
    """
    eligible = {
        position: described.profile
        for position, described in enumerate(offered)
        if described.profile.values >= _MIN_INTRICATE_VALUES
        and described.statements >= 0.9 * extremes.most_statements
        and extremes.is_telling(described.profile.answer) == is_telling
    }
    most_disorder = max((profile.disorder for profile in eligible.values()), default=0)
    kinds: dict[tuple[int, bool], list[int]] = {}
    for position in sorted(eligible, key=lambda position: -eligible[position].disorder):
        profile = eligible[position]
        if profile.disorder > most_disorder / 2:
            scale = bisect_left(_VALUES_BY_SCALE, profile.values)
            are_close = profile.spread <= _MAX_SPREAD_PER_VALUE * profile.values
            kinds.setdefault((scale, are_close), []).append(position)
    largest_first = [kinds[kind] for kind in sorted(kinds, reverse=True)]
    for one_of_each in zip_longest(*largest_first):
        yield from (position for position in one_of_each if position is not None)


def _joint_records(records: Sequence[Feature]) -> Iterator[Feature]:
    """An extreme parameter along with each other extreme, as an overflow needs."""
    weighty = [record for record in records if record.weight > _RECORD_WEIGHT]
    for first, second in product(weighty, records):
        if first != second:
            key = frozenset((first.key, second.key))
            yield Feature(key, _JOINT_RECORD_WEIGHT, _RECORD_DECAY)


def _scale_of(profile: InputProfile, extremes: _Extremes) -> int:
    first = PARAMETER_NAMES[0]
    if not profile.parameters:
        return bisect_left(_VALUES_BY_SCALE, profile.values)
    if profile.values:
        scale = bisect_left(_VALUES_BY_SCALE, profile.values)
    else:
        scale = bisect_left(_BITS_BY_SCALE, profile.parameters[0].bit_length())
    if profile.parameters[0] == extremes.highest[first] > extremes.lowest[first]:
        return -1 - scale
    return scale


def _records_of(described: DescribedInput, extremes: _Extremes) -> Iterator[Feature]:
    profile = described.profile
    for name, value in (profile.measures | described.readings).items():
        lowest = extremes.lowest[name]
        highest = extremes.highest[name]
        if lowest == highest or name in extremes.rare_measures:
            continue
        weight = _RECORD_WEIGHT
        if name in described.readings:
            weight /= 2
        elif name in (*PARAMETER_NAMES, ANSWER):
            weight = _PARAMETER_RECORD_WEIGHT
        if value == highest:
            yield Feature(
                (name, "highest"), weight, _RECORD_DECAY, record=f"the largest {name}"
            )
        elif value == lowest and name in profile.measures:
            yield Feature(
                (name, "lowest"), weight, _RECORD_DECAY, record=f"the smallest {name}"
            )


def _hard_dialogue_features(
    profile: InputProfile, extremes: _Extremes
) -> Iterator[Feature]:
    queries = profile.measures.get(QUERIES)
    if queries is None:
        return
    # A solution that wastes a query does so on some of the hardest secrets only.
    if queries == extremes.highest[QUERIES]:
        yield Feature("the most queries", weight=30, decay=0.9, is_worth_repeating=True)
    first = PARAMETER_NAMES[0]
    is_largest = profile.measures.get(first) == extremes.highest.get(first)
    if is_largest and extremes.is_telling(profile.answer):
        yield Feature("a long game", weight=50, decay=0.9, is_worth_repeating=True)
    if _is_largest_board(profile, extremes):
        yield Feature("the largest board", 40, decay=0.85, is_worth_repeating=True)
    if profile.parameters[:1] == extremes.first_to_need[queries]:
        yield Feature("the most queries for its size", weight=12, decay=0.85)
