"""Finds the command in a reply: in the JSON that was asked for, in a code fence, or bare."""

import json
import math
import re
import textwrap
from typing import NamedTuple

from ai_cli.core.errors import UsageError
from ai_cli.core.records import Risk, Shell
from ai_cli.providers import Reply
from ai_cli.shell.dialects import dialect_of
from ai_cli.shell.parser import parse
from ai_cli.shell.syntax import ParseError

PROSE = "was prose, not one command"
_LONGEST_REPLY = 32_000  # characters, after the thinking
_LONGEST_EXPLANATION = 4000
_MOST_CONTINUED = 50  # lines of one command in a transcript, each of which is parsed with all before it
# A model may raise the level, but only ai-cli's own reasons refuse a command.
_RISKS = {"medium": Risk.MEDIUM, "high": Risk.HIGH, "critical": Risk.HIGH}
# A model that forgets to double the backslash of `\bword` or `\f` writes a control character in JSON.
_MISREAD_ESCAPES = str.maketrans({"\b": r"\b", "\f": r"\f"})

# Held to a schema, a model that writes `cut -d " "` has ended the string, and may add only white space.
_ENDED_BY_A_QUOTE = re.compile(r'\{\s*"command":\s*"(?:[^"\\]|\\.)*[ =.]"\s+,')
_COMMAND_FIELD = re.compile(r'"command":\s*"((?:[^"\\]|\\.)*)"')
_THINKING_TAG = r"(?:think|thinking|thought|reasoning)>"
_THINKING_STARTS = re.compile(rf"^[ \t]*<{_THINKING_TAG}", re.MULTILINE)
_THINKING_ENDS = re.compile(rf"""</{_THINKING_TAG}(?!['"/|])""")  # not one that a command searches for
_FENCE = re.compile(r"^[ \t]*(`{3,}|~{3,})[ \t]*([\w+-]*)[ \t]*$", re.MULTILINE)
_SESSIONS = {"console", "terminal", "shell-session", "shellsession", "sh-session", "text", "plaintext"}
_ANY_LANGUAGE = {"", "shell", "json", *_SESSIONS}
# Alone on the first line, each is what is left of a fence.
_LABELS = _ANY_LANGUAGE | {"bash", "sh", "zsh", "fish", "powershell", "pwsh", "cmd", "python", "python3"}
_PROMPT = re.compile(
    r"(?:\([\w.-]+\) )?"
    r"(?P<prompt>[$%\u276f]|\[?[\w.-]+@[\w.-]+(?::\S*| \S+[] ])[$#%]|PS(?: [^>\n]*)?>)(?: +|$)"
)
_LIST_ITEM = re.compile(r"^\s*\d+[.)]\s", re.MULTILINE)
_FENCE_ON_ONE_LINE = re.compile(r"(`{2,})(?:(?:bash|sh|shell|json|powershell) (?!-|\S+\.sh))?(.+)\1")
# Backticks within must open a substitution, or this is two spans with prose between them.
_CODE_SPAN = re.compile(r"""`((?:[^`]|(?<=[\s="'(/_-])`[\w$/][^`]*`)+)`""")


class UnusableError(Exception):
    """The message ends the sentence "The reply …", both for the model and for the user."""


class Answer(NamedTuple):
    command: str  # empty when the model has only words, which are then the explanation
    explanation: str = ""
    is_bare: bool = False  # nothing marked it as a command, and only that
    risk: Risk = Risk.LOW


def read(reply: Reply, shell: Shell = "bash") -> Answer:
    if reply.cut_off:
        raise UnusableError("was cut off")
    text = _after_thinking(reply.text.replace("\r\n", "\n").strip())
    if len(text) > _LONGEST_REPLY:
        raise UnusableError("was too long")
    code = text if _is_json(text) else _unwrapped(text, shell)
    answer = _from_json(code, shell) if _is_json(code) else Answer(code, is_bare=code == text)
    command = _typed(answer.command, shell)
    if "\n" in command and any(fence[2].lower() in _SESSIONS for fence in _FENCE.finditer(text)):
        answer = answer._replace(is_bare=command == code)  # with no prompts, a line may be output
    if not command and not answer.explanation:
        raise UnusableError("was empty")
    return answer._replace(command=command)


def confidence(reply: Reply) -> float:
    """The probability that the model gave to its command's very text; 1 where the server doesn't say."""
    if not (found := _COMMAND_FIELD.search("".join(token for token, _ in reply.logprobs))):
        return 1
    total, at = 0.0, 0
    for token, logprob in reply.logprobs:
        if found.start(1) < at + len(token) and at <= found.end(1):
            total += logprob
        at += len(token)
    return math.exp(total)


def _after_thinking(text: str) -> str:
    """Removes a model's reasoning.

    Some templates put the opening tag in the prompt, so the closing one may come alone.
    """
    if _is_json(text) and text.endswith("}") and "\n</" not in text:
        return text
    if end := _THINKING_ENDS.search(text):
        text = text[end.end() :].strip()
    if _THINKING_STARTS.search(text):
        raise UnusableError("ended while the model was still thinking")
    return text


def _is_json(text: str) -> bool:
    """Whether it is meant as JSON. In bash, `{ ls; }` is a group and `[ "$a" ]` a test."""
    return re.match(r"""\{\s*["'}]|\[["{]|\[\s+\{""", text) is not None


def _from_json(text: str, shell: Shell) -> Answer:
    try:
        fields = json.loads(text, strict=False)
    except (ValueError, RecursionError):
        raise UnusableError("was broken JSON") from None
    if not isinstance(fields, dict) or not isinstance(fields.get("command", 0), str | None):
        raise UnusableError('had no "command" string')
    if _ENDED_BY_A_QUOTE.match(text):
        raise UnusableError("broke off where it opened a double quote, so use single ones")
    explanation = fields.get("explanation")
    lines = explanation[:_LONGEST_EXPLANATION].strip().splitlines() if isinstance(explanation, str) else ()
    words = "\n".join("".join(filter(str.isprintable, line.expandtabs(4))) for line in lines)
    command = _unwrapped((fields["command"] or "").replace("\r\n", "\n").strip(), shell)
    risk = _RISKS.get(str(fields.get("risk")).lower(), Risk.LOW)
    return Answer(command.translate(_MISREAD_ESCAPES), words, risk=risk)


def _unwrapped(text: str, shell: Shell) -> str:
    code = _within_fences(text, shell)
    first, _, rest = code.partition("\n")
    if (label := first.strip().removesuffix(":").lower()) not in _LABELS or not rest:
        return code
    _check_language(label, shell)
    return textwrap.dedent(rest).strip()


def _within_fences(text: str, shell: Shell) -> str:
    """What is inside the outer fence or backticks. Words around a single fenced block are dropped."""
    fences = list(_FENCE.finditer(text))
    if not fences:
        if span := _FENCE_ON_ONE_LINE.fullmatch(text):
            return span[2].strip()
        span = _CODE_SPAN.fullmatch(text)
        return span[1].strip() if span else text

    opening, closing = fences[0], fences[-1]
    before = text[: opening.start()]
    if _holds_here_document(before):
        return text  # the fences are text that the command writes
    if opening is closing:
        raise UnusableError("was cut off")
    is_nested = len(fences) > 2 and (
        len(opening[1]) > len(fences[1][1]) or _holds_here_document(text[opening.end() : fences[1].start()])
    )
    if (len(fences) > 2 and not is_nested) or _LIST_ITEM.search(before):
        raise UnusableError(PROSE)
    _check_language(opening[2], shell)
    return textwrap.dedent(text[opening.end() : closing.start()]).strip()


def _check_language(label: str, shell: Shell) -> None:
    dialect = dialect_of(shell)
    if label.lower() not in _ANY_LANGUAGE | dialect.fence_languages:
        raise UnusableError(f"was {label}, not {dialect.name}")


def _typed(code: str, shell: Shell) -> str:
    """The commands in a terminal's transcript, without prompts and output. Other code is left as it is."""
    lines = code.split("\n")
    if not (first := _PROMPT.match(next((line for line in lines if line.strip() and line[0] != "#"), ""))):
        return code
    commands: list[str] = []
    is_open = False
    for line in lines:
        if is_open:
            # A leading ">" may be the shell's second prompt, or a redirection.
            if line.startswith(">") or commands[-1].count("\n") > _MOST_CONTINUED:
                break
            commands[-1] += f"\n{line}"
        elif (found := _PROMPT.match(line)) and found["prompt"][-1] == first["prompt"][-1]:
            commands.append(line[found.end() :])
        else:
            continue
        is_open = _is_unfinished(commands[-1], shell)
    if is_open and len(lines) > 1:
        raise UnusableError("was a terminal's transcript, not one command")
    return "\n".join(filter(None, commands))


def _is_unfinished(command: str, shell: Shell) -> bool:
    if dialect_of(shell).family == "powershell":
        return command.endswith(("`", "|")) or command.count("{") > command.count("}")
    try:
        parse(command)
    except (ParseError, UsageError):
        return True
    return command.endswith("\\") or _holds_here_document(command)


def _holds_here_document(text: str) -> bool:
    """Whether `text` ends inside one."""
    lines = [line.strip() for line in text.splitlines()]
    return any(word not in lines for word in re.findall(r"""(?<!<)<<-?\s*['"\\]?([A-Za-z_]\w*)""", text))
