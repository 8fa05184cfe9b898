"""Whether a model's command is fit to show. Nothing of it is run."""

import glob
import os
import re
import shutil
import subprocess

from ai_cli.errors import AiCliError, describe
from ai_cli.generator.prompt import Question
from ai_cli.generator.reply import PROSE, Answer, UnusableError
from ai_cli.records import Place

# What bash takes as text rather than as words: a here-document's body, quotes, an escape, a comment.
_TEXT = re.compile(
    r"""(?<!<)<<-?[ \t]*['"\\]?(?P<end>[A-Za-z_]\w*+)['"]?(?P<rest>[^\n]*+)\n.*?(?:^\t*(?P=end)$|\Z)"""
    r"""|\$'(?:\\.|[^'\\])*'|'[^']*'|"(?:\\.|[^"\\])*"|\\.|(?<!\S)\#[^\n]*""",
    re.DOTALL | re.MULTILINE,
)

# Without "and", "or", "not" and "from", which tcpdump and ufw take as they stand.
_ENGLISH = re.compile(
    r"all|an|are|called|can|cannot|could|current|each|i|into|is|it|named|need|of|please|should|sorry|than"
    r"|that|the|them|these|this|to|try|under|use|using|want|what|which|will|with|would|you|your"
)
_STARTS_A_SENTENCE = re.compile(r"[A-Z][a-z']*[,:.!?]?|[A-Za-z]+[,:.!?]|\d+\.|[-*•]|\*\*\w.*")
_STANDS_FOR_NOTHING = {"n/a", "none", "null", "unknown", "...", "the command"}

_THING = (
    r"(?:file|dir|directory|folder|path|name|pattern|text|string|term|word|message|user|host|server|url|ip"
    r"|address|port|pid|id|key|token|password|email|branch|repo|value|number|source|destination)"
)
_ANGLED = re.compile(r"(?<!<)<[A-Za-z](?:[\w ./:-]*\w)?>(?![A-Za-z0-9&])")
_BRACKETED = re.compile(rf"(?<!\S)(?:\[|\{{\{{?)(?:[a-z]+[_-]?)?{_THING}(?:\]|\}}\}}?)(?!\S)", re.IGNORECASE)
_ANGLED_IN_TEXT = re.compile(rf"(?<![?\\])(?<!\?P)<(?:[a-z][a-z _-]{{0,40}})?{_THING}>", re.IGNORECASE)
_MADE_UP = re.compile(rf"\bpath/to\b|\byour[_-]?(?:[a-z]+[_-])?{_THING}+(?![a-z])", re.IGNORECASE)
_MARKUP = re.compile(r"</|\b(?:tags?|elements?|xml|html?|svg)\b", re.IGNORECASE)


def check(answer: Answer, question: Question, place: Place) -> None:
    """Raises `UnusableError` with the first fault found."""
    command = answer.command
    if re.search("[\0\ud800-\udfff]", command):
        raise UnusableError("held a character that no command can")
    code = _TEXT.sub(_blank, command)
    if not code.strip() or command.lower() in _STANDS_FOR_NOTHING or _is_prose(code, answer.is_bare, place):
        raise UnusableError(PROSE)
    if placeholder := _placeholder(command, code, question, place):
        raise UnusableError(f"left the placeholder {placeholder[:60]} unfilled")
    if _bash("-n", stdin=command).stderr:
        raise UnusableError("was not valid bash")
    if command in map(str.strip, question.rejected):
        raise UnusableError("repeated a command that was turned down")


def _blank(text: re.Match[str]) -> str:
    if text["end"]:
        return "<<''" + _TEXT.sub(_blank, text["rest"])
    return "" if text[0][0] == "#" else "''"


def _is_prose(code: str, is_bare: bool, place: Place) -> bool:
    """Most sentences are valid bash, and many start with a program: "find the file and sort it"."""
    statements = [words for part in re.split(r"[;|&\n]", code) if (words := part.split())]
    if any(_is_sentence(words, place) for words in statements):
        return True
    if not is_bare:
        return False
    # With nothing to mark it as a command, it needs a program that is here, or a flag, a path or an operator.
    first = code.split()[0]
    return first[0] == "`" or not (re.search(r"\s-|[/|&=$<>]", code) or _is_program(first, place))


def _is_sentence(words: list[str], place: Place) -> bool:
    if "echo" in words or "printf" in words:
        return _STARTS_A_SENTENCE.fullmatch(words[0]) is not None
    if sum(1 for word in words[1:] if _ENGLISH.fullmatch(word.rstrip(",.?"))) >= 2:
        return True
    is_english = _STARTS_A_SENTENCE.fullmatch(words[0]) or _ENGLISH.fullmatch(words[0])
    return bool(is_english) and not _is_program(words[0], place)


def _is_program(word: str, place: Place) -> bool:
    if shutil.which(word, path=place.env.get("PATH")):
        return True
    return word in _bash("-c", "compgen -b -k").stdout.split()


def _placeholder(command: str, code: str, question: Question, place: Place) -> str | None:
    # Unquoted, `<file>` is two redirections, and the second would overwrite whatever follows it.
    if found := _ANGLED.search(code):
        return found[0]
    # A here-document is a file's content, where `usage: tool <file>` is meant as it stands.
    command = _TEXT.sub(lambda text: text["rest"] if text["end"] else text[0], command)
    suspects = _BRACKETED.findall(code) + _MADE_UP.findall(command)
    if not _MARKUP.search(f"{command} {question.request}"):
        suspects += _ANGLED_IN_TEXT.findall(command)
    given = "\n".join([question.request, question.piped, place.cwd, *map("\n".join, question.earlier)])
    for suspect in suspects:
        if suspect not in given and suspect not in place.env and not _starts_a_name(suspect, place.cwd):
            return str(suspect)
    return None


def _starts_a_name(text: str, folder: str) -> bool:
    return os.path.lexists(os.path.join(folder, text)) or bool(
        glob.glob(glob.escape(text) + ".*", root_dir=folder)
    )


def _bash(*arguments: str, stdin: str = "") -> subprocess.CompletedProcess[str]:
    """With no environment, so that no start-up file is read."""
    program = shutil.which("bash") or "/bin/bash"
    try:
        return subprocess.run(
            [program, "--norc", *arguments],
            input=stdin,
            capture_output=True,
            env={},
            encoding="utf-8",
            errors="replace",
        )
    except OSError as error:
        raise AiCliError(f"can't check the model's command: {describe(error)}") from error
