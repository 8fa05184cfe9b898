"""The slot types that templates can name."""

from collections.abc import Iterator

from ai_cli.mapper import (
    earlier_paths,
    moments,
    names,
    new_paths,
    path_slots,
    paths,
    quantities,
    runs,
    selecting,
    selection_slots,
    sources,
    sparing,
    tables,
)
from ai_cli.mapper.library import Form
from ai_cli.mapper.matcher import Match, Matcher, SlotType
from ai_cli.mapper.values import Reading

_ARCHIVES = (".zip", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz")
_KEEP_HEADER = ("text.show", "archives.list")


def _output(matcher: Matcher, at: int) -> Iterator[Match]:
    """What another command prints: named by its noun, or left by the clause before."""
    yield from _earlier_output(matcher, at)
    yield from _named_output(matcher, at, matcher.nouns)


def _named_output(matcher: Matcher, at: int, nouns: list[Form]) -> Iterator[Match]:
    # A noun may start with its own input, as in "a.txt without its header". That is then a plain one.
    plain = list(_plain_bytes(matcher, at))
    inputs = {"bytes": plain, "input": list(_as_text(matcher, plain))}
    before = {kind: matcher.assume(kind, at, matches) for kind, matches in inputs.items()}
    found = [
        (end, cost + 1, Reading(matcher.library.pattern(form.owner), slots))
        for form, end, cost, slots in matcher.match(nouns, at)
    ]
    for kind, matches in before.items():
        matcher.assume(kind, at, matches)
    # In "the first lines of a.txt in reverse", what is reversed is those lines, not the file.
    yield from ((end, cost + 2 * bool(value.pattern["comes_last"]), value) for end, cost, value in found)


def _earlier_output(matcher: Matcher, at: int) -> Iterator[Match]:
    if earlier := matcher.earlier.output:
        yield at, 1, earlier
        # After a list, "the count" is yet to be worked out.
        is_list = (earlier.pattern["finds"] or earlier.pattern["lines"]) and not earlier.pattern["summarises"]
        for end, cost, _ in matcher.read("words:words.result", at):
            if earlier.pattern["finds"] and matcher.keys[end - 1] == "lines":
                continue  # those of the files, and not of their list
            if "sorted" in matcher.keys[at:end] and not _is_sorted(earlier):
                if is_list:
                    yield end, cost, Reading(matcher.library.pattern("text.sort"), {"in": earlier})
            elif not (is_list and matcher.keys[end - 1] in ("count", "total")):
                yield end, cost, earlier


def _is_sorted(stage: Reading) -> bool:
    if "sort" in stage.pattern["id"] or stage.pattern["summarises"]:
        return True
    values = stage.slots.values()
    return any(_is_sorted(v) if isinstance(v, Reading) else bool(getattr(v, "order", "")) for v in values)


def _listed(matcher: Matcher, at: int) -> Iterator[Match]:
    """Output that is fit to be read line by line."""
    yield from (match for match in _earlier_output(matcher, at) if match[2].pattern["lines"])
    yield from _named_output(matcher, at, matcher.listings)


def _text_output(matcher: Matcher, at: int) -> Iterator[Match]:
    """Not a list of files, of which "copy" would mean the files themselves."""
    return (match for match in matcher.read("listed", at) if match[2].pattern["category"] == "text")


def _earlier_input(matcher: Matcher, at: int) -> Iterator[Match]:
    return (match for match in matcher.read("input", at) if match[2] is matcher.earlier.output)


def _stage_input(matcher: Matcher, at: int) -> Iterator[Match]:
    """Not a file, which the words could as well ask to edit."""
    return (match for match in matcher.read("input", at) if isinstance(match[2], Reading))


def _subject(matcher: Matcher, at: int) -> Iterator[Match]:
    """Output that is about something other than files and their text."""
    for end, cost, reading in matcher.read("output", at):
        if reading.pattern["category"] not in ("files", "text") and reading is not matcher.earlier.output:
            yield end, cost, reading


def _file_list(matcher: Matcher, at: int) -> Iterator[Match]:
    """The names of some files, where the files themselves can't be meant."""
    if matcher.keys[at] in ("names", "paths", "filenames"):
        yield from (match for match in matcher.read("output", at) if match[2].pattern["finds"])


def _name_list(matcher: Matcher, at: int) -> Iterator[Match]:
    return (match for match in matcher.read("listed", at) if match[2].pattern["names"])


def _named_column(matcher: Matcher, at: int) -> Iterator[Match]:
    return (match for match in matcher.read("listed", at) if matcher.read("heading", at))


def _extreme_file(matcher: Matcher, at: int) -> Iterator[Match]:
    """ "The largest file", which goes before the same words as a set to be added up."""
    for end, cost, files in matcher.read("selection", at):
        if files.type == "file" and files.order and files.limit == 1:
            yield end, cost - 1, files


def _input(matcher: Matcher, at: int) -> Iterator[Match]:
    return _as_text(matcher, matcher.read("bytes", at))


def _headed(matcher: Matcher, at: int) -> Iterator[Match]:
    """Input that still has its header, which a sorted or filtered stage may not."""
    for match in matcher.read("input", at):
        if not isinstance(match[2], Reading) or match[2].pattern["id"] in _KEEP_HEADER:
            yield match


def _as_text(matcher: Matcher, matches: list[Match]) -> Iterator[Match]:
    """The text of a .gz file or a PDF is what it holds. An archive of several files has none."""
    for end, cost, value in matches:
        if isinstance(value, str) and value.endswith(_ARCHIVES):
            continue
        if isinstance(value, str) and value.endswith(".gz"):
            value = Reading(matcher.library.pattern("archives.list"), {"archive": value})
        elif isinstance(value, str) and value.lower().endswith(".pdf"):
            value = Reading(matcher.library.pattern("pdf.text"), {"file": value})
        yield end, cost, value


def _bytes(matcher: Matcher, at: int) -> Iterator[Match]:
    yield from (match for match in matcher.read("listed", at) if match[2] is not matcher.earlier.output)
    yield from _plain_bytes(matcher, at)


def _plain_bytes(matcher: Matcher, at: int) -> Iterator[Match]:
    for end, cost, earlier in _earlier_output(matcher, at):
        if earlier.pattern["lines"] or sources.is_called_output(matcher, at, end):
            yield end, cost, earlier
    yield from sources.text_or_file(matcher, at)
    yield from sources.several_files(matcher, at)


SLOT_TYPES: dict[str, SlotType] = {
    "number": quantities.number,
    "numbers": names.several("number"),
    "decimal": quantities.decimal,
    "ordinal": quantities.ordinal,
    "first-columns": quantities.up_to,
    "number-range": quantities.number_range,
    "port": quantities.port,
    "mode": quantities.mode,
    "size": quantities.size,
    "duration": quantities.duration,
    "date": moments.date,
    "past-date": moments.past_date,
    "time": moments.time,
    "period": moments.period,
    "expression": quantities.expression,
    "size-range": quantities.size_range,
    "duration-range": quantities.duration_range,
    "known-extension": names.known_extension,
    "dot-extension": names.dot_extension,
    "extensions": names.several("extension", ("and", "or")),
    "word": names.word,
    "name": names.name,
    "names": names.several("name"),
    "text": names.text,
    "texts": names.alternatives,
    "phrase": names.phrase,
    "url": names.url,
    "host": names.host,
    "variable": names.variable,
    "extension": names.extension,
    "earlier-path": earlier_paths.earlier_path,
    "earlier-archive": earlier_paths.earlier_archive,
    "one-path": paths.one_path,
    "path": paths.path,
    "file": paths.file,
    "files": paths.list_of("file"),
    "folder": paths.folder,
    "known-folder": path_slots.known_folder,
    "there": path_slots.there,
    "saved-file": path_slots.saved_file,
    "existing-file": path_slots.existing_file,
    "symlink": path_slots.symlink,
    "existing-paths": path_slots.existing_paths,
    "likely-folder": path_slots.likely_folder,
    "numbered": path_slots.numbered,
    "files-or-globs": path_slots.files_or_globs,
    "unsure": path_slots.unsure,
    "spaced-path": path_slots.spaced,
    "one-folder": path_slots.one_folder,
    "plain-tar": path_slots.ending(".tar"),
    "gz-tar": path_slots.ending(".tar.gz", ".tgz"),
    "xz-tar": path_slots.ending(".tar.xz"),
    "bz-tar": path_slots.ending(".tar.bz2"),
    "text-file": path_slots.text_file,
    "places": path_slots.places,
    "folders": names.several("folder"),
    "glob": paths.glob,
    "anypath": paths.any_path,
    "paths": paths.list_of("anypath"),
    "newpath": new_paths.new_path,
    "newpaths": names.several("newpath"),
    "counted-folders": path_slots.counted("new-folders"),
    "counted-files": path_slots.counted("new-files"),
    "newname": new_paths.new_name,
    "newfile": new_paths.new_file,
    "newfiles": names.several("newfile"),
    "single-path": paths.single_path,
    "existing-folder": paths.existing_folder,
    "ordinals": names.several("ordinal"),
    "quoted": names.quoted,
    "heading": tables.heading,
    "restated-column": tables.restated,
    "item": tables.item,
    "setting": tables.setting,
    "json-key": tables.json_key,
    "json-item": tables.json_item,
    "extreme-file": _extreme_file,
    "json-value": tables.json_value,
    "json-string": tables.json_string,
    "table": tables.table,
    "cell": tables.cell,
    "one-of-column": tables.one_of_column,
    "headings": tables.headings,
    "column-names": names.several("heading"),
    "spared": sparing.spared,
    "exceptions": names.several("spared", ("and", "or")),
    "extension-glob": path_slots.extension_glob,
    "folder-name": path_slots.folder_name,
    "folder-names": names.several("folder-name", ("and", "or")),
    "whole-word": names.whole_word,
    "marker": names.marker,
    "quoted-variable": names.quoted_variable,
    "markers": names.markers,
    "no-glob": names.no_glob,
    "name-part": names.name_part,
    "loose-text": names.loose_text,
    "prose": names.prose,
    "mark": names.mark,
    "earlier-output": _earlier_output,
    "named-column": _named_column,
    "name-list": _name_list,
    "file-list": _file_list,
    "subject": _subject,
    "dollar-variable": names.dollar_variable,
    "stage-input": _stage_input,
    "earlier-input": _earlier_input,
    "nested-folder": path_slots.nested_folder,
    "nested": path_slots.nested,
    "braced": path_slots.braced,
    "fields": selection_slots.fields,
    "bare-fields": names.several("terms:file-fields.field"),
    "text-output": _text_output,
    "listed": _listed,
    "input": _input,
    "bytes": _bytes,
    "headed": _headed,
    "output": _output,
    **runs.SLOT_TYPES,
    **selecting.SLOT_TYPES,
    **selection_slots.SLOT_TYPES,
}
