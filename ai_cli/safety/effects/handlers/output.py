"""Programs whose output can be told, so that `$(…)` and `xargs` get real words."""

import os
import re
import time
from contextlib import suppress

from ai_cli.core.records import Risk
from ai_cli.safety.effects import roles
from ai_cli.safety.effects.invocation import Invocation
from ai_cli.safety.effects.scope import Ends, names_a_secret
from ai_cli.safety.effects.values import LOCAL_DATA, NAMES, UNKNOWN, Stream, is_known, unknown_from
from ai_cli.shell.words import unescape

_MAX_NUMBERS = 10_000
_MAX_SAMPLES = 20
_ONLY_NAMES = ("-1", "-A", "-d", "-r", "-t", "-S", "-v")
# The flags with which each passes on some of its lines, unchanged.
_KEEP_LINES = {
    "grep": {"-v", "-i", "-E", "-F", "-P", "-e", "-w", "-x", "-m", "-z", "-a"},
    "sort": {"-r", "-n", "-u", "-k", "-t", "-f", "-h", "-V", "-R", "-z"},
    "head": {"-n", "-NUM", "-z"},
    "tail": {"-n", "-NUM", "-z"},
    "uniq": {"-u", "-d", "-i", "-z"},
    "shuf": {"-n", "-z"},
}


def echo(call: Invocation) -> None:
    words, letters = call.operands, ""
    while words and re.fullmatch("-[neE]+", words[0]):
        words, letters = words[1:], letters + words[0]
    text = " ".join(words) + ("" if "n" in letters else "\n")
    interpreted = "e" in letters or not call.scope.options.isdisjoint(("sh", "xpg_echo"))
    if not (interpreted and ("\\" in text or (letters and "sh" in call.scope.options))):
        call.output = Stream.of(text)
    call.succeeds = True


def printf(call: Invocation) -> None:
    form, *values = call.operands or [""]
    if re.search(r"%[^%a-zA-Z]*n", form):
        call.unclear("sets a variable by its format")
    if (name := call.arguments.value("-v")) is not None:
        call.ends = Ends.of(call.shell.assign(call.scope, name, unknown_from(*call.operands)))
    elif all(map(is_known, call.operands)) and (text := _formatted(form, values)) is not None:
        call.output = Stream(text=lambda: text)


def _formatted(form: str, values: list[str]) -> str | None:
    """For a format of `%s` and `%03d`, which is used again until the values are used up."""
    start, *rest = re.split(r"(%s|%(?:0[1-9])?d)", form)
    fields = list(zip(rest[::2], rest[1::2], strict=True))
    if re.search(r"%|\\[c\"'?]", " ".join([start, *rest[1::2]])) or (fields and len(form) >= 100):
        return None
    text = ""
    for first in range(0, len(values) or 1, len(fields)) if fields else (0,):
        text += unescape(start)
        given = values[first : first + len(fields)] + [""] * len(fields)
        for (field, after), value in zip(fields, given, strict=False):
            if field != "%s" and not re.fullmatch("0|[1-9][0-9]{0,14}", value):
                return None
            text += field % (value if field == "%s" else int(value)) + unescape(after)
    return text


def date(call: Invocation) -> None:
    """Predicts today's date and that of a file, so that names made of them are known."""
    call.apply_operands()
    match call.arguments.words:
        case ["+%F"] if call.scope.get("TZ") == os.environ.get("TZ") and not call.disk.blind:
            call.ledger.guessed = True  # midnight may come first
            call.output = Stream.of(time.strftime("%Y-%m-%d\n"))
        case ["-r", word, form] if re.fullmatch(r"(?a)\+(?:%[YymdHMSF]|[\w ./-])+", form):
            path = call.ledger.path(word, call.scope)
            entry = call.disk.entry(path) if path and not word.isdecimal() else None  # seconds, to BSD
            is_as_now = entry and entry.origin == path and entry.kind == "file" and not entry.changed
            if path and is_as_now and call.scope.get("TZ") == os.environ.get("TZ"):
                with suppress(OSError, OverflowError, ValueError):
                    moment = time.localtime(os.stat(path).st_mtime_ns // 10**9)
                    call.output = Stream.of(time.strftime(form[1:], moment) + "\n")


def ls(call: Invocation) -> None:
    """Predicts the names in a plain listing, but not their order, which depends on the locale."""
    call.marks += LOCAL_DATA
    for word in call.operands:
        call.ledger.note_use("mention", word, call.scope)
    plain = all(flag.written in _ONLY_NAMES for flag in call.arguments.flags)
    names = _listed(call) if plain and call.shell.capturing and not call.disk.blind else None
    if names is not None and not call.disk.exhausted:
        marks = (UNKNOWN if re.search(r"\s-", " ".join(["", *names])) else NAMES) + LOCAL_DATA
        text = None if call.ledger.unforeseen else "".join(f"{name}\n" for name in names)
        call.output = Stream(marks, lambda: text, False, (marks, *call.operands[:_MAX_SAMPLES]))


def _listed(call: Invocation) -> list[str] | None:
    paths = {word: call.ledger.path(word, call.scope) for word in call.operands or ["."]}
    kinds = {word: call.disk.kind(path) for word, path in paths.items() if path}
    if len(kinds) < len(paths) or any(
        path and path != call.ledger.path(w, call.scope, False) for w, path in paths.items()
    ):
        return None
    if call.arguments.has("-d") or "folder" not in kinds.values():
        return [word for word, kind in kinds.items() if kind]
    folder, *others = filter(None, paths.values())
    return None if others else [n for n in call.disk.names(folder) if n[0] != "." or call.arguments.has("-A")]


def which(call: Invocation) -> None:
    """Predicts the output of `which`, so that `$(which rm)` is judged as rm."""
    folders = call.scope.text("PATH").split(":")
    if call.program != "which" or call.arguments.flags or len(call.operands) != 1 or call.disk.blind:
        return
    paths = [f"{folder}/{call.operands[0]}" for folder in folders]
    if all(is_known(path) and path.startswith("/") for path in paths) and "/" not in call.operands[0]:
        found = next((path for path in paths if os.path.isfile(path) and os.access(path, os.X_OK)), None)
        call.output = Stream.of(f"{found}\n") if found and not call.ledger.holds_changes else None


def base64(call: Invocation) -> None:
    """Decodes known input, so that an encoded command is judged too."""
    import binascii

    call.apply_operands()
    stdin, flags = call.shell.stdin, [flag.written for flag in call.arguments.flags]

    def text() -> str | None:
        encoded = stdin.value()
        try:
            return os.fsdecode(binascii.a2b_base64(encoded.replace("\n", ""), strict_mode=True))
        except ValueError:
            return None

    if call.program == "base64" and flags in (["-d"], ["-D"], ["--decode"]) and not call.operands:
        call.output = Stream(call.marks, text)


def pwd(call: Invocation) -> None:
    folder = call.ledger.path(".", call.scope) if call.arguments.has("-P") else call.scope.cwd
    call.output = Stream.of(f"{folder or UNKNOWN}\n")


def basename(call: Invocation) -> None:
    if not call.arguments.flags and len(call.operands) in (1, 2) and all(map(is_known, call.operands)):
        name = os.path.basename(call.operands[0].rstrip("/")) or call.operands[0][:1]
        call.output = Stream.of((name.removesuffix("".join(call.operands[1:])) or name) + "\n")


def dirname(call: Invocation) -> None:
    if not call.arguments.flags and len(call.operands) == 1 and is_known(word := call.operands[0]):
        folder = os.path.dirname(word.rstrip("/")).rstrip("/") or ("/" if word.startswith("/") else ".")
        call.output = Stream.of(folder + "\n")
    elif call.operands and all(word.startswith(NAMES) and UNKNOWN not in word for word in call.operands):
        call.output = Stream(call.marks.replace(UNKNOWN, NAMES))


def seq(call: Invocation) -> None:
    words = call.operands
    if (
        call.arguments.flags
        or not 0 < len(words) < 4
        or not all(re.fullmatch("[0-9]{1,9}", w) for w in words)
    ):
        return
    first, step, last = int(words[0]) if words[1:] else 1, int(words[1]) if words[2:] else 1, int(words[-1])
    if step and len(numbers := range(first, last + 1, step)) <= _MAX_NUMBERS:
        call.output = Stream(text=lambda: "".join(f"{number}\n" for number in numbers))


def subset(call: Invocation) -> None:
    """A filter such as `grep` or `head` between a search and what acts on its paths."""
    call.apply_operands()
    arguments, stdin = call.arguments, call.shell.stdin
    kept = _KEEP_LINES[arguments.command["names"][0]]
    reads_files = any(operand.spec["role"] for operand in arguments.operands)
    if reads_files or not all(
        flag.spec and kept.intersection(flag.spec["names"]) for flag in arguments.flags
    ):
        return

    def text() -> str | None:
        whole = stdin.text()
        return whole if whole is not None and ("\0" in whole) == arguments.has("-z") else None

    whole = call.program == "sort" and not arguments.has("-u")
    marks = call.marks.replace(UNKNOWN, NAMES) if stdin.unknown.startswith(NAMES) else call.marks
    call.output = Stream(
        marks, text, False, stdin.samples, stdin.sweeps if whole else (), stdin.filtered or not whole
    )


def tr(call: Invocation) -> None:
    """Predicts the output of `tr`, so that names made with it can be checked for collisions."""
    stdin, flags = call.shell.stdin, [flag.written for flag in call.arguments.flags]
    sets = [_characters(word) for word in call.operands]
    if not all(sets) or (flags, len(sets)) not in (([], 2), (["-d"], 1)):
        return
    old, new = sets[0], sets[-1].ljust(len(sets[0]), sets[-1][-1])[: len(sets[0])]
    table = str.maketrans("", "", old) if flags else str.maketrans(old, new)

    def text() -> str | None:
        given = stdin.value()
        if not is_known(given) or not given.isascii():
            return None
        call.ledger.guessed |= call.operands != ["A-Z", "a-z"]  # which is the same everywhere
        return given.translate(table)

    call.output = Stream(call.marks, text)


def _characters(word: str) -> str:
    """A set of tr's, written out. Empty for one that isn't understood."""
    word = {"[:upper:]": "A-Z", "[:lower:]": "a-z", "[:digit:]": "0-9"}.get(word, word)
    if not re.fullmatch(r"[ -Z^-~]+", word) or len(word) > 100:
        return ""
    ranges = re.findall(r"(.)(?:-(.))?", word)
    spans = [range(ord(first), ord(last or first) + 1) for first, last in ranges]
    return "".join(chr(code) for span in spans for code in span) if all(spans) else ""


def env(call: Invocation) -> None:
    if call.arguments.has("-i"):
        call.scope = call.scope._replace(env={}, variables={})
    for name in call.arguments.values("-u"):
        call.scope = call.scope.set(name, None)
    split = next((f for f in call.arguments.flags if f.spec and "-S" in f.spec["names"] and f.values), None)
    if split:
        roles.run_command(call, ["env", *_split(call, split.values[0]), *call.arguments.words[split.end :]])
        return
    call.apply_operands()
    if not call.wrapped:
        _note_secrets(call, list(call.scope.env))


def _split(call: Invocation, text: str) -> list[str]:
    """The words that `env -S` makes of a text."""
    import shlex

    if not is_known(text) or re.search(r"[\\$#\v\f]", text):
        call.unclear("-S is given text that it splits in its own way")
    text = re.sub(r"\$\{(\w+)\}", lambda found: call.scope.text(found[1]), text.replace("\\_", " "))
    try:
        return shlex.split(text)
    except ValueError:
        return text.split()


def printenv(call: Invocation) -> None:
    _note_secrets(
        call, call.operands if all(map(is_known, call.operands)) and call.operands else list(call.scope.env)
    )


def _note_secrets(call: Invocation, names: list[str]) -> None:
    call.marks += LOCAL_DATA
    if call.disk.blind and (names is not call.operands or any(map(names_a_secret, names))):
        call.ledger.concern(Risk.MEDIUM, f"{call.name} shows variables, which may hold secrets")
    if secret := next((name for name in names if names_a_secret(name) and call.scope.env.get(name)), None):
        call.ledger.concern(Risk.MEDIUM, f"{call.name} shows ${secret}, which looks like a secret")
