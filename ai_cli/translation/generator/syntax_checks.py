"""Checks that a reply is a command at all, without running it."""

import os
import re
from itertools import takewhile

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
_STARTS_A_SENTENCE = re.compile(r"[A-Z][a-z']*[,:.!?]?|[A-Za-z]+[,:.!?]|\d+\.|[-*•$]|\*\*\w.*")
# Programs that are English words too, and take only names. Those of the first kind read what they name.
_READS_FILES = re.compile(r"find|sort|file|head|tail|more|less|fold|expand|sum|size|tree")
_TAKES_NAMES = re.compile(
    rf"{_READS_FILES.pattern}|make|look|cut|paste|join|compare|kill|open|touch|install|split|which|who|last|locate|link|mount"
    r"|zip|unzip|convert|rename|strip|shred|clear|free|help|read|set|sleep|test|type|wait|write|yes"
)
_SMALL_WORDS = re.compile(
    r"about|and|any|be|by|does|every|for|from|here|how|if|in|my|no|not|on|or|over|sure|there|where"
)
_OUTPUT = re.compile(r"\s*(?:\d[\d.,:%-]*[KMGTB]?i?|[-dl][-rwxsStT]{9}\S?|total \d\S*)(?:\s|$)")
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
    if len(statements) == 1 and _is_instruction(statements[0], is_bare, place):
        return True
    later = [line for line in code.split("\n")[1:] if line.strip() and "=(" not in code]
    if any(_OUTPUT.match(line) for line in later):
        return True
    if not is_bare:
        return False
    if not all(re.search(r"\s-|[|&;=$<>(){}]", line) or is_program(line.split()[0], place) for line in later):
        return True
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


def _is_instruction(words: list[str], is_bare: bool, place: Place) -> bool:
    """Whether a program's name begins English, as in "find large files": what follows it names no file."""
    program, *rest = words
    operands = list(takewhile(lambda word: word[0] not in "-<>", rest))
    plain = (word.rstrip(",.?!") for word in operands if re.fullmatch(r"[A-Za-z]+[,.?!]?", word))
    absent = [word for word in plain if not os.path.lexists(os.path.join(place.cwd, word))]
    fewest = 1 if is_bare and program == "find" else 2
    if _READS_FILES.fullmatch(program) and operands == rest and len(absent) >= fewest:
        return True
    small = [word for word in absent if _ENGLISH.fullmatch(word) or _SMALL_WORDS.fullmatch(word)]
    # "all" is a common name for a target or an archive.
    return bool(set(small) - {"all"} and len(operands) > 1 and _TAKES_NAMES.fullmatch(program))
