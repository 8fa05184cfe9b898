"""Reads what a command wrote to standard error in a rehearsal, and tells whether the command is at fault.

A status alone says nothing: grep ends with 1 when nothing matches, and a pipeline hides all but the last.
"""

import os
import re

from ai_cli.core.records import Act, Effects, Place, Rehearsal
from ai_cli.safety.masking import mask, secrets_of
from ai_cli.translation.generator.prompt import Question
from ai_cli.translation.generator.quick_effects import quick_effects
from ai_cli.translation.generator.validation import Problem, Severity

_USAGE = re.compile(
    r"(?i)(?:invalid|illegal|unknown|unrecogni[sz]ed|unexpected|bad|no such|ambiguous|missing|extra|too many)"
    r" (?:[\w-]+ ){0,2}?(?:option|flag|switch|predicate|(?:sub)?command|choice|argument|operand|operator)s?\b"
    r"|^usage:|--help\b|requires (?:an?|exactly|at least) |syntax ?error|unterminated|unmatched|runaway"
    r"|expression #\d|invalid (?:-\w+|range|regular|preceding|back)|paths must precede|missing [`']?[]})]"
    r"|bad substitution|find: (?:expected|invalid|unknown)"
)
_NO_OPERAND = re.compile(r"(?i)missing (?:\w+ ){0,2}operand|no input files|^usage:|--help\b")
_COMPUTES_ARGUMENTS = re.compile(r"\$[({a-z]|`|\bxargs\b")
# What another command could avoid. The rest, such as "not a git repository", is the state of the machine.
_AVOIDABLE = re.compile(
    r"(?i)no such file|(?:is|not) a directory|omitting directory|same file|invalid|ambiguous|not look like"
    r"|not in gzip format|unknown suffix|cannot (?:index|iterate)|never defined|division by|^ai-cli: "
)
_NOT_THE_COMMANDS = re.compile(
    r"(?i)permission denied|not permitted|read-only file|broken pipe|command not found|\bwarning\b"
)
# A complaint about a file is then the answer.
_ASKS_FOR_A_VERDICT = re.compile(r"(?i)\b(?:check|valid|verif|test|lint|corrupt|intact|well-formed|syntax)")
_OF_SYNTAX = re.compile(r"(?i)syntax ?error|unterminated|unmatched|unexpected")
_SHELL_PREFIX = re.compile(r"^(?:bash|zsh): ?(?:-c: )?(?:line )?\d+: ")
_PYTHONS_OWN = '  File "<string>"'  # where `python -c` can't compile its code
_LONGEST = 200

# The usual words of error messages. Any other word in one may come from a file.
_COMPLAINT_WORDS = """a access all allowed ambiguous an and are argument arguments as at bad be both bytes can
    cannot char character characters choice command command-line count create date delimiter directories
    directory does end error exactly expected expression extra fatal field fields file files flag for format
    found given gzip illegal in index input invalid is iterate least line lines list long look many missing
    mode must near no not number of omitting one only open operand operands operator option options or path
    paths pathspec precede preceding predicate range read reference regular required requires revision runaway
    same shorthand single sort specified specifier specify start stat subcommand substitution such suffix
    switch syntax the to token too type unexpected unknown unmatched unrecognised unrecognized unterminated
    usage value with you"""
_PIECE = re.compile(r"""(?<!\w)[`'"‘]([^'"’]*)['"’]|\S+""")  # noqa: RUF001


def problem_in(
    rehearsal: Rehearsal, command: str, question: Question, place: Place, is_local: bool
) -> Problem | None:
    text = rehearsal.errors.decode(errors="replace")
    lines = [_SHELL_PREFIX.sub("", line) for line in text.splitlines() if line.strip()]
    lines = [line for line in lines if not _NOT_THE_COMMANDS.search(line)]
    if _ASKS_FOR_A_VERDICT.search(question.request):
        lines = [line for line in lines if _USAGE.search(line) and not _OF_SYNTAX.search(line)]
    if not lines:
        return None
    effects = quick_effects(command, place)

    def problem(line: str, severity: Severity | None) -> Problem:
        """Without a severity it is only a note, and the model isn't asked again."""
        line = mask(line, [*question.keys, *secrets_of(place.env)])
        said = (line if is_local else without_content(line, command))[:_LONGEST]
        fault = f"failed when it was tried ({said})" if severity else ""
        return Problem(fault, f"it failed in a rehearsal: {line[:_LONGEST]}", severity or Severity.WARNING)

    if _is_misused(lines, command, effects, rehearsal):
        # Some programs give their reason, and then only point to their help.
        complaint = next((line for line in lines if _USAGE.search(line) and "--help" not in line), lines[0])
        return problem(complaint, Severity.BROKEN)
    if rehearsal.doubts or effects.unforeseen or effects.unknown_programs:
        return None
    line = next((line for line in lines if _AVOIDABLE.search(line)), "")
    if not line or _is_beyond_repair(line, question, effects):
        return problem(line or lines[0], None) if rehearsal.status else None
    # A pattern may match nothing, or a folder among the files, and the rest of the work is still done.
    has_result = rehearsal.output.strip(b"0 \n") and (not rehearsal.status or "*" in command)
    has_changes = effects.changes_files and rehearsal.changes  # a reader may still fill its cache
    is_partial = has_result or has_changes or "*" in line
    return problem(line, Severity.WARNING if is_partial else Severity.BROKEN)


def _is_misused(lines: list[str], command: str, effects: Effects, rehearsal: Rehearsal) -> bool:
    """Whether a program refused the way that this command calls it, and not the way that a script does."""
    complaints = [line for line in lines if _USAGE.search(line)]
    if not complaints or re.search(r"(?<!\S)(?:--help|--usage|help)(?!\S)", command):
        return False
    if not rehearsal.status and not re.search(r"[|;`\n]|\$\(|-exec", command):
        return False
    # With nothing found, or nothing seen from the sandbox, a sound command has nothing to pass on.
    if _COMPUTES_ARGUMENTS.search(command) and (rehearsal.doubts or all(map(_NO_OPERAND.search, complaints))):
        return False
    if not (effects.unforeseen or effects.unknown_programs):
        return True
    names = "|".join(re.escape(os.path.basename(program)) for program in effects.programs)
    flags = "|".join(map(re.escape, re.findall(r"(?<!\S)--?\w[\w-]*", command))) or "(?!)"
    own = rf"(?i)^(?:{names}):|^usage:\s*(?:\S*/)?(?:{names})\b|(?<![\w-])(?:{flags})(?![\w-])"
    return any(re.search(own, line) for line in complaints) or lines[0].startswith(_PYTHONS_OWN)


def _is_beyond_repair(line: str, question: Question, effects: Effects) -> bool:
    """Whether a command that got past this error would do something other than what was asked.

    An error may be all that keeps a deletion from more files, and a file that the user named may be missing.
    """
    if any(target.act in (Act.DELETE, Act.MOVE) for target in effects.targets) or "rm" in effects.programs:
        return True
    if "No such file" not in line:
        return False
    paths = {word.strip("`'\"‘’:()") for word in line.split()[1:]}  # noqa: RUF001
    named = paths & {word.strip("`'\",;:?()").rstrip(".") for word in question.typed.split()}
    missing = named - set(_COMPLAINT_WORDS.split())
    return any(not any(target.path.endswith(name) for target in effects.targets) for name in missing)


def without_content(line: str, command: str) -> str:
    """A complaint up to its first piece that is neither the command's own text nor a usual word in one."""
    own = {*re.findall(r"[^\s'\"|;&()<>]+", command), *re.findall(r"[\w-]+", command)}
    own |= {letter for flag in re.findall(r"(?<!\S)-(\w+)", command) for letter in flag}
    usual = set(_COMPLAINT_WORDS.split())
    for piece in _PIECE.finditer(line):
        if piece[1] is not None:
            is_safe = piece[1] in own or f"'{piece[1]}'" in command
        else:
            word = piece[0].strip(":,.;()")
            is_safe = word in own or word.lower() in usual or word in ("", "--")
        if not is_safe:
            return f"{line[: piece.start()]}…"
    return line
