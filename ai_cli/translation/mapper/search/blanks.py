"""Values that a request doesn't give. A sample stands in for each while its command is written."""

import os
import re
from collections.abc import Container, Mapping, Sequence
from typing import NamedTuple

from ai_cli.core.records import Blank, Origin, Proposal
from ai_cli.translation.intent.words import split
from ai_cli.translation.mapper.grammar.library import Library
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.search.terms import ending_of

_NAME = "zq{}x"  # with the blank's number, it is part of no command or word
_ADDRESS, _URL = "zq{}x.org", "https://zq{}x.org/zq.txt"
_ENDINGS = """.txt .zip .tar.gz .tar .tgz .tar.bz2 .tar.xz .gz .bz2 .xz .zst .7z .rar .jpg .png .gif .svg
    .heic .webp .mp4 .mov .mkv .avi .webm .mp3 .wav .flac .pdf .json .csv .tsv .xlsx .yaml .yml .xml .md
    .html .docx .sh .py .js .c .cpp .go .rs .java .jar .sql .db .deb .rpm .iso .img .pem .crt .key .pub
    .gpg .enc .patch .log .srt"""
_OTHER_SHAPES = (
    "4{}37", "ZQ{}X", "ZQ_{}X", _ADDRESS, "https://zq{}x.org", _URL, "zq{}x@zq.org",
    "/zq{}x", "zq{}x:/zq", "zq{}x:zq", "zq{}x/zq", "ZQ{}X=zq", "10.9.8.{}7", "v9.8.{}7", "9.8.{}7",
    "ab{}37cd", "/dev/sdz{}", "zq{}x zq", "i-zq{}x", "zq-zq{}x-1",
    "Zq/Zq{}x", "//zq{}x/zq", "%zq{}x", "zq_ZQ", "pts/4{}37", "17000000004{}7", "10.9.{}7.0/24",
    "02:00:00:00:0{}:37",
)  # fmt: skip
# What the types of pattern files are tried with.
SAMPLE_SHAPES = (_NAME, *(_NAME + ending for ending in _ENDINGS.split()), *_OTHER_SHAPES)


class _Kind(NamedTuple):
    types: str
    shape: str = _NAME
    other: str = ""  # a second sample, for a value that a command may hold in another form


_KINDS = {
    "file": _Kind("file files input bytes headed table text-file existing-file named-file media-files"),
    "folder": _Kind(
        "folder folders known-folder existing-folder likely-folder one-folder searched places name-or-folder"
    ),
    "path": _Kind("path paths anypath single-path existing-paths files-or-globs"),
    "new file": _Kind("newfile newfiles saved-file"),
    "new path": _Kind("newpath newpaths newname"),
    "name": _Kind("word name names json-key folder-names existing-branch existing-remote name-or-extension"),
    "text": _Kind(
        "text texts loose-text no-glob name-part marker whole-word phrase message quoted command cell"
    ),
    "host": _Kind("host"),
    "url": _Kind("url", "https://zq{}x.org"),
    "variable": _Kind("variable", "ZQ{}X"),
    "extension": _Kind("extension extensions dot-extension known-extension", ".zq{}x"),
    "number": _Kind("number numbers decimal", "{}3", "{}6"),
    "ordinal": _Kind("ordinal ordinals", "{}4th", "{}6th"),
    "port": _Kind("port", "8{}37", "9{}48"),
    "mode": _Kind("mode", "751", "740"),
    "size": _Kind("size", "{}3MB", "{}6MB"),
    "duration": _Kind("duration", "{}0 minutes", "{}2 minutes"),
    "age": _Kind("age", "{}3 days", "{}6 days"),
    "date": _Kind("date past-date", "201{}-03-17", "202{}-04-18"),
    "time": _Kind("time", "1{}:37", "0{}:48"),
    "expression": _Kind("expression", "37*4{}", "58*6{}"),
}  # fmt: skip
KIND_OF_TYPE = {name: kind for kind, entry in _KINDS.items() for name in entry.types.split()}
_BY_ROLE = {
    "from": "source", "to": "destination", "into": "destination", "paths": "path", "files": "file",
    "host_path": "host:path", "last": "end", "plain": "command", "sought": "text", "literal": "value",
    "form": "format", "sum": "expression", "where": "lines",
}  # fmt: skip
VAGUE_SLOT_NAMES = ("a", "b", "c", "m", "n", "t", "in", "out", "one", "other", "first", "second", "what")


class Sample(NamedTuple):
    blank: Blank
    other: str  # as in `_Kind`


class Hints(NamedTuple):
    """What is known of the missing files."""

    endings: Sequence[str]  # that the request gives to those that exist
    new_endings: Sequence[str]
    usual_ending: str  # in the operation's examples
    folders: int  # how many of the paths are folders


def can_be_blank(slot_type: str, library: Library) -> bool:
    return slot_type in KIND_OF_TYPE or bool(library.samples(slot_type))


def takes_any_name(slot_type: str, library: Library) -> bool:
    return KIND_OF_TYPE.get(slot_type) in ("name", "text") or _NAME in library.samples(slot_type)


def samples(slots: Sequence[tuple[str, str]], hints: Hints, library: Library) -> list[Sample]:
    """For each slot's name and type."""
    found: list[Sample] = []
    folders = hints.folders - sum(KIND_OF_TYPE.get(slot_type) == "folder" for _, slot_type in slots)
    for number, (slot, slot_type) in enumerate(slots, 1):
        kind, shapes = KIND_OF_TYPE.get(slot_type, "name"), library.samples(slot_type)
        if kind == "path" and folders > 0:
            kind, folders = "folder", folders - 1
        elif shapes and ending_of(shapes[0]) in _ENDINGS.split() and not {_ADDRESS, _URL} & {*shapes}:
            kind = "file"
        shape, other, ending = *_KINDS[kind][1:], ""
        if kind in ("file", "new file"):
            is_made = kind == "new file" or (number > 1 and number == len(slots))
            said = [*hints.new_endings, *hints.endings] if is_made else hints.endings
            own = [ending_of(each) for each in shapes] or [hints.usual_ending or ".txt"]
            unsaid = sorted(own, key=lambda each: (each in hints.new_endings, each != hints.usual_ending))
            ending = next(each for each in (*said, *unsaid) if not shapes or each in own)
            kind = "new file" if is_made and ending in hints.new_endings else kind
            shape = shapes[own.index(ending)] if shapes else shape + ending
            ending *= bool(shapes or said)
        elif shapes or kind == "path":
            shape = shapes[0] if shapes else shape + ".txt"
        slot = "start" if slot == "first" and "last" in dict(slots) else slot
        name, text = _name(slot, kind, [each.blank.name for each in found]), shape.format(number)
        found.append(Sample(Blank(name, kind, ending, slot_type, text), other.format(number)))
    return found


def _name(slot: str, kind: str, taken: Container[str]) -> str:
    name = kind.replace(" ", "-") if slot in VAGUE_SLOT_NAMES else _BY_ROLE.get(slot, slot).replace("_", "-")
    name = "folder" if (name, kind) == ("path", "folder") else name
    return next(
        each for each in (name, f"other-{name}", *(f"{name}{n}" for n in range(3, 20))) if each not in taken
    )


def with_samples(env: Environment, missing: Sequence[Blank]) -> Environment:
    """As if the folders among them were there."""
    folders = tuple(env.absolute(blank.sample) + "/" for blank in missing if blank.kind == "folder")
    return env._replace(made=folders, has_samples=bool(missing))


def sentence(origin: Origin, values: Mapping[str, str]) -> str:
    """The request that an option stands for, with these values for its blanks."""
    return " ".join(p if isinstance(p, str) else _as_words(p, values[p.name]) for p in origin.request)


def _gets_ending(blank: Blank) -> bool:
    """As `<name>.mp4` does, for a file that the request wants in that format."""
    return blank.kind == "new file" and bool(blank.ending)


def _as_words(blank: Blank, value: str) -> str:
    """In quotes, unless it is a quantity or plainly one value. Nothing, if no quotes can hold it."""
    if _gets_ending(blank) and not ending_of(value):
        value += blank.ending
    is_plain = [word.text for word in split(value) if word.key] == [value] and not value.isalpha()
    if _KINDS[blank.kind].other or (is_plain and blank.kind != "text"):
        return value
    quoted = (f"{start}{value}{end}" for start, end in ("''", '""', "\u00ab\u00bb"))
    return next((text for text in quoted if [word.text for word in split(text)] == [value]), "")


def with_names(
    proposal: Proposal, found: Sequence[Sample], others: Mapping[str, Sequence[Proposal]]
) -> Proposal | None:
    """With `<name>` in place of each sample. None if one doesn't show in the command.

    `others` has, by a quantity's name, the proposal for its second sample.
    """

    counts = {it.blank.name: (it.blank.sample, it.other) for it in found if it.blank.kind == "number"}

    def named(text: str, variants: Mapping[str, str]) -> str:
        text = _with_differences(text, variants, counts)
        for sample in (each for each in found if not each.other):
            stem = sample.blank.sample.removesuffix(ending_of(sample.blank.sample)) or sample.blank.sample[1:]
            keeps_ending = sample.blank.kind == "extension" or _gets_ending(sample.blank)
            for form in (
                *(() if keeps_ending else (f"'{sample.blank.sample}'", sample.blank.sample)),
                stem,
                stem.upper(),
            ):
                # A sample from a pattern's example may be as short as "a", which other words hold.
                alone = rf"(?<![A-Za-z]){form}(?![A-Za-z])" if form.isalpha() else re.escape(form)
                text = re.sub(alone, f"<{sample.blank.name}>", text)
        return text

    if not found:
        return proposal
    command = named(proposal.command, {name: it.command for name in others for it in others[name][:1]})
    texts = {name: it.explanation for name in others for it in others[name][:1]}
    if "zq" in command.lower() or not all(f"<{each.blank.name}>" in command for each in found):
        return None
    warnings = tuple(text for text in proposal.warnings if named(text, {}) == text)
    return proposal._replace(
        command=command, explanation=named(proposal.explanation, texts), steps=(), warnings=warnings
    )


def _with_differences(text: str, variants: Mapping[str, str], counts: Mapping[str, tuple[str, str]]) -> str:
    """Puts each name at the number in which its variant differs. `counts` has the samples of numbers."""
    words = text.split(" ")
    named = list(words)
    for name, variant in variants.items():
        others = variant.split(" ")
        for at, (word, other) in enumerate(
            zip(words, others, strict=True) if len(others) == len(words) else ()
        ):
            if word != other:
                start, end = _shared_start(word, other), _shared_start(word[::-1], other[::-1])
                shown = [each[start : len(each) - end] for each in (word, other)]
                named[at] = named[at].replace(shown[0], f"<{name}>{_offset(shown, counts.get(name, ()))}", 1)
    return " ".join(named)


def _offset(shown: Sequence[str], given: Sequence[str]) -> str:
    """The "+1" of `tail -n +<count>+1`, where the command doesn't hold the number that is asked for."""
    offsets = {int(a) - int(b) for a, b in zip(shown, given, strict=False) if a.isdecimal()}
    return f"{offsets.pop():+}" if len(offsets) == 1 and 0 not in offsets else ""


def _shared_start(a: str, b: str) -> int:
    """Its length, short of a number that goes on differently."""
    return len(os.path.commonprefix((a, b)).rstrip("0123456789"))  # noqa: RUF071 - these are no paths
