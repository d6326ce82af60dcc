"""`judge list`, `init`, `new` and `completion`."""

import shlex
from argparse import Namespace

from harness import files
from harness.cli import status
from harness.cli.parser import command_line, options_of
from harness.judging.options import nothing_selected, select
from harness.judging.session import Session
from harness.reports import terminal
from harness.reports.console import Console
from harness.reports.generators import generator_listing


def list_(arguments: Namespace, console: Console) -> int:
    with Session(options_of(arguments)._replace(only_looks=True), console) as session:
        problems = session.problems([arguments.problem] if arguments.problem else [])
    selected = [problem._replace(tests=select(problem, session.options)) for problem in problems]
    if (arguments.group or arguments.case) and not any(problem.tests.cases for problem in selected):
        raise nothing_selected(problems, session.options)
    for problem in selected:
        if arguments.problem or ((arguments.group or arguments.case) and problem.tests.cases):
            terminal.case_listing(console, problem)
        elif not (arguments.group or arguments.case):
            terminal.problem_listing(console, problem)
        if arguments.problem and not (arguments.group or arguments.case):
            generator_listing(console, problem)
    return status.OK


def init(arguments: Namespace, console: Console) -> int:
    from harness.authoring import scaffold

    scaffold.init(arguments.folder)
    console.line(f"Copied the bundled workspace to {arguments.folder}. Next:")
    console.line(f"  cd {shlex.quote(arguments.folder)} && judge run")
    return status.OK


def new(arguments: Namespace, console: Console) -> int:
    from harness.authoring import scaffold

    with Session(options_of(arguments), console) as session:
        config = scaffold.config_to_add_to(session.workspace, is_chosen=bool(session.options.config))
    written = scaffold.new_problem(config, arguments.name, arguments.interactive)
    if config in written:
        console.line(f"Started a workspace in this folder with the problem {arguments.name}, in these files:")
    else:
        console.line(f"Added {arguments.name} to {files.shown(config)}, with these files:")
    for path in written:
        console.line("  ", files.shown(path))
    console.line("Next: ", command_line(session.options, "verify", arguments.name))
    return status.OK


def completion(arguments: Namespace, console: Console) -> int:
    from argcomplete.shell_integration import shellcode

    console.line(shellcode(["judge"], shell=arguments.shell))
    return status.OK
