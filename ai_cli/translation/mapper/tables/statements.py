"""Makes one statement of a request's tokens, if each of them finds its place."""

from itertools import pairwise

from ai_cli.tables import sql
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.tables import (
    anchors,
    coverage,
    figures,
    filters,
    joins,
    money,
    outcomes,
    questions,
)
from ai_cli.translation.mapper.tables.changes import Change
from ai_cli.translation.mapper.tables.columns import Columns, UnreadError
from ai_cli.translation.mapper.tables.draft import Draft
from ai_cli.translation.mapper.tables.files import Files
from ai_cli.translation.mapper.tables.outcomes import Output, Statement
from ai_cli.translation.mapper.tables.select import Select, listing
from ai_cli.translation.mapper.tables.tokens import NONE, Token, significant

_OUTPUT = (
    "target",
    "save",
    "format",
    "in-place",
    "no-header",
    "table",
    "rotated",
    "combine",
    "apart",
    "chunks",
)


def statement_of(words: list[Token], files: Files, columns: Columns, env: Environment) -> Statement:
    """Raises `UnreadError`."""
    tokens, flows = money.resolved(significant(words), columns)
    if any(_qualifies(token, following) for token, following in pairwise(tokens)):
        raise UnreadError
    said = {token.kind: token for token in tokens if token.kind in _OUTPUT}
    says_all = any(token.kind == "per" or token.detail == "all" for token in words)
    output = Output(files, said, any(token.kind == "show" for token in words), says_all)
    verb = _verb(tokens, output)
    if (
        not verb
        and not files.target
        and [it.kind for it in tokens if it.kind != "to"] == ["action", "format", "format"]
    ):
        output.said["in-place"] = tokens[0]  # "replace the commas with semicolons"
    paths = files.paths(with_rotated="rotated" in output.said)
    select = Select(sql.strings(paths) if paths[1:] else sql.string(paths[0]), listing(paths))
    select.where += flows
    draft = Draft(_of_content(tokens, verb), select, columns, env)
    joins.read(draft, output)
    filters.read(draft)
    remarks = [] if verb or select.joined_on else coverage.checked(draft)
    anchors.read(draft)
    figures.read(draft)
    draft.tokens.take_all("action")
    if draft.tokens.first("describe", "summary"):
        found = _description(draft, bool(verb or output.said))
    elif verb:
        found = getattr(Change(draft, output, verb), verb.detail.partition(" ")[0])()
    else:
        questions.read(draft)
        joins.check(draft)
        found = outcomes.of_select(draft, output)
    notes = (*(token.note for token in tokens), *(each.condition.note for each in draft.found), *remarks)
    notes = tuple(dict.fromkeys(filter(None, notes)))
    return found._replace(notes=notes, columns=tuple(draft.used), select=select)


def _qualifies(token: Token, following: Token) -> bool:
    """Whether a word only describes the next, as in "database errors" and "the first order"."""
    nouns = {"format": ("kind", "value"), "end": ("sort",)}.get(token.kind, ())
    return following.kind in nouns and not following.gap


def _verb(tokens: list[Token], output: Output) -> Token | None:
    """The one that asks for a change, or for several files."""
    verbs = [token for token in tokens if token.kind == "action"]
    if len(verbs) == 2 and verbs[0].detail == "set" and verbs[1].detail.startswith("recase"):
        verbs.pop(0)  # "change the names to upper case"
    if not verbs:
        return Token("action", 0, 0, "split") if output.said.keys() & {"apart", "chunks"} else None
    first = tokens[0]
    # What comes before it may be a remark, which must not become part of the change.
    is_led_well = first.kind in ("action", "per", "rows", "save") or first.follows("with", "show", "in")
    is_late_anyway = verbs[0].detail.startswith(("split", "dedupe", "recase", "set heading"))
    if verbs[1:] or not (is_led_well or is_late_anyway):
        raise UnreadError
    is_guessed = any(token.detail == "akin" or "guessed" in token.slots for token in tokens)
    if is_guessed and not output.goes_elsewhere:
        raise UnreadError
    is_conversion = verbs[0].detail == "set" and not any(token.kind in ("text", "number") for token in tokens)
    return None if is_conversion and output.said.keys() & {"format", "target"} else verbs[0]


def _of_content(tokens: list[Token], verb: Token | None) -> list[Token]:
    """Without those of `_OUTPUT`, nor a "to" or "by" that only leads to one of them or to a value."""
    has_figure = any(token.kind in ("figure", "count") for token in tokens)
    is_setting = bool(verb and verb.detail.startswith("set"))
    kept: list[Token] = []
    for token, following in pairwise([*tokens, NONE]):
        if token.kind == "combine" and following.is_number_column and not (following.gap or has_figure):
            token = token._replace(kind="figure", detail="sum")  # "the combined revenue"
        leads = (
            ("to", "by")
            if (token.kind in ("value", "kind") or "guessed" in token.slots) and not is_setting
            else ("to",) * (token.kind in _OUTPUT)
        )
        if kept and kept[-1].kind in leads:
            token = token._replace(gap=token.gap | kept.pop().gap)
        if token.kind not in _OUTPUT and not (
            verb and token.kind == "per" and following.kind in ("rows", "column" * is_setting)
        ):
            kept.append(token)
    return kept


def _description(draft: Draft, says_more: bool) -> Statement:
    """Of the table's columns."""
    tokens, source, label = draft.tokens, draft.select.source, draft.select.label
    is_summary = bool(tokens.take_all("summary"))
    is_count = any(token.detail == "count" for token in tokens.take_all("describe"))
    named = [draft.key_of(token) for token in tokens.take_all("column")] if is_summary else []
    if says_more or draft.found or not tokens.are_used or draft.select.joined_on:
        raise UnreadError
    if is_summary:
        rows = f"SELECT {', '.join(column.sql for column in named)} FROM {source}" if named else source
        what = listing([column.heading for column in named]) or "each column"
        return Statement(
            "query", f"SUMMARIZE {rows}", f"Shows the range, the average and more of {what} in {label}"
        )
    items, verb = ("count(*)", "Counts") if is_count else ("column_name, column_type", "Lists")
    return Statement("query", f"SELECT {items} FROM (DESCRIBE {source})", f"{verb} the columns of {label}")
