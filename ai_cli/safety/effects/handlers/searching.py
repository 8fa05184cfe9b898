"""Programs that read whole trees, and so may print a secret file that the command doesn't name."""

import os
import re
from collections.abc import Callable
from fnmatch import fnmatchcase

from ai_cli.safety.effects import roles
from ai_cli.safety.effects.handlers.output import subset
from ai_cli.safety.effects.invocation import Invocation
from ai_cli.safety.effects.regexes import Syntax, can_match, translate
from ai_cli.safety.effects.secret_files import is_secret, secrets_below
from ai_cli.safety.effects.values import KEYBOARD, LOCAL_DATA, is_known

_NO_CONTENT = ("--count", "--files", "--files-with-matches", "--files-without-match", "--quiet", "--brief")
_MAX_TEXT = 2**18
_BROAD_TYPES = ("all", "config", "sh", "yaml", "zsh")


def grep(call: Invocation) -> None:
    arguments = call.arguments
    recursive = arguments.has("-r") or "recurse" in arguments.values("-d") or call.program == "rgrep"
    is_extended = arguments.has("-E") or call.program.endswith("egrep")
    syntax: Syntax = "perl" if arguments.has("-P") else "extended" if is_extended else "basic"
    includes, excludes = arguments.values("--include"), arguments.values("--exclude")
    skipped = [pattern.strip("/") for pattern in arguments.values("--exclude-dir")]

    def is_searched(name: str, is_folder: bool) -> bool:
        if is_folder:
            return not _fits(name, skipped)
        return not _fits(name, excludes) and (not includes or _fits(name, includes, unsure=True))

    _search(call, "fixed" if call.program.endswith("fgrep") else syntax, is_searched if recursive else None)
    if not _paths(call) and not recursive and arguments.command["names"][0] == "grep":
        subset(call)


def ripgrep(call: Invocation) -> None:
    """rg, ag and ack. Ignore files aren't read, so what they hide counts as searched."""
    arguments = call.arguments
    globs = [glob.removeprefix("**/") for glob in arguments.values("-g")] if call.program == "rg" else []
    excludes = [glob[1:].rstrip("/") for glob in globs if glob.startswith("!")]
    includes = [glob for glob in globs if not glob.startswith("!")]
    types = arguments.values("-t") if call.program != "ag" else []
    hidden_too = arguments.has("--hidden", "-u", "--iglob") or call.program == "ack" or _has_unlisted(call)

    def is_searched(name: str, is_folder: bool) -> bool:
        if _fits(name, excludes):
            return False
        if includes and not is_folder:
            return _fits(name, includes, unsure=True)
        fits_type = is_folder or not types or any(t in _BROAD_TYPES or name.endswith(t) for t in types)
        return fits_type and (hidden_too or bool(types or includes) or not name.startswith("."))

    reads_input = call.shell.stdin is not KEYBOARD and not _paths(call)
    _search(call, "perl", None if reads_input else is_searched)


def git_grep(call: Invocation) -> None:
    from ai_cli.shell import git

    folder = call.ledger.path(".", call.scope)
    everything = call.arguments.has("--no-index", "--untracked") or folder is None
    syntax: Syntax = (
        "perl" if call.arguments.has("-P") else "extended" if call.arguments.has("-E") else "basic"
    )
    _search(call, syntax, None)
    if folder is None or _shows_no_content(call):
        return
    limits = [word for word in _paths(call) if call.disk.peek(call.ledger.path(word, call.scope) or "/")]
    for word in limits or ["."]:
        for path in secrets_below(call, word):
            if _may_print(call, path, syntax) and (
                everything or git.answer(folder, os.environ, "ls-files", "--", path)
            ):
                roles.apply(call, "read", [path])


def diff(call: Invocation) -> None:
    """Given folders, it compares the files in them."""
    if _shows_no_content(call):
        call.marks += LOCAL_DATA
        for word in call.operands:
            call.ledger.read(word, call.scope, is_shown=False)
        return
    call.apply_operands()
    excludes, recursive = call.arguments.values("-x"), call.arguments.has("-r")
    for word in call.operands:
        read_secrets(
            call, word, lambda name, is_folder: (recursive or not is_folder) and not _fits(name, excludes)
        )


def read_secrets(call: Invocation, word: str, is_read: Callable[[str, bool], bool] | None = None) -> None:
    for path in secrets_below(call, word, is_read):
        roles.apply(call, "read", [path])


def _search(call: Invocation, syntax: Syntax, is_searched: Callable[[str, bool], bool] | None) -> None:
    words = _paths(call)
    call.marks += LOCAL_DATA if words or is_searched else ""
    if _shows_no_content(call):
        for word in words:
            call.ledger.read(word, call.scope, is_shown=False)
        return
    for operand in call.arguments.operands:
        for rule in call.arguments.rules(operand.spec, [operand.value]):
            call.apply(rule, operand.spec["about"])
    for word in words:
        path = call.ledger.path(word, call.scope)
        is_picked = call.ledger.selecting and path and is_secret(path) and call.disk.kind(path) == "file"
        if not (path and is_picked) or _may_print(call, path, syntax):
            roles.apply(call, "read", [word])
    for word in (words or ["."]) if is_searched else ():
        for path in secrets_below(call, word, is_searched):
            if _may_print(call, path, syntax):
                roles.apply(call, "read", [path])


def _paths(call: Invocation) -> list[str]:
    return [operand.value for operand in call.arguments.operands if operand.spec["role"]]


def _has_unlisted(call: Invocation) -> bool:
    return not all(flag.spec for flag in call.arguments.flags)


def _shows_no_content(call: Invocation) -> bool:
    return call.arguments.has(*_NO_CONTENT) and not _has_unlisted(call)


def _fits(name: str, patterns: list[str], unsure: bool = False) -> bool:
    """Whether a name matches a pattern. `unsure` is the answer for a pattern that isn't a plain wildcard."""
    return any(unsure if re.search(r"[{/\\\0^]", each) else fnmatchcase(name, each) for each in patterns)


def _may_print(call: Invocation, path: str, syntax: Syntax) -> bool:
    """Whether any line of the file may be shown."""
    arguments = call.arguments
    regexes = arguments.values("-e") or call.operands[:1]
    if _has_unlisted(call) or arguments.has("-v", "-f", "-z") or not all(map(is_known, regexes)):
        return True
    patterns = [translate(each, "fixed" if arguments.has("-F") else syntax, True) for each in regexes]
    text = call.ledger.content(path, _MAX_TEXT)
    return text is None or any(
        pattern is None or not can_match(pattern, line) or pattern.search(line)
        for pattern in patterns
        for line in text.split("\n")
    )
