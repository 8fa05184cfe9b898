"""Runs the finders that suit a text. Each is imported only for a text that may hold what it finds."""

from collections.abc import Iterator

from ai_cli.safety.masking.formats import Format, format_of
from ai_cli.safety.masking.mentions import Span, mentions
from ai_cli.safety.masking.names import STEMS
from ai_cli.safety.masking.shapes import by_file_name, by_shape

_ENGLISH_HINTS = (*STEMS, " with ", " using ", " as ", "log", "sign", "wifi", "identified", "protected")


def in_typed(text: str) -> Iterator[Span]:
    """Finds the secrets in a request or a command."""
    from ai_cli.safety.masking.commands import in_command

    text, lowered = _normalised(text)
    yield from _in_any(text, lowered, Format.SHELL if "\n" not in text.strip() else Format.UNKNOWN)
    yield from in_command(text)
    if any(hint in lowered for hint in _ENGLISH_HINTS):
        from ai_cli.safety.masking.english import in_english

        yield from in_english(text, lowered)


def in_file(text: str, path: str) -> Iterator[Span]:
    """Finds the secrets in a file's text, or in output where `path` is empty."""
    from ai_cli.safety.masking.commands import in_lines
    from ai_cli.safety.masking.documents import in_dotenv
    from ai_cli.safety.masking.tables import in_columns

    text, lowered = _normalised(text)
    format = format_of(path)
    yield from _in_any(text, lowered, format)
    yield from in_lines(text, format)
    yield from by_file_name(text, path)
    if format is Format.UNKNOWN:
        yield from in_columns(text, is_data=path.lower().endswith((".csv", ".tsv")))
    if format is Format.SETTINGS and "env" in path.rpartition("/")[2].split("."):
        yield from in_dotenv(text)


def _in_any(text: str, lowered: str, format: Format) -> Iterator[Span]:
    yield from by_shape(text, lowered)
    if not any(stem in lowered for stem in STEMS):
        return
    from ai_cli.safety.masking import assignments, documents, tables

    finders = (
        documents.in_markup, documents.in_pair, documents.in_block,
        assignments.assigned, assignments.passed, assignments.spaced, assignments.nearby,
    )  # fmt: skip
    done = 0
    for mention in mentions(text, lowered, format):
        spans = (finder(mention) for finder in finders if mention.end >= done)
        if span := next(filter(None, spans), None):
            yield span
            done = span[1] if span[0] - mention.end < 8 else done  # a name inside the value is part of it
    if "insert into" in lowered:
        yield from tables.in_inserts(text)
    if "passwords" in lowered:
        yield from tables.in_mappings(text)
    if "Secret" in text:
        yield from documents.in_kubernetes_secrets(text)


def _normalised(text: str) -> tuple[str, str]:
    """With plain line ends and no byte-order mark, and the same in lower case. Positions stay the same."""
    text = text.replace("\r\n", " \n").replace("\r", "\n").replace("\ufeff", "\n")
    return text, text.encode("ascii", "replace").lower().decode()
