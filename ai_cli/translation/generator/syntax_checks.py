"""Checks that a reply is a command at all, without running it."""

import re

from ai_cli.core.records import Place
from ai_cli.shell.dialects import dialect_of
from ai_cli.translation.generator.programs import ask_shell, is_program
from ai_cli.translation.generator.reply import PROSE, Answer, UnusableError
from ai_cli.translation.generator.shell_text import code_of, filled

# Without "and", "or", "not" and "from", which tcpdump and ufw take as they stand.
_ENGLISH = re.compile(
    r"all|an|are|called|can|cannot|could|current|each|i|into|is|it|named|need|of|please|should|sorry|than"
    r"|that|the|them|these|this|to|try|under|use|using|want|what|which|will|with|would|you|your"
)
_STARTS_A_SENTENCE = re.compile(r"[A-Z][a-z']*[,:.!?]?|[A-Za-z]+[,:.!?]|\d+\.|[-*•]|\*\*\w.*")
_STANDS_FOR_NOTHING = {"n/a", "none", "null", "unknown", "...", "the command"}


def check(answer: Answer, holes: tuple[str, ...], rejected: tuple[str, ...], place: Place) -> None:
    """Raises `UnusableError` with the first fault found. `holes` are its placeholders."""
    if re.search("[\0\ud800-\udfff]", answer.command):
        raise UnusableError("held a character that no command can")
    command = filled(answer.command, dict.fromkeys(holes, "./value"), place.shell)
    code = code_of(command)
    if not code.strip() or command.lower() in _STANDS_FOR_NOTHING:
        raise UnusableError(PROSE)
    if dialect_of(place.shell).family == "powershell":
        from ai_cli.translation.generator import powershell

        powershell.check(command, place)
    elif _is_prose(code, answer.is_bare, place):
        raise UnusableError(PROSE)
    elif ask_shell("-n", stdin=command, shell=place.shell).stderr:
        raise UnusableError(f"was not valid {place.shell}")
    if _gist(command) in map(_gist, rejected):
        raise UnusableError("repeated a command that was turned down")


def _gist(command: str) -> list[str]:
    return command.replace("&&", " ").split()


def _is_prose(code: str, is_bare: bool, place: Place) -> bool:
    """Whether the reply is a sentence and not a command.

    Most sentences are valid bash, and many start with a program: "find the file and sort it".
    """
    statements = [words for part in re.split(r"[;|&\n]", code) if (words := part.split())]
    if any(_is_sentence(words, place) for words in statements):
        return True
    if not is_bare:
        return False
    # With nothing to mark it as a command, it needs a program that is here, or a flag, a path or an operator.
    first = code.split()[0]
    return first[0] == "`" or not (re.search(r"\s-|[/|&=$<>]", code) or is_program(first, place))


def _is_sentence(words: list[str], place: Place) -> bool:
    if "echo" in words or "printf" in words:
        return _STARTS_A_SENTENCE.fullmatch(words[0]) is not None
    if sum(1 for word in words[1:] if _ENGLISH.fullmatch(word.rstrip(",.?"))) >= 2:
        return True
    is_english = _STARTS_A_SENTENCE.fullmatch(words[0]) or _ENGLISH.fullmatch(words[0])
    return bool(is_english) and not is_program(words[0], place)
