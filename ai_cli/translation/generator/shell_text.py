"""Separates a command's code from its quoted text, even if it doesn't parse, and fills in values."""

import re

from ai_cli.core.records import Shell
from ai_cli.shell.dialects import dialect_of
from ai_cli.shell.quoting import quote, quote_path

# What bash takes as text rather than as words: a here-document's body, quotes, an escape, a comment.
_TEXT = re.compile(
    r"""(?<!<)<<-?[ \t]*(?P<mark>['"\\]?)(?P<end>[A-Za-z_]\w*+)['"]?(?P<rest>[^\n]*+)"""
    r"""\n.*?(?:^\t*(?P=end)$|\Z)"""
    r"""|\$'(?:\\.|[^'\\])*'|'[^']*'|"(?:\\.|[^"\\])*"|\\.|(?<!\S)\#[^\n]*""",
    re.DOTALL | re.MULTILINE,
)
_BARE_GLOB = r"(?<!\S)(?P<test>-i?(?:name|path)) +(?P<glob>[\w./-]*\*[\w./*?-]*)(?!\S)"


def code_of(command: str) -> str:
    """The command with its quoted text emptied."""
    return _TEXT.sub(_blank, command)


def without_here_documents(command: str) -> str:
    return _TEXT.sub(lambda text: text["rest"] if text["end"] else text[0], command)


def tidied(command: str) -> str:
    """Fixes two slips of small models: runs of spaces, and a find pattern that the shell would expand."""
    if any(mark in command for mark in ("\n", "$(", "`", "${")):
        return command  # quotes may nest

    def fixed(found: re.Match[str]) -> str:
        if found["glob"] and re.search(r"\bfind [^|;&]*$", code_of(command[: found.start()])):
            return f"{found['test']} '{found['glob']}'"
        return found[0] if found[0].strip() else " "

    return re.sub(rf"{_TEXT.pattern}| {{2,}}|{_BARE_GLOB}", fixed, command)


def filled(command: str, values: dict[str, str], shell: Shell = "bash") -> str:
    """Puts each value in the place of its key, quoted so that it stays text where it lands."""
    if not values:
        return command
    holes = "|".join(map(re.escape, sorted(values, key=len, reverse=True)))
    if dialect_of(shell).family == "powershell":
        from ai_cli.shell.powershell import quoting

        return quoting.filled(command, holes, values)
    return re.sub(holes, lambda hole: _quoted_at(command, hole.start(), values[hole[0]]), command)


def _quoted_at(command: str, at: int, value: str) -> str:
    text = next((text for text in _TEXT.finditer(command) if text.start() < at < text.end()), None)
    if text is None:
        return quote_path(value) if value.startswith("~/") else quote(value)
    if text["end"] and at < text.end("rest"):
        return _quoted_at(text["rest"], at - text.start("rest"), value)
    if text["end"]:
        return value if text["mark"] else re.sub(r"[\\$`]", r"\\\g<0>", value)
    if text[0][0] == '"':
        before = command[text.start() + 1 : at]
        if (opened := before.rfind("$(")) >= 0 and ")" not in before[opened:]:
            inner = text.start() + opened + 3
            return _quoted_at(command[inner:], at - inner, value)
        return re.sub(r'[\\$`"]', r"\\\g<0>", value)
    return re.sub(r"[\\']", r"\\\g<0>", value) if text[0][0] == "$" else value.replace("'", "'\\''")


def _blank(text: re.Match[str]) -> str:
    if text["end"]:
        return "<<''" + _TEXT.sub(_blank, text["rest"])
    return "" if text[0][0] == "#" else "''"
