"""Reads a problem's `constants:`, and fills them into its texts."""

import re

from harness.errors import UsageError, suggest
from harness.formats.settings import MAP, Node, Settings
from harness.model.programs import StringPairs

_NAME = r"[A-Za-z_][A-Za-z0-9_]*"
_REFERENCE = r"\{\{([A-Za-z_][A-Za-z0-9_.]*)\}\}"
_GROUPED_DIGITS = r"-?[0-9]+(_[0-9]+)+"
_WHOLE_POWER_OF_TEN = r"(-?[0-9]+)[eE]\+?([0-9]{1,2})"
_SCIENTIFIC = r"(-?[0-9.]+)[eE]\+?(-?[0-9]+)"
_ROUND_NUMBER = r"(-?[1-9])(0{4,})"
_LONG_NUMBER = r"-?[1-9][0-9]{4,50}"


def read_constants(settings: Settings) -> StringPairs:
    """Returns the values for `{{name}}` and `{{name.variant}}`.

    Each constant has the variants `value` and `tex`, and any others that it states.
    """
    constants = {}
    for name, node in settings.section("constants").items():
        _check_name(name, node)
        variants = Settings(value=node)
        if node.kind == MAP:
            variants = node.entries(required=["value"])
        value = _plain_spelling(variants["value"].name())
        constants[name] = value
        constants[f"{name}.value"] = value
        constants[f"{name}.tex"] = _as_formula(value)
        for variant, spelling in variants.without("value").items():
            _check_name(variant, spelling)
            constants[f"{name}.{variant}"] = spelling.name()
    return tuple(constants.items())


def fill_constants(text: str, constants: StringPairs, file: str) -> str:
    """Replaces each `{{name}}` in the text of a file, and refuses an unknown name.

    In a problem with no constants, braces mean nothing.
    """
    if not constants:
        return text
    values = dict(constants)

    def value_of(reference: re.Match[str]) -> str:
        name = reference[1]
        if name in values:
            return values[name]
        line = text.count("\n", 0, reference.start()) + 1
        similar = [known for known in values if ("." in known) == ("." in name)]
        raise UsageError(
            f"{file}:{line}: no constant '{name}' in config.yaml; "
            f"{suggest(name, similar)}"
        )

    return re.sub(_REFERENCE, value_of, text)


def mentions_constant(text: str) -> bool:
    """Tells whether a text has anything of the form `{{name}}`."""
    return bool(re.search(_REFERENCE, text))


def with_constants_masked(text: str) -> str:
    """Turns each `{{name}}` into a word of the same length, which YAML can parse."""
    return re.sub(_REFERENCE, r"__\1__", text)


def _check_name(name: str, node: Node) -> None:
    if not re.fullmatch(_NAME, name):
        raise node.error(
            "a constant's name has only letters, digits and underscores, "
            "and starts with no digit"
        )


def _plain_spelling(value: str) -> str:
    """Spells out 200_000 and 2e5, which not every language takes for integers."""
    if re.fullmatch(_GROUPED_DIGITS, value):
        return value.replace("_", "")
    power = re.fullmatch(_WHOLE_POWER_OF_TEN, value)
    if power:
        return str(int(power[1]) * 10 ** int(power[2]))
    return value


def _as_formula(value: str) -> str:
    """Returns a number as statements write it in TeX."""
    round_number = re.fullmatch(_ROUND_NUMBER, value)
    if round_number:
        return _times_power_of_ten(round_number[1], len(round_number[2]))
    scientific = re.fullmatch(_SCIENTIFIC, value)
    if scientific:
        return _times_power_of_ten(scientific[1], int(scientific[2]))
    if re.fullmatch(_LONG_NUMBER, value):
        return f"{int(value):,}".replace(",", "\\,")
    return value


def _times_power_of_ten(factor: str, exponent: int) -> str:
    power = f"10^{{{exponent}}}"
    if factor in ("1", "-1"):
        return factor.removesuffix("1") + power
    return f"{factor} \\cdot {power}"
