"""Splits a model's command into steps that can each be judged and run separately."""

import re

from ai_cli.core.errors import UsageError
from ai_cli.core.records import Proposal, Shell
from ai_cli.shell.dialects import dialect_of
from ai_cli.shell.parser import parse
from ai_cli.shell.syntax import Block, For, Node, ParseError, Pipeline, Simple
from ai_cli.translation.generator.shell_text import code_of

_MOST_JOINS = 40
# A test guards what follows, and the rest leave something in the shell that a later step would lack.
_TIES_STEPS = re.compile(
    r"(?:\w+(?:\[.*\])?\+?=|\(\(|(?:\[\[?|test|which|type|command|hash|cmp|true|false|exit|exec|eval|source|\.|set"
    r"|shopt|alias|read|mapfile|umask|ulimit|trap|pushd|popd|declare|local|let|unset|wait)(?!\S))"
)
_TIES_ANYWHERE = re.compile(r"<<|(?<!\S)#|\$\{?(?:[?!$]|_\b|PIPESTATUS|OLDPWD)|\bgrep +-\w*q|\bcd +-(?!\S)")


def with_steps(proposal: Proposal, shell: Shell = "bash") -> Proposal:
    """Splits the command into steps that can run separately.

    A PowerShell command stays whole, since its steps may share variables.
    """
    steps = _steps(proposal.command) if dialect_of(shell).steps_run_separately else ()
    return proposal._replace(command=" && ".join(steps), steps=steps) if len(steps) > 1 else proposal


def _steps(command: str) -> tuple[str, ...]:
    joins = [join.span() for join in re.finditer(r"(?<!\\)(?:&&\s*(?:\\\n)?|\n\s*)|\Z", command)]
    if len(joins) > _MOST_JOINS or _TIES_ANYWHERE.search(command):
        return ()
    steps, start = [], 0
    for end, after in joins:
        step = command[start:end].strip()
        # Inside quotes, brackets or a loop, what comes before the join doesn't parse.
        if (tree := _parsed(step)) is not None:
            is_one = isinstance(tree, Simple | Pipeline | For) and not code_of(step).endswith((";", "\\"))
            if not is_one or _TIES_STEPS.match(step):
                return ()
            steps.append(step)
            start = after
    return tuple(steps) if start == len(command) else ()


def _parsed(text: str) -> Node | None:
    try:
        tree = parse(text)
    except (ParseError, UsageError):
        return None
    return tree.items[0] if isinstance(tree, Block) and len(tree.items) == 1 else tree
