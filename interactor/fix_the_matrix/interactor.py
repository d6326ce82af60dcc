"""The interactor of Fix the Matrix: interactor.py INPUT ANSWER FEEDBACK_DIR/ [strict]

The solution chooses a matrix H. Each request is a matrix T, which some action makes of
H. The interactor never commits to one action: a reply is right only if it covers every
action that gives T.
"""

from __future__ import annotations

import sys
from contextlib import redirect_stdout
from operator import itemgetter

from matrix import COLUMNS, KIND_NAMES, LINE_TEXTS, ROWS, SIZE, Action, Matrix, Order
from script import BadLine, IllegalAction, Script, parse
from sweep import sweep_part

from harness.kit import Jury

# A reply starts with one of these numbers, and then has an order for each of its kinds.
BOTH_KINDS = 0
KINDS_BY_REPLY_TYPE = {BOTH_KINDS: (ROWS, COLUMNS), 1: (ROWS,), 2: (COLUMNS,)}
# By kind, what to call each number of an order in a message.
INDEX_NAMES = (("a row number",) * SIZE, ("a column number",) * SIZE)
REQUEST_FORMAT = "Request" + "\n%s" * SIZE


class Request:
    """An action, the matrix T that it gives, and every order of each kind that fits."""

    def __init__(self, h: Matrix, action: Action) -> None:
        rows, columns = h.apply(action)
        self.action = action
        self.lines = (rows, columns)
        self.text = REQUEST_FORMAT % itemgetter(*rows)(LINE_TEXTS)
        self.fitting_orders = (h.orders(ROWS, rows), h.orders(COLUMNS, columns))


class Game:
    """The dialogue with one solution. It starts by reading the solution's matrix."""

    def __init__(self, jury: Jury) -> None:
        self.jury = jury
        self.is_strict = "strict" in jury.args
        self.h = Matrix([self._read_row(number) for number in range(1, SIZE + 1)])
        self.sent: list[Request] = []
        self.hedged_replies = 0  # those that named both kinds, when only one fits
        jury.context = self._describe_last_request

    def ask(self, request: Request) -> None:
        """Sends a request, and rejects the solution unless its reply is right."""
        self.sent.append(request)
        self.jury.send(request.text)

        read_integer = self.jury.output.integer
        reply_type = read_integer(0, 2, "the type of action")
        orders = {}
        for kind in KINDS_BY_REPLY_TYPE[reply_type]:
            indices = [read_integer(1, SIZE, name) - 1 for name in INDEX_NAMES[kind]]
            orders[kind] = tuple(indices)

        for kind in (ROWS, COLUMNS):
            for order in request.fitting_orders[kind]:
                if order != orders.get(kind):
                    missed = self.h.explain(kind, order, request.lines[kind])
                    self.jury.reject(
                        f"{self._why_wrong(request, orders, missed)}\n"
                        f"not covered: {missed}\n"
                        f"{describe_reply(reply_type, orders)}"
                    )
        if reply_type == BOTH_KINDS and not all(request.fitting_orders):
            if self.is_strict:
                only_kind = KIND_NAMES[request.action.kind]
                self.jury.reject(
                    f"the reply is 0, but only an action on {only_kind} gives T\n"
                    f"{describe_reply(reply_type, orders)}"
                )
            self.hedged_replies += 1

    def _read_row(self, number: int) -> int:
        # A regular expression would take as long to compile as a dozen requests take.
        what = f"row {number} of H (six letters A or B)"
        row = self.jury.output.token(what)
        if row not in LINE_TEXTS:
            shown = row if len(row) <= 40 else row[:37] + "..."
            self.jury.reject(f"expected {what}, got {shown!a}")
        return LINE_TEXTS.index(row)

    def _why_wrong(
        self, request: Request, orders: dict[int, Order], missed: Action
    ) -> str:
        for kind in (ROWS, COLUMNS):
            if len(request.fitting_orders[kind]) > 1:
                distance, first, second = self.h.pairs(kind)[0]
                return (
                    f"{KIND_NAMES[kind]} {first + 1} and {second + 1} of H "
                    f"are too close (distance {distance}), "
                    "so several orders give T and no reply covers them all"
                )
        missed_kind = KIND_NAMES[missed.kind]
        if missed.kind in orders:
            return f"the order of the {missed_kind} is wrong"
        if all(request.fitting_orders):
            return (
                "both types of action give T, so the reply must be 0 with both orders"
            )
        return f"the type is wrong: only an action on {missed_kind} gives T"

    def _describe_last_request(self) -> str:
        """Shows H beside T, and spells the case out for `judge stress` to shrink."""
        actions = [f"{request.action}\n" for request in self.sent]
        self.jury.leave("explicit.in", "".join(actions))
        lines = [f"  H        T (request {len(self.sent)})"]
        for h_row, t_row in zip(self.h.lines[ROWS], self.sent[-1].lines[ROWS]):
            lines.append(f"  {LINE_TEXTS[h_row]}   {LINE_TEXTS[t_row]}")
        return "\n".join(lines)


def describe_reply(reply_type: int, orders: dict[int, Order]) -> str:
    """Returns a solution's reply on one line, for a message."""
    parts = [str(reply_type)]
    for order in orders.values():
        parts.append(" ".join(str(index + 1) for index in order))
    return "reply: " + " / ".join(parts)


def choose_actions(jury: Jury, script: Script, h: Matrix) -> list[Action]:
    """Returns the action of every request against the solution's matrix."""
    if script.is_sweep:
        what, actions = sweep_part(h, jury.choose)
        jury.leave("covered.txt", f"{len(actions)} {what}\n")
        return actions
    try:
        # What a strategy prints must not reach the solution.
        with redirect_stdout(sys.stderr):
            return script.actions(h, jury.seed)
    except IllegalAction as error:
        jury.fail(str(error))


def main() -> None:
    """Plays the case's requests against the solution."""
    jury = Jury()
    unknown = sorted(set(jury.args) - {"strict"})
    if unknown:
        jury.fail(f"unknown arguments: {' '.join(unknown)}; the only one is 'strict'")
    try:
        script = parse(jury.input.text().splitlines())
    except BadLine as error:
        jury.fail(f"in the input file, {error}")

    game = Game(jury)
    actions = choose_actions(jury, script, game.h)
    # No request depends on a reply, so all are made first. Between two replies the
    # processor's caches are cold, and the same work would take twice as long.
    requests = [Request(game.h, action) for action in actions]
    for request in requests:
        game.ask(request)

    jury.context = str  # a rejection from now on is not about a request
    jury.send("Accepted")
    if game.hedged_replies:
        jury.accept(
            f"note: {game.hedged_replies} of the replies were 0 with one impossible "
            "variant, which 'strict' would reject"
        )
    jury.accept()


if __name__ == "__main__":
    main()
