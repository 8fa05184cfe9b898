"""`ai-cli query`, whose SQL names the files that it reads and writes."""

import glob
from collections.abc import Iterator
from fnmatch import fnmatch

from ai_cli.core.errors import AiCliError
from ai_cli.core.records import Act, Step, Target
from ai_cli.safety.effects import roles
from ai_cli.safety.effects.disk import join
from ai_cli.safety.effects.invocation import Invocation
from ai_cli.safety.effects.values import UNKNOWN, is_known
from ai_cli.tables.statement import Statement, parse

_BESIDE_A_DATABASE = ("-wal", "-shm", "-journal")
_DOES = {
    "copy": "writes the result to this file",
    "split": "makes this folder, with a file for each value",
    "load": "adds a table to this SQLite database",
    "insert": "adds rows to this file",
    "delete": "deletes rows of this file",
    "update": "changes cells of this file",
    "add": "adds a column to this file",
    "drop": "removes columns from this file",
    "rename": "renames a column of this file",
}


def query(call: Invocation) -> None:
    for text in call.operands[1:]:
        if not is_known(text):
            call.unclear("is given SQL that is known only when it runs")
            continue
        try:
            statement = parse(text)
        except AiCliError:
            continue  # the program refuses it likewise
        for path in statement.reads:
            for word in _files(call, _word(call, path)):
                roles.apply(call, "read", [word])
        if statement.target:
            _write(call, statement, _word(call, statement.target))


def files_in_words(text: str) -> list[tuple[str, str]]:
    """Each path of the statement, and what is done with it."""
    try:
        statement = parse(text)
    except AiCliError as error:
        return [("", f"is refused: {error}")]
    reads = [path for path in statement.reads if statement.action == "copy" or path != statement.target]
    rows = [(path, "reads what matches" if glob.has_magic(path) else "reads this file") for path in reads]
    return [*rows, (statement.target, _DOES[statement.change])] if statement.target else rows


def _word(call: Invocation, path: str) -> str:
    if path.startswith("~/"):
        return (call.scope.text("HOME") or UNKNOWN) + path[1:]
    return "./-" if path == "-" else path


def _write(call: Invocation, statement: Statement, word: str) -> None:
    if statement.change == "split":
        if path := call.locate(word, Act.CREATE, follow=False):
            # Its files' names aren't known, so a later step that looks into it relies on a doubt.
            happens = False if call.disk.entry(path) else None
            call.ledger.change(Step(Target(path, Act.CREATE, tree=True), is_folder=True), call.scope, happens)
    elif statement.change == "load":
        roles.apply(call, "edit" if _exists(call, word) else "write", [word])
        database = call.ledger.path(word, call.scope) or word
        for other in (database + end for end in _BESIDE_A_DATABASE if _exists(call, database + end)):
            roles.apply(call, "edit", [other])
    else:
        roles.apply(call, "write" if statement.change == "copy" else "edit", [word])


def _exists(call: Invocation, word: str) -> bool:
    path = call.ledger.path(word, call.scope, follow=False)
    return bool(path and call.disk.entry(path))


def _files(call: Invocation, word: str) -> list[str]:
    """As the program finds them: a name that exists is no pattern, and one that is goes by Python's rules."""
    if not is_known(word) or not glob.has_magic(word) or _exists(call, word):
        return [word]
    found = ["/" if word.startswith("/") else "."]
    for name in filter(None, word.split("/")):
        found = [path for folder in found for path in _matching(call, folder, name)]
    if call.disk.exhausted:
        call.unclear("reads more files than can be looked through")
    return [path.removeprefix("./") for path in found if _exists(call, path)] or [word]


def _matching(call: Invocation, start: str, pattern: str) -> Iterator[str]:
    if not glob.has_magic(pattern):
        yield join(start, pattern)
        return
    pending, seen = [start], set[str]()
    yield from pending if pattern == "**" else ()
    for folder in pending:
        real = call.ledger.path(folder, call.scope)
        if real and real not in seen:
            seen.add(real)
            names = [name for name in call.disk.names(real) if pattern[0] == "." or name[0] != "."]
            paths = [join(folder, name) for name in names if fnmatch(name, pattern)]
            pending += paths if pattern == "**" else ()
            yield from paths
