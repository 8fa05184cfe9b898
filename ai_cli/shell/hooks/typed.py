"""The lines that the user ran with Enter, from a hook's records of them."""

import re
import time
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

_KEPT = 50  # by each hook, which drops the oldest
_CALLS_US = r"(?<![\w.-])ai(?:-cli)?(?![\w.-])"
_QUERY = r"""query [-'"$]"""


class Typed(NamedTuple):
    command: str  # empty if something ran that the shell hides, or has forgotten
    cwd: str = ""  # where it started
    status: int | None = None
    time: float = 0  # when it ended, in epoch seconds; 0 if unknown


def typed_lines(finished: Sequence[tuple[str, str]], running: Sequence[tuple[str, str]]) -> tuple[Typed, ...]:
    """Reads pairs of "STATUS TIME FOLDER" and a line.

    Of a line that calls ai-cli, the commands before the call count while it runs, and the rest afterwards.
    """
    lines = [_read(*record) for record in finished]
    if len(lines) >= _KEPT:
        lines[0] = lines[0]._replace(command="")
    found = []
    for line in lines:
        rest = _beside_our_call(line.command, wants_earlier=False)
        if rest != "":
            found.append(line._replace(command=rest or line.command))
    for line in (_read(*record) for record in running):
        if rest := _beside_our_call(line.command, wants_earlier=True):
            found.append(Typed(rest, line.cwd, None, time.time()))
    return tuple(found)


def _read(about: str, command: str) -> Typed:
    status, ended, cwd = about.split(" ", 2)
    seconds = re.fullmatch(r"\d+(?:\.\d+)?", ended.replace(",", "."))  # bash writes the locale's comma
    return Typed(
        command, cwd, int(status) if status.isdecimal() else None, float(seconds[0]) if seconds else 0
    )


def after_our_calls(line: str, count: int) -> str:
    """The other commands of a line that are still to come after `count` calls of ai-cli."""
    rest = _only(line, lambda at, calls: at not in calls and (not count or at > calls[:count][-1]))
    return line if rest is None else rest


def _beside_our_call(line: str, wants_earlier: bool) -> str | None:
    """The line with only the commands on one side of its last call of ai-cli; `None` if it has no call."""
    return _only(line, lambda at, calls: at not in calls and (at < calls[-1]) == wants_earlier)


def _only(line: str, is_kept: Callable[[int, list[int]], bool]) -> str | None:
    """`is_kept` gets a command's place, and those of the calls of ai-cli. With no call it returns `None`.

    The others become `echo`, which changes nothing in any shell, so that loops and pipes stay whole.
    """
    commands = list(_simple_commands(line)) if re.search(_CALLS_US, line) else []
    calls = [at for at, (_, _, is_ours) in enumerate(commands) if is_ours]
    if not calls:
        return None
    kept = {at for at in range(len(commands)) if is_kept(at, calls)}
    for at, (start, end, _) in reversed(list(enumerate(commands))):
        if at not in kept:
            line = f"{line[:start]}echo{line[end:]}"
    return line if kept else ""


def _simple_commands(line: str) -> Iterator[tuple[int, int, bool]]:
    """Where each starts and ends, and whether it is a call of ai-cli."""
    from itertools import groupby

    from ai_cli.shell.tokens import tokens

    visible = (token for token in tokens(line) if token.kind not in ("space", "comment"))
    for is_operator, group in groupby(visible, lambda token: token.kind == "operator"):
        command = list(group)
        names = [token.text for token in command if token.kind in ("program", "word")]
        program = next((name for name in names if name not in ("command", "env", "and", "or", "not")), "")
        if not is_operator and program not in ("for", "case", "esac", "done", "fi", "end", "}"):
            is_ours = program.rpartition("/")[2] in ("ai", "ai-cli")
            # A query saves nothing for undo, and so counts as any other program does.
            is_query = is_ours and re.match(_QUERY, " ".join(names[names.index(program) + 1 :]))
            yield command[0].start, command[-1].end, is_ours and not is_query
