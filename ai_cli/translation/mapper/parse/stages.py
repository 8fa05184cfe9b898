"""Fits a text stage to the stages that feed it, and to what its templates' constants say of it."""

from typing import TYPE_CHECKING

from ai_cli.translation.mapper.grammar.library import Form
from ai_cli.translation.mapper.grammar.matcher import Matcher
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.meaning.plan import Clause, Earlier
from ai_cli.translation.mapper.meaning.values import (
    Declined,
    Path,
    Reading,
    Slots,
    Term,
    all_slots,
    as_a,
    keeps_only,
    paths_in,
    sources_of,
    stages_of,
)
from ai_cli.translation.mapper.render.commands import as_text
from ai_cli.translation.mapper.render.steps import keeps_endings
from ai_cli.translation.mapper.slots.sources import selections_in
from ai_cli.translation.mapper.slots.tables import has_header

if TYPE_CHECKING:
    from ai_cli.translation.mapper.render.text_files import TextFile


def as_meant(reading: Reading, done: list[Clause], matcher: Matcher) -> Reading:
    """The reading that the clause stands for, after the clauses that are `done`."""
    if isinstance(stage := reading.slots.get("kept"), Reading):  # "keep only" before any stage's noun
        reading = _with(stage, {"kept": True})
    earlier, source = matcher.earlier.output, reading.slots.get("in")
    if done and done[-1].reading is earlier and not (paths_in(earlier.slots) or paths_in(reading.slots)):
        reading = _with(reading, {"follows_output": True})
    if done and _has_lost_header(reading, done, matcher.env):
        reading = _with(reading, {"headless": True})
    if forms := _forms_written(done):
        reading = _with(reading, {"forms": forms})
    if isinstance(source, Reading):
        _check_repeats(reading, source)
        reading = _ordered(
            _with(reading, {"of_part": True}) if _is_of_part(reading, earlier) else reading, matcher
        )
    is_edit = reading.pattern.does.action in ("edit", "write")
    is_printed = isinstance(source, Reading) if is_edit else bool(source) and not keeps_only(reading)
    if "in_place" in reading.slots and is_printed:
        return _saved_in_place(reading, matcher)
    if is_edit and "shown" in reading.slots and "in_place" not in reading.slots:
        if isinstance(source, Path):
            return Reading(matcher.library.role("show-output"), {"out": reading})
        if not source:
            raise Declined('Should the files change? Say "remove" if so, or "search" if not.', "edit-or-show")
    return reading


def edits_a_part(reading: Reading, earlier: Earlier) -> bool:
    """To "replace a with b in column 2 of t.csv" is not to print that column alone."""
    is_rewrite = reading.pattern.does.action == "edit" and "distinct" not in reading.pattern.traits
    return is_rewrite and _is_of_part(reading, earlier.output)


def is_saved(reading: Reading) -> bool:
    """Whether the clause writes an earlier stage's output to a file, or only shows it."""
    if reading.pattern.does.action != "edit" and any(map(keeps_only, stages_of(reading)[1:])):
        return True  # "keep only the ERROR lines of a.log and count them"
    return bool(sources_of(reading.slots) and (paths_in(reading.slots) or reading.slots.keys() == {"out"}))


def shows(matcher: Matcher, form: Form, start: int, reading: Reading) -> bool:
    is_stage = any(isinstance(value, Reading) for value in reading.slots.values())
    is_list = reading.pattern.finds or reading.pattern.lines
    is_asked_for = reading.pattern.does.action != "write" and matcher.read("words:words.report", start)
    return form.kind == "noun" or is_list or is_stage or bool(is_asked_for)


def _with(reading: Reading, slots: Slots) -> Reading:
    return Reading(reading.pattern, reading.slots | slots)


def _has_lost_header(reading: Reading, done: list[Clause], env: Environment) -> bool:
    """After "remove the first line of t.csv", the header that the file now has will be gone."""
    file = reading.slots.get("in", reading.slots.get("file"))
    steps = ((step.slots.get("in"), then) for step, then in done if "top" in all_slots(step.slots))
    return isinstance(file, Path) and any(
        isinstance(path, Path) and then.absolute(path) == env.absolute(file) for path, then in steps
    )


def _forms_written(done: list[Clause]) -> "dict[str, TextFile]":
    """The form that each file will have, which an earlier step converts, or fills with the text of others."""
    forms: dict[str, TextFile] = {}
    for clause in (clause for clause in done if clause.action in ("edit", "write")):
        from ai_cli.translation.mapper.render import text_files

        (pattern, slots), env = clause
        paths = clause.sources + sources_of(slots)
        files = [forms.get(env.absolute(path)) or text_files.of_path(path, env) for path in paths]
        if endings := all_slots(slots).get("endings", pattern.defaults.get("endings")):
            for path, file in zip(paths, files, strict=True):
                forms[env.absolute(path)] = file._replace(crlf=as_text(endings, env) == "crlf", mixed=False)
        elif clause.destination and not env.text_of(clause.destination, 1):
            sets = (text_files.of_set(each, env) for each in selections_in(clause.reading))
            file = text_files.joined([*files, *sets])
            is_kept = "out" not in slots or keeps_endings(clause.reading)
            forms[env.absolute(clause.destination)] = (
                file if is_kept else file._replace(crlf=False, mixed=file.has_cr)
            )
    return forms


def _is_of_part(reading: Reading, earlier: Reading | None) -> bool:
    """As in "sort the first 3 lines of a.txt", which says nothing of dropping the others."""
    source = reading.slots.get("in")
    if not isinstance(source, Reading) or source is earlier or "excerpt" in reading.pattern.traits:
        return False
    return "excerpt" in source.pattern.traits and isinstance(source.slots.get("in"), Path)


def _saved_in_place(reading: Reading, matcher: Matcher) -> Reading:
    files = paths_in(reading.slots) + sources_of(reading.slots)
    if len(files) != 1 or not all("reshapes" in stage.pattern.traits for stage in stages_of(reading)):
        raise Declined('Which file should hold just that? Say "and save it to", with its name.', "which-file")
    return Reading(matcher.library.role("save"), {"out": reading, "to": files[0]})


def _check_repeats(reading: Reading, source: Reading) -> None:
    while "sorts" in source.pattern.traits and isinstance(inner := source.slots.get("in"), Reading):
        source = inner
    own, other = reading.pattern.traits, source.pattern.traits
    if "distinct" in other and ("counts-repeats" in own or ("distinct" in own and "reads-text" in other)):
        raise Declined("No two lines of that list are alike, so it has no repeats.", "no-repeats")


def _ordered(reading: Reading, matcher: Matcher) -> Reading:
    """Has "sorted" and "the top 3" go by the figures of a report, and leave out a table's header."""
    source = as_a(Reading, reading.slots["in"])
    own, other = reading.pattern.traits, source.pattern.traits
    if "groups" in own and "sorts" in other and source is not matcher.earlier.output:
        # In "the total per city in a.csv, sorted", it is the totals that are sorted.
        return _groups_sorted(_with(reading, {"in": source.slots["in"]}), source, matcher)
    if "groups" in other and "sorts" in own:
        return _groups_sorted(source, reading, matcher)
    if "sorts" in own and "sorts" in other and _only_gives_direction(reading, source):
        return _with(source, {"numeric": reading.slots["numeric"]})
    if "head-or-tail" not in own:
        return reading
    if "ranked" in all_slots(reading.slots):
        source = _highest_first(source, matcher)
    is_of_rows = as_text(reading.slots["end"], matcher.env) == "head" and "as_lines" not in reading.slots
    if is_of_rows and _starts_with_header(source, matcher.env):
        source = Reading(matcher.library.role("skip-header"), {"in": source})
    return _with(reading, {"in": source})


def _only_gives_direction(reading: Reading, sort: Reading) -> bool:
    """In "sort it by column 2 and print it from highest to lowest", the column still counts."""
    is_plain = reading.slots.keys() == {"in", "numeric"}
    return is_plain and "column" in sort.slots and sort.slots.keys().isdisjoint(("reverse", "group"))


def _groups_sorted(groups: Reading, sort: Reading, matcher: Matcher) -> Reading:
    column, numeric = sort.slots.get("column"), sort.slots.get("numeric")
    is_reversed = "reverse" in sort.slots or (numeric and "r" in as_text(numeric, matcher.env))
    if column not in (None, groups.slots["column"], groups.slots["group"]):
        raise Declined("That report has only two columns. Sort by one of them.", "no-column")
    is_by_figure = column == groups.slots["column"] if column else (numeric or is_reversed)
    if is_by_figure and "by_name" not in sort.slots:
        return _with(groups, {"order": Term("-rg" if is_reversed else "-g", {})})
    reverse = {"reverse": Term("-r", {})} if is_reversed else {}
    return Reading(matcher.library.role("sort"), {"in": groups, **reverse})


def _highest_first(report: Reading, matcher: Matcher) -> Reading:
    if "order" in report.slots or any(files.order for files in selections_in(report)):
        return report
    if "groups" in report.pattern.traits:
        return _with(report, {"order": Term("-rg", {})})
    if report.pattern.counts and any(selections_in(report)) and report.pattern.category == "files":
        return Reading(matcher.library.role("sort"), {"in": report, "numeric": Term("-rn", {})})
    return report


def _starts_with_header(stage: Reading, env: Environment) -> bool:
    traits, source = stage.pattern.traits, stage.slots.get("in")
    if "keeps-header" not in traits or "count" in stage.slots:
        return False
    return isinstance(source, Path) and has_header(source, env)
