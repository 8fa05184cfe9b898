"""Has "sorted" and "the top 3" go by the figures of a report, and leave out a table's header."""

from ai_cli.translation.mapper.grammar.matcher import Matcher
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.meaning.values import Declined, Path, Reading, Slots, Term
from ai_cli.translation.mapper.render.commands import as_text
from ai_cli.translation.mapper.slots.sources import selections_in
from ai_cli.translation.mapper.slots.tables import has_header

_PER_GROUP = ("tables.sum-by", "shaping.average-by", "shaping.extreme-by")
_KEEP_HEADER = ("text.column", "text.sort", "text.sort-by-column", "text.shuffle", "shaping.sort-by-two")
_BY_NAME = frozenset(("alphabetical", "alphabetically", "alphabetic", "name", "z", "z-a", "a-z"))
_WITH_HEADER = frozenset(("line", "lines", "header", "headers", "head", "columns"))


def as_meant(reading: Reading, matcher: Matcher, end: int) -> Reading:
    """For a stage that reads another. `end` is where the words of the clause stop."""
    name, source, keys = reading.pattern.id, reading.slots["in"], matcher.keys[:end]
    if name in _PER_GROUP and source is not matcher.earlier.output and _is_sort(source):
        # In "the total per city in a.csv, sorted", it is the totals that are sorted.
        return _groups_sorted(_with(reading, {"in": source.slots["in"]}), source, matcher, keys)
    if source.pattern.id in _PER_GROUP and _is_sort(reading):
        return _groups_sorted(source, reading, matcher, keys)
    if name != "text.ends":
        return reading
    if "top" in keys or "bottom" in keys:
        source = _highest_first(source, matcher)
    is_head = as_text(reading.slots["end"], matcher.env) == "head"
    if is_head and _WITH_HEADER.isdisjoint(keys) and _starts_with_header(source, matcher.env):
        source = Reading(matcher.library.pattern("tables.data-rows"), {"in": source})
    return _with(reading, {"in": source})


def _with(reading: Reading, slots: Slots) -> Reading:
    return Reading(reading.pattern, reading.slots | slots)


def _is_sort(stage: Reading) -> bool:
    return stage.pattern.id in ("text.sort", "text.sort-by-column")


def _groups_sorted(groups: Reading, sort: Reading, matcher: Matcher, keys: list[str]) -> Reading:
    column, numeric = sort.slots.get("column"), sort.slots.get("numeric")
    is_reversed = "reverse" in sort.slots or (numeric and "r" in as_text(numeric, matcher.env))
    if column not in (None, groups.slots["column"], groups.slots["group"]):
        raise Declined("Those figures don't have that column. Sort by one of their two.")
    is_by_figure = column == groups.slots["column"] if column else (numeric or is_reversed)
    if is_by_figure and _BY_NAME.isdisjoint(keys):
        return _with(groups, {"order": Term("-rg" if is_reversed else "-g", {})})
    reverse = {"reverse": Term("-r", {})} if is_reversed else {}
    return Reading(matcher.library.pattern("text.sort"), {"in": groups, **reverse})


def _highest_first(report: Reading, matcher: Matcher) -> Reading:
    if "order" in report.slots or any(files.order for files in selections_in(report)):
        return report
    if report.pattern.id in _PER_GROUP:
        return _with(report, {"order": Term("-rg", {})})
    if report.pattern.counts and any(selections_in(report)) and report.pattern.category == "files":
        return Reading(matcher.library.pattern("text.sort"), {"in": report, "numeric": Term("-rn", {})})
    return report


def _starts_with_header(stage: Reading, env: Environment) -> bool:
    name, source = stage.pattern.id, stage.slots.get("in")
    if name not in _KEEP_HEADER or "count" in stage.slots:
        return False
    if isinstance(source, Reading):
        return name == "text.column" and _starts_with_header(source, env)
    return isinstance(source, Path) and has_header(source, env)
