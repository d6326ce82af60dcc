"""The compiled filter, run here as the kernel would run it."""

import errno
import struct

import pytest

from harness.process.sandbox import seccomp
from harness.process.sandbox.system_calls import SYSTEM_CALLS, Rule

X32_BIT = 0x40000000
ALLOW = 0x7FFF0000
NOTIFY = 0x7FC00000
ERRNO = 0x00050000


def answer_to(number, instructions):
    """The filter's answer to a call whose arguments are all zero."""
    architecture = instructions[1][3]
    words = {0: number, 4: architecture}
    position = 0
    while True:
        operation, if_true, if_false, value = instructions[position]
        position += 1
        if operation == 0x06:
            return value
        if operation == 0x20:
            loaded = words.get(value, 0)
        elif operation == 0x54:
            loaded &= value
        elif operation == 0x05:
            position += value
        else:
            tests = {0x15: loaded == value, 0x35: loaded >= value, 0x45: loaded & value}
            position += if_true if tests[operation] else if_false


@pytest.mark.parametrize("supervised", [False, True])
def test_every_number_gets_the_rule_of_its_own_row(supervised):
    options = seccomp.FilterOptions(supervised, supervised, isolated=False)
    instructions = list(struct.iter_unpack("HBBI", seccomp.compile_filter(options)))
    rules = {call.number: call.rule for call in SYSTEM_CALLS.values()}
    handed_over = NOTIFY if supervised else ALLOW
    simple_answers = {
        None: ERRNO | errno.ENOSYS,
        Rule.ALLOW: ALLOW,
        Rule.UNSUPPORTED: ERRNO | errno.EOPNOTSUPP,
        Rule.PATH: handed_over,
        Rule.SUPERVISED: handed_over,
        Rule.RESOURCE: handed_over,
    }
    for number in [*range(1024), X32_BIT, X32_BIT | 2, 0xFFFFFFFF]:
        answer = answer_to(number, instructions)
        if rules.get(number) in simple_answers:
            assert answer == simple_answers[rules.get(number)], number
        else:
            assert answer != ERRNO | errno.ENOSYS, number
