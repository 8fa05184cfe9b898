"""How a file was saved: its encoding, line endings and links, as far as they matter to a text tool."""

import os
from typing import NamedTuple

from ai_cli.core.files import has_content
from ai_cli.shell.literals import quote_glob
from ai_cli.shell.quoting import quote_path
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.meaning.selection import Selection, Test
from ai_cli.translation.mapper.meaning.values import Declined, Glob, Path, Reading, as_a, listed
from ai_cli.translation.mapper.render.binary_files import CALLS_ON_SETS, MOST_OPENED, NOT_TEXT
from ai_cli.translation.mapper.render.fileset_rules import with_stray_clauses
from ai_cli.translation.mapper.slots.filesets.survey import may_match, survey

_SAMPLE = 1 << 16  # bytes
_LARGEST_SCANNED = 1 << 24  # a larger file with CRLF is taken to have LF too
_SIGNATURES = {
    b"%PDF-": "a PDF", b"\x1f\x8b": "compressed", b"\xff\xfe": "UTF-16", b"\xfe\xff": "UTF-16",
    b"PK\3\4": "binary", b"\x89PNG": "binary", b"\xff\xd8\xff": "binary", b"GIF8": "binary",
    b"\xd0\xcf\x11\xe0": "binary",
}  # fmt: skip


class TextFile(NamedTuple):
    """The facts of one file, or those that hold for any file of a set. All are false for a plain file."""

    path: str = ""  # of a set: its first file that is not plain text
    form: str = ""  # a value of `_SIGNATURES`; none: plain text
    crlf: bool = False  # its first line ends so
    mixed: bool = False  # some lines may end in CRLF and some not
    unended: bool = False  # its last line may lack a newline
    unsure: bool = False  # an earlier step writes it, so its end can't be seen now
    bom: bool = False
    shebang: bool = False
    link: bool = False
    hard_linked: bool = False
    has_text: bool = False

    @property
    def is_plain(self) -> bool:
        return not any(self[1:-1])

    @property
    def has_cr(self) -> bool:
        return self.crlf or self.mixed

    def refusal(self, act: str) -> Declined:
        advice = " Convert it to UTF-8 first." * (self.form == "UTF-16")
        return Declined(f"{self.path} is {self.form} and not plain text, so I can't {act}.{advice}", "binary")


_ANY = TextFile(mixed=True, unended=True, bom=True, shebang=True, has_text=True)


def of_command(command: str, stages: list[Reading], env: Environment) -> dict[str, TextFile]:
    """The files of these stages, each by the word that stands for it in their command. A set is `{}`."""
    appended = (part.partition(" ")[0] for part in command.split(" >> ")[1:])
    files = {word: of_path(word, env) for word in appended if quote_path(word) == word}
    for name, value in (pair for stage in stages for pair in stage.slots.items()):
        if isinstance(value, Selection) and any(call in command for call in CALLS_ON_SETS):
            files["{}"] = of_set(with_stray_clauses(value, stages[0].slots), env)
        for path in listed(value):
            if isinstance(path, Path) or (name == "file" and isinstance(path, str)):
                files[(quote_glob if isinstance(path, Glob) else quote_path)(path)] = of_path(path, env)
    forms = (each for stage in stages if isinstance(each := stage.slots.get("forms"), dict))
    written = {path: as_a(TextFile, file) for each in forms for path, file in each.items()}
    for word, file in files.items():
        if new := written.get(env.absolute(file.path)):
            files[word] = file._replace(crlf=new.crlf, mixed=new.mixed, bom=new.bom, has_text=new.has_text)
    return files


def of_path(path: str, env: Environment) -> TextFile:
    if isinstance(path, Glob):
        folder, name = os.path.split(path)
        files = Selection((Path(folder or "."),), tests=(Test("name", (name,)),), max_depth=1)
        return of_set(files, env, with_links=True)
    origin, is_changed = env.origin(path)
    facts = _read(origin, path)._replace(link=env.is_link(path))
    return facts._replace(unended=True, unsure=True) if is_changed else facts


def of_set(files: Selection, env: Environment, with_links: bool = False) -> TextFile:
    """Goes by the files' names and places. A set that can't be looked through may hold anything."""
    entries, is_whole = survey(files.roots, env, files.max_depth)
    named = [e.path for e in entries if e.is_file(follow_symlinks=with_links) and may_match(e.name, files)]
    each = [of_path(os.path.relpath(path, env.place.cwd), env) for path in named[:MOST_OPENED]]
    return joined(each + [_ANY] * (env.is_changed or not is_whole or len(named) > MOST_OPENED))


def links_left_out(files: Selection, env: Environment) -> list[str]:
    """The links with a name of the set that lead to a file outside it, which an edit doesn't reach."""
    named = [e for e in survey(files.roots, env, files.max_depth)[0] if may_match(e.name, files)]
    reached = {os.path.realpath(e.path) for e in named if not e.is_symlink()}
    links = (e.path for e in named if os.path.isfile(e.path) and os.path.realpath(e.path) not in reached)
    return sorted(os.path.relpath(path, env.place.cwd) for path in links)


def joined(files: list[TextFile]) -> TextFile:
    other = min((file for file in files if file.form), key=lambda it: it.form != "a PDF", default=TextFile())
    texts = [file for file in files if file.has_text and not file.form] or [TextFile()]
    facts = TextFile._make([*other[:2], *map(any, zip(*(file[2:] for file in texts), strict=True))])
    is_uneven = facts.has_cr and len({(file.crlf, file.mixed, file.unended) for file in texts}) > 1
    return facts._replace(crlf=all(file.crlf for file in texts), mixed=facts.mixed or is_uneven)


def _read(origin: str, name: str) -> TextFile:
    if not os.path.isfile(origin):
        return TextFile(name)
    form = "binary" * name.lower().endswith(NOT_TEXT)
    if not has_content(origin):
        return TextFile(name, form)
    try:
        with open(origin, "rb") as file:
            status, start = os.stat(origin), file.read(_SAMPLE)
            if b"\0" in start and not name.endswith((".log", ".out")):  # a log that was cut off has some
                form = "binary"
            form = next((kind for mark, kind in _SIGNATURES.items() if start.startswith(mark)), form)
            if form not in ("", "UTF-16"):
                return TextFile(name, form, has_text=True)
            start += file.read(_LARGEST_SCANNED) if b"\r" in start else b""
            file.seek(max(status.st_size - 2, 0))
            end = file.read(2)
    except OSError:
        return TextFile(name, form)
    if form:
        start, end = start.replace(b"\0", b""), end.replace(b"\0", b"")
    returns = start.count(b"\r\n")
    return TextFile(
        name,
        form,
        crlf=bool(returns) and start.partition(b"\n")[0].endswith(b"\r"),
        mixed=bool(returns) and (returns != start.count(b"\n") or status.st_size > _LARGEST_SCANNED),
        unended=not end.endswith(b"\n"),
        bom=start.startswith(b"\xef\xbb\xbf"),
        shebang=start.startswith(b"#!"),
        hard_linked=status.st_nlink > 1,
        has_text=True,
    )
