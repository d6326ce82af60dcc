"""The interactor of Fix the Matrix: interactor.py INPUT ANSWER FEEDBACK_DIR/ [strict]

It never commits to one action. A reply is right only if it covers every action that gives the request.
"""

from __future__ import annotations

import sys
from contextlib import redirect_stdout
from operator import itemgetter

from matrix import COLUMNS, KIND_NAMES, ROWS, SIZE, TEXT, Action, Matrix, Order
from script import BadLine, IllegalAction, parse

from harness.kit import Jury

KINDS_NAMED = {0: (ROWS, COLUMNS), 1: (ROWS,), 2: (COLUMNS,)}
INDEX_NAMES = (("a row number",) * SIZE, ("a column number",) * SIZE)
REQUEST = "Request" + "\n%s" * SIZE


class Request:
    """An action, the matrix T that it gives, and every order of each type that fits T."""

    def __init__(self, h: Matrix, action: Action) -> None:
        self.action = action
        self.t = rows, columns = h.apply(action)
        self.text = REQUEST % itemgetter(*rows)(TEXT)
        self.fitting = [h.orders(ROWS, rows), h.orders(COLUMNS, columns)]


class Game:
    def __init__(self, jury: Jury) -> None:
        self.jury = jury
        self.strict = "strict" in jury.args
        self.h = Matrix([self.read_row(number) for number in range(1, SIZE + 1)])
        self.sent: list[Request] = []
        self.hedged = 0
        jury.context = self.context

    def read_row(self, number: int) -> int:
        """A regular expression would take as long to compile as a dozen requests take."""
        what = f"row {number} of H (six letters A or B)"
        if (row := self.jury.output.token(what)) not in TEXT:
            self.jury.reject(
                f"expected {what}, got {row if len(row) <= 40 else row[:37] + '...'!a}"
            )
        return TEXT.index(row)

    def ask(self, request: Request) -> None:
        read, fitting = self.jury.output.integer, request.fitting
        self.sent.append(request)
        self.jury.send(request.text)
        answer = read(0, 2, "the type of action")
        reply = {}
        for kind in KINDS_NAMED[answer]:
            reply[kind] = tuple([read(1, SIZE, name) - 1 for name in INDEX_NAMES[kind]])
        for kind in (ROWS, COLUMNS):
            for order in fitting[kind]:
                if order != reply.get(kind):
                    self.reject(
                        answer,
                        reply,
                        self.h.explain(kind, order, request.t[kind]),
                        fitting,
                    )
        if answer == 0 and not all(fitting):
            if self.strict:
                only = KIND_NAMES[request.action.kind]
                self.jury.reject(
                    f"the reply is 0, but only an action on {only} gives T\n{describe(answer, reply)}"
                )
            self.hedged += 1

    def reject(
        self,
        answer: int,
        reply: dict[int, Order],
        missed: Action,
        fitting: list[list[Order]],
    ) -> None:
        name = KIND_NAMES[missed.kind]
        if crowded := [kind for kind, orders in enumerate(fitting) if len(orders) > 1]:
            distance, first, second = self.h.pairs(crowded[0])[0]
            reason = (
                f"{KIND_NAMES[crowded[0]]} {first + 1} and {second + 1} of H are too close (distance {distance}), "
                "so several orders give T and no reply covers them all"
            )
        elif missed.kind in reply:
            reason = f"the order of the {name} is wrong"
        elif all(fitting):
            reason = (
                "both types of action give T, so the reply must be 0 with both orders"
            )
        else:
            reason = f"the type is wrong: only an action on {name} gives T"
        self.jury.reject(f"{reason}\nnot covered: {missed}\n{describe(answer, reply)}")

    def context(self) -> str:
        """Shows the request that failed, and leaves the case spelled out for `judge stress` to shrink."""
        self.jury.leave(
            "explicit.in", "".join(f"{request.action}\n" for request in self.sent)
        )
        t = self.sent[-1].t[ROWS]
        rows = [
            f"  {TEXT[ours]}   {TEXT[theirs]}"
            for ours, theirs in zip(self.h.lines[ROWS], t)
        ]
        return "\n".join([f"  H        T (request {len(self.sent)})", *rows])


def describe(answer: int, reply: dict[int, Order]) -> str:
    return f"reply: {answer} / " + " / ".join(
        " ".join(str(i + 1) for i in order) for order in reply.values()
    )


def main() -> None:
    jury = Jury()
    if unknown := set(jury.args) - {"strict"}:
        jury.fail(
            f"unknown arguments: {' '.join(sorted(unknown))}; the only one is 'strict'"
        )
    try:
        script = parse(jury.input.text().splitlines())
    except BadLine as error:
        jury.fail(f"in the input file, {error}")
    game = Game(jury)
    try:
        with redirect_stdout(
            sys.stderr
        ):  # what a strategy prints must not reach the solution
            actions = script.actions(game.h, jury.seed)
    except IllegalAction as error:
        jury.fail(str(error))
    # No request depends on a reply. Between two replies the caches are cold, and the same work takes twice as long.
    for request in [Request(game.h, action) for action in actions]:
        game.ask(request)
    jury.context = str
    jury.send("Accepted")
    note = f"note: {game.hedged} of the replies were 0 with one impossible variant, which 'strict' would reject"
    jury.accept(note if game.hedged else "")


if __name__ == "__main__":
    main()
