"""Parses the command line into options, a subcommand or a request."""

import os
import sys
from collections.abc import Sequence
from typing import Literal, NamedTuple

from ai_cli.core.errors import UsageError
from ai_cli.core.records import Place
from ai_cli.shell.quoting import quote
from ai_cli.translation import intent
from ai_cli.ui.options import TAKES_VALUE, Arguments, values_of

_AGENTS_OWN = {
    "--workspace": "workspace", "--network": "network", "--max-steps": "max_steps",
    "--record": "record", "--replay": "replay", "--continue": "continues",
}  # fmt: skip
_CONTINUE = ("--continue",)


def parse(argv: Sequence[str]) -> Arguments:
    """Parses `argv`.

    Options stand before or after a request's words, and anywhere in a subcommand. `--` ends them.
    After `undo`, what follows it is `paths`.
    """
    if "--" in argv and (at := argv.index("--")) and _may_be_undo(argv[:at]):
        found = parse(argv[:at])
        before = intent.parse(" ".join(found.words))
        if before.kind == "builtin" and before.text in ("undo", "redo") and not found.command:
            found.paths = argv[at + 1 :]
            return found
    arguments = _with_continue_placed(_split(argv))
    is_shell_text = any(each.text == ("--command",) for each in _outside(arguments, _word_span(arguments)))
    span = _text_span(arguments, is_shell_text)
    outside = _outside(arguments, span)
    found = values_of([each.text for each in outside if each.kind != "word"])
    kept = (each for at, each in enumerate(arguments) if at in span or each.kind == "word")
    found.words = [text for each in kept for text in each.text]
    inside = (arguments[at] for at in span)
    found.options_as_words = [each.text[0] for each in inside if each.kind == "ours" and each.text != ("-h",)]
    found.paths = None
    _check(found)
    return found


def _may_be_undo(words: Sequence[str]) -> bool:
    return any(word.lower() in ("undo", "redo") for word in words)


class _Argument(NamedTuple):
    kind: Literal["word", "ours", "unknown"]  # the last two are options
    text: tuple[str, ...]  # with an option's value


def _split(argv: Sequence[str]) -> list[_Argument]:
    found: list[_Argument] = []
    for at, text in enumerate(argv):
        if text == "--":
            return found + [_Argument("word", (word,)) for word in argv[at + 1 :]]
        if text.partition("=")[0] in TAKES_VALUE:
            found.append(_Argument("ours", (text,)))
        elif (
            text[:1] == "-" and text != "-" and " " not in text and not text[1:].replace(".", "").isdecimal()
        ):
            found.append(_Argument("unknown", (text,)))
        elif found and found[-1].kind == "ours" and TAKES_VALUE.get(" ".join(found[-1].text)):
            found[-1] = _Argument("ours", (*found[-1].text, text))
        else:
            found.append(_Argument("word", (text,)))
    return found


def _with_continue_placed(arguments: list[_Argument]) -> list[_Argument]:
    """`--continue` is git's flag too. It is ours before or after a task, and otherwise as any unknown one."""
    words = [each.text[0] for each in arguments if each.kind == "word"]
    at = next((at for at, each in enumerate(arguments) if each == ("ours", _CONTINUE)), None)
    if at is None:
        return arguments
    before = sum(each.kind == "word" for each in arguments[:at])
    is_agents = bool(words) and words[0].lower() == "agent"
    if is_agents and (before <= 1 or (before == len(words) and not _ends_in_a_subcommand(words))):
        return [arguments[at], *arguments[:at], *arguments[at + 1 :]]
    return [each._replace(kind="unknown") if each == arguments[at] else each for each in arguments]


def _outside(arguments: list[_Argument], span: range) -> list[_Argument]:
    return [each for at, each in enumerate(arguments) if at not in span]


def _word_span(arguments: list[_Argument], skipped: int = 0) -> range:
    places = [at for at, each in enumerate(arguments) if each.kind == "word"][skipped:]
    return range(places[0], places[-1] + 1) if places else range(0)


def _text_span(arguments: list[_Argument], is_shell_text: bool) -> range:
    """Where the request, command or task stands. Within it, an option is a word."""
    span = _word_span(arguments)
    words = [each.text[0] for each in arguments if each.kind == "word"]
    after = enumerate(arguments[span.stop :], span.stop) if span else ()
    # `-h` is many a program's own flag.
    flags = {at: each.text[0] for at, each in after if each.kind == "unknown" or each.text == ("-h",)}
    if (flags or len(span) > len(words)) and not is_shell_text:
        is_task = ("ours", _CONTINUE) in arguments or _names_a_task(words)
        name = "agent" if is_task else (as_subcommand(words) or ("",))[0]
        is_slashed = words[0].startswith("/") and not os.path.exists(words[0])  # a built-in, as in `/agent`
        if name in ("agent", "explain", "fix") or is_slashed:
            span = _word_span(arguments, skipped=1)
        elif name or (words[0][:1] != "/" and intent.parse(" ".join(words)).kind == "builtin"):
            return range(0)
    if flags and (is_shell_text or _ends_in_a_command(words)) and not any(map(_is_mistyped, flags.values())):
        return range(span.start, max(flags) + 1)
    return span


def _names_a_task(words: Sequence[str]) -> bool:
    from ai_cli.ui.agent.subcommand import is_task

    return words[0].lower() == "agent" and is_task(words[1:])


def _ends_in_a_command(words: Sequence[str]) -> bool:
    """Whether the words end in a command, as "what is git log" does. Later flags are that program's."""
    from ai_cli.safety.effects.descriptions import describe

    if len(words) < 2 or not words[-1]:
        return False
    if words[0].lower() == "explain" and _is_program(words[1]):
        return True
    return bool(describe(words[-1])) or _ends_in_a_subcommand(words)


def _ends_in_a_subcommand(words: Sequence[str]) -> bool:
    from ai_cli.safety.effects.descriptions import describe

    parent = describe(words[-2])
    return bool(parent and words[-1] in parent["subcommands"])


def _is_mistyped(flag: str) -> bool:
    """Whether it looks like a typo of `--dry-run` or `--print`, which must never be read as a word."""
    from difflib import get_close_matches

    name = flag.strip("-")
    return len(name) > 2 and any(
        ours.startswith(name) or get_close_matches(name, [ours], cutoff=0.8) for ours in ("dry-run", "print")
    )


def _check(arguments: Arguments) -> None:
    if arguments.words and (arguments.clear_history or arguments.import_history):
        raise UsageError("--clear-history and --import-history take no words")
    if arguments.print and arguments.dry_run:
        raise UsageError("give --print or --dry-run, not both")
    if arguments.batch and arguments.words:
        raise UsageError("--batch reads its requests from standard input, and takes no words")


def as_line(words: Sequence[str], is_shell_text: bool) -> str:
    """Joins arguments into one line, restoring the quotes that the user's shell removed."""
    if len(words) == 1:
        return words[0]
    if is_shell_text:
        return " ".join(map(quote, words))
    return " ".join(_requoted(word) if index and " " in word else word for index, word in enumerate(words))


def as_subcommand(words: Sequence[str]) -> tuple[str, str] | None:
    """The subcommand's name and argument, or `None`. The intent parser handles `undo` and `redo`."""
    match [word.lower() for word in words[:2]]:
        case ["trust" | "untrust" as name]:
            return name, ""
        case ["doctor"]:
            return "doctor", ""
        case ["init"] | ["init", "bash" | "zsh" | "fish" | "pwsh"] if len(words) < 3:
            return "init", "".join(words[1:]).lower()
        case ["fix"] | ["fix", "it" | "that"] if len(words) < 3:
            return "fix", ""
        case ["fix", _] if len(words) == 2 and _looks_like_a_command(words[1]):
            return "fix", words[1]
        case ["patterns", "check" | "save"]:
            return "patterns", " ".join(words[1:])
        case ["explain"]:
            return "explain", ""
        case ["explain", _] if len(words) == 2 or _is_program(words[1]):
            return "explain", as_line(words[1:], is_shell_text=True)
    return None


def as_explain(line: str) -> str:
    """The command in a typed `explain ls -l`. Empty for English, such as "explain last error"."""
    import re
    import shlex
    import shutil

    text = "".join(line.split(maxsplit=1)[1:])
    try:
        words = shlex.split(text)
    except ValueError:
        return ""
    if len(words) == 1 and text[0] in "'\"":
        return words[0].strip()
    if not words or not shutil.which(words[0]):
        return ""
    has_syntax = re.search(r" -|[|/*<>$=]|\w\.\w", text)
    return text if len(words) == 1 or has_syntax or _ends_in_a_subcommand(words[:2]) else ""


def as_task(arguments: Arguments) -> tuple[str, str] | None:
    """As `as_subcommand`, for `agent`. With one of the agent's options, the words are always a task."""
    first, *rest = arguments.words or [""]
    flag = next((flag for flag, name in _AGENTS_OWN.items() if getattr(arguments, name)), None)
    if first.lower() == "agent" and not arguments.command:
        from ai_cli.ui.agent.subcommand import is_task

        if flag or not rest or is_task(rest):
            return "agent", as_line(rest, is_shell_text=False).strip()
    if arguments.continues:
        raise UsageError("--continue is an option of `ai-cli agent`, as in ai-cli agent --continue 'TASK'")
    if flag and first and not first.startswith("/"):
        raise UsageError(f"{flag} is an option of `ai-cli agent`; put -- before words that begin with a dash")
    return None


def opens_agent(arguments: Arguments) -> bool:
    """Whether this is a bare `ai-cli agent`, which opens the prompt with each line a task."""
    is_alone = [word.lower() for word in arguments.words] == ["agent"]
    is_replayed = arguments.replay and not arguments.continues  # the recording names its task
    return is_alone and not (is_replayed or arguments.command) and sys.stdin.isatty()


def _is_program(word: str) -> bool:
    import shutil

    return os.sep in word or bool(shutil.which(word))


def _looks_like_a_command(text: str) -> bool:
    from ai_cli.translation.fixes import looks_like_a_command

    return looks_like_a_command(text, Place.here())


def _requoted(word: str) -> str:
    return f"'{word}'" if '"' in word else f'"{word}"'
