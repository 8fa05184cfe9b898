"""Checks the pattern files and compiles them into the catalog's entries (see `library.py`)."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from types import UnionType
from typing import Literal, NamedTuple, TypedDict, cast, get_args, get_origin, is_typeddict

from ai_cli.core.catalog import Documents
from ai_cli.core.errors import UsageError
from ai_cli.core.records import Category
from ai_cli.patterns import FOLDER
from ai_cli.translation.mapper.compiling import search_index
from ai_cli.translation.mapper.compiling.indexing import Indexer, alternatives
from ai_cli.translation.mapper.compiling.templates import Parser, TemplateError, choice, phrases_of, walk
from ai_cli.translation.mapper.grammar.library import FORMAT, MEANING
from ai_cli.translation.mapper.grammar.nodes import CLASS, CONSTANT, SLOT, Template
from ai_cli.translation.mapper.meaning.patterns import EDITED, FILES_CHANGED, Action, Does, Pattern, Way
from ai_cli.translation.mapper.meaning.traits import ROLES, TRAITS
from ai_cli.translation.mapper.render import commands
from ai_cli.translation.mapper.render.ways import is_condition
from ai_cli.translation.mapper.slot_types import SLOT_TYPES

_FEW = 40
_SHARED = "words"
_DIALECTS = ("posix", "gnu", "bsd", "pwsh", "exact")

# The format of a pattern file. `_check` holds each file to these types.
_Texts = str | list[str]
_DoesTable = TypedDict("_DoesTable", {"action": Action, "from": _Texts, "into": str, "to": str}, total=False)


class _WayTable(TypedDict, total=False):
    posix: str
    gnu: str
    bsd: str
    pwsh: str
    exact: str
    explain: str
    warn: str
    gives: str
    needs: _Texts
    has: _Texts
    when: _Texts
    contains: dict[str, str]
    examples: dict[str, str]
    given: list[str] | dict[str, str]


class _PatternTable(_WayTable, total=False):
    """It may also have each key that has a default in `Pattern`, and that is kept as it is written."""

    id: str
    say: _Texts
    noun: _Texts
    about: _Texts
    tags: str
    asks: dict[str, str]
    declines: _Texts
    defaults: dict[str, str]
    way: list[_WayTable]
    priority: int
    role: str
    traits: _Texts
    does: _DoesTable
    sets: _Texts
    clears: _Texts
    not_after: dict[str, str]


_AS_WRITTEN = {key: Pattern.__annotations__[key] for key in Pattern._field_defaults} | {"category": Category}
_Rewordings = TypedDict("_Rewordings", {"stand-ins": dict[str, str]}, total=False)


class _RefusalTable(TypedDict):
    say: str
    reason: str


class _TaskTable(TypedDict, total=False):
    request: str
    about: _Texts
    tags: str


class _Document(_Rewordings, total=False):
    format: int
    category: Category
    scope: str
    priority: int
    words: dict[str, _Texts]
    terms: dict[str, dict[str, str]]
    types: dict[str, str]
    synonyms: dict[str, str]
    rephrasings: dict[str, str]
    refusals: dict[str, _RefusalTable]
    same: dict[str, str]
    task: list[_TaskTable]
    pattern: list[object]  # each is checked by itself, so that a fault is reported with its id


class _File(NamedTuple):
    path: str
    scope: str
    is_shipped: bool
    document: _Document
    names: dict[tuple[str, str], str]  # the full name of what it defines, by section and short name


def compile_documents(documents: Documents) -> Mapping[str, object]:
    files = [_read(path, document) for path, document in documents.items()]
    return _Compiler(sorted(files, key=lambda file: (file.is_shipped, file.scope + ".", file.path))).entries()


def _read(path: str, table: Mapping[str, object]) -> _File:
    with _blaming(path):
        if table.get("format") != FORMAT:
            raise TemplateError(f"this version of ai-cli reads files that start with format = {FORMAT}")
        _check(table, _Document, "the file")
    document = cast(_Document, table)
    is_shipped = path.startswith(os.path.join(FOLDER, "requests", ""))
    stem = os.path.basename(path).removesuffix(".toml")
    scope = document.get("scope", stem) if is_shipped else f"user/{stem}"
    names = {}
    for section in ("words", "terms", "types"):
        for name in cast(Mapping[str, object], document.get(section, {})):
            home, _, short = name.rpartition(".") if is_shipped else ("", "", name)
            names[section, name] = f"{section}:{home or scope}.{short}"
            names.setdefault((section, short), names[section, name])
    return _File(path, scope, is_shipped, document, names)


@contextmanager
def _blaming(where: str) -> Iterator[None]:
    try:
        yield
    except (TemplateError, commands.CommandError, re.error) as error:
        raise UsageError(f"{where}: {error}") from None


def _check(value: object, kind: object, key: str) -> None:
    """Raises `TemplateError` unless the value of this key is of that type."""
    options = get_args(kind) if isinstance(kind, UnionType) else (kind,)
    kind = next((each for each in options if get_origin(each) is type(value)), options[0])
    if get_origin(kind) is Literal:
        if value not in get_args(kind):
            raise TemplateError(f"{key} should be one of {', '.join(get_args(kind))}")
    elif not isinstance(value, dict if is_typeddict(kind) else get_origin(kind) or cast(type, kind)):
        raise TemplateError(f"{key} has the wrong type")
    elif is_typeddict(kind) and isinstance(value, dict):
        types = kind.__annotations__ | (_AS_WRITTEN if kind is _PatternTable else {})
        for name, inner in value.items():
            if name not in types:
                raise TemplateError(f"unknown key {name}")
            _check(inner, types[name], name)
    elif get_args(kind) and isinstance(value, (list, dict)):
        for inner in value.values() if isinstance(value, dict) else value:
            _check(inner, get_args(kind)[-1], key)


def _texts(value: _Texts) -> tuple[str, ...]:
    return (value,) if isinstance(value, str) else tuple(value)


def _keywords_of(text: str) -> list[str]:
    keywords = [keyword.strip() for keyword in text.split("|")]
    if any(" " in keyword for keyword in keywords):
        raise TemplateError(f'"{text}" should be single words, with | between them')
    return keywords


def _rank(file: _File, pattern: _PatternTable) -> tuple[bool, int]:
    return file.is_shipped, -pattern.get("priority", file.document.get("priority", 0))


def _does(pattern: _PatternTable, slots: set[str], is_shipped: bool) -> Does:
    if (table := pattern.get("does")) is None:
        # Only shipped patterns are tested against their effects, so a user's is not taken on trust.
        only_shows = is_shipped and any(pattern.get(key) for key in ("noun", "lines", "finds"))
        return Does("query" if only_shows else "opaque")
    if "action" not in table:
        raise TemplateError("does needs an action")
    does = Does(table["action"], _texts(table.get("from", [])), table.get("into", ""), table.get("to", ""))
    if unknown := {*does.sources, does.into, does.to} - {"", *slots}:
        raise TemplateError(f"does names {unknown.pop()}, which is no slot")
    return does


def _way(way: _WayTable, pattern: _PatternTable, slots: set[str]) -> Way:
    written = {key: str(command) for key, command in way.items() if key in _DIALECTS}
    if not written:
        raise TemplateError(f"it has no command: give one of {', '.join(_DIALECTS)}")
    for dialect, command in written.items():
        if dialect not in ("pwsh", "exact"):
            commands.check(command, slots)
    for condition in _texts(way.get("when", [])):
        if not is_condition(condition):
            raise TemplateError(f'unknown condition "{condition}"')
    for expression in way.get("contains", {}).values():
        re.compile(expression)
    given = way.get("given", pattern.get("given", []))
    return Way(
        commands=written,
        needs=_texts(way.get("needs", [])),
        has=_texts(way.get("has", [])),
        when=_texts(way.get("when", [])),
        contains=way.get("contains", {}),
        explain=way.get("explain", pattern.get("explain", "")),
        warn=way.get("warn", pattern.get("warn", "")),
        gives=way.get("gives", pattern.get("gives", "")),
        examples=way.get("examples", {}),
        given=given if isinstance(given, dict) else dict.fromkeys(given, ""),
    )


def _ways(pattern: _PatternTable, slots: set[str]) -> tuple[Way, ...]:
    ways = [*pattern.get("way", ())]
    if not (ways or "otherwise" in pattern) or any(dialect in pattern for dialect in _DIALECTS):
        ways.append(pattern)
    elif "examples" in pattern:
        raise TemplateError("examples belong to the way that gives their command")
    return tuple(_way(way, pattern, slots) for way in ways)


class _Compiler:
    def __init__(self, files: list[_File]) -> None:
        self._files = files
        self._slots_of_class: dict[str, set[str]] = {}
        self._origins: dict[str, str] = {}  # the path of each class, table of terms and type
        self._rules: dict[str, Template] = {}
        self._types: dict[str, re.Pattern[str]] = {}
        self._phrases: dict[str, list[tuple[tuple[str, ...], list[str]]]] = {}
        self._forms: list[tuple[str, str, Template]] = []  # of two equally good readings the earlier wins
        self._patterns: dict[str, Pattern] = {}
        self._refusals: dict[str, str] = {}  # the reason, by its code
        self._roles: dict[str, str] = {}
        self._keywords: Counter[str] = Counter()
        self._operations: list[search_index.Described] = []
        self._same: list[tuple[str, list[tuple[str, ...]]]] = []

    def entries(self) -> dict[str, object]:
        for file in self._files:
            for name in file.names.values():
                if self._origins.setdefault(name, file.path) != file.path:
                    raise UsageError(f"{file.path}: {self._origins[name]} defines {name} too")
        for file in sorted(self._files, key=lambda f: (f.is_shipped, -f.document.get("priority", 0))):
            with _blaming(file.path):
                self._add_rules(file)
                self._add_rewordings(file)
        for file, pattern in self._ranked_patterns():
            with _blaming(f"{file.path}: pattern {pattern['id']}"):
                self._add_pattern(file, pattern)
        for file in self._files:
            with _blaming(file.path):
                self._add_search_tables(file)
        self._check_states()
        entries: dict[str, object] = dict(Indexer(self._rules, self._origins).entries(self._forms))
        # Compiling an expression costs more than a whole match, so each comes with the keywords that fit.
        keywords = [key.removeprefix("keyword:") for key in entries if key.startswith("keyword:")]
        plain = [form for key in keywords if key.isalpha() for form in (key, key.title())]
        for name, expression in self._types.items():
            fitting = list(islice(filter(expression.fullmatch, plain), _FEW + 1))
            entries[name] = (expression.pattern, frozenset(fitting) if len(fitting) <= _FEW else None)
        for name, phrases in self._phrases.items():
            entries[name] = sorted(phrases, key=lambda pair: -len(pair[0]))
        for name, each in self._patterns.items():
            plain_data = {"ways": [way._asdict() for way in each.ways], "does": tuple(each.does)}
            entries[f"pattern:{name}"] = each._asdict() | plain_data
        same = search_index.sameness(self._same)
        entries.update(search_index.entries(self._operations, same, self._keywords, self._types))
        return entries | {
            "roles": self._roles,
            "refusals": self._refusals,
            "asides": [name for name in self._rules if re.fullmatch(r"terms:.*\.aside", name)],
            "word_counts": dict(self._keywords),
            **{f"word:{keyword}": None for keyword in self._keywords},
            "listings": frozenset(name for name, each in self._patterns.items() if each.lines),
            "examples": [
                text for each in self._patterns.values() for way in each.ways for text in way.examples
            ],
        }

    def _ranked_patterns(self) -> list[tuple[_File, _PatternTable]]:
        """The user's first, then by priority. Then the user's go as written, and shipped ones by id."""
        ranked = []
        for file in self._files:
            for number, table in enumerate(file.document.get("pattern", ()), 1):
                name = table.get("id", number) if isinstance(table, dict) else number
                pattern = cast(_PatternTable, table)
                with _blaming(f"{file.path}: pattern {name}"):
                    _check(table, _PatternTable, "it")
                    if "id" not in pattern or not (pattern.get("say") or pattern.get("noun")):
                        raise TemplateError("it needs an id, and say or noun")
                ranked.append(((_rank(file, pattern), name if file.is_shipped else ""), file, pattern))
        return [(file, pattern) for _, file, pattern in sorted(ranked, key=lambda each: each[0])]

    def _find(self, file: _File, name: str, *sections: str) -> str | None:
        """A short name is looked for in the file, then in its scope, then among the shared words."""
        names = [file.names.get((section, name), "") for section in sections]
        prefixes = ("",) if "." in name else (f"{file.scope}.", f"{_SHARED}.")
        names += [f"{section}:{prefix}{name}" for prefix in prefixes for section in sections]
        return next(filter(self._origins.__contains__, names), None)

    def _parse(self, file: _File, text: str) -> Template:
        template = self._parser(file).parse(text)
        self._keywords.update(node for node in walk(template) if isinstance(node, str))
        return template

    def _parser(self, file: _File) -> Parser:
        def find_class(name: str) -> str:
            if found := self._find(file, name, "words"):
                return found
            raise TemplateError(f"unknown word class <{name}>")

        def find_type(name: str) -> str:
            if (found := self._find(file, name, "terms", "types")) or name in SLOT_TYPES:
                return found or name
            raise TemplateError(f"unknown slot type {name}")

        return Parser(find_class, find_type)

    def _add_rules(self, file: _File) -> None:
        for name, texts in file.document.get("words", {}).items():
            self._rules[file.names["words", name]] = self._parse(file, f"({')|('.join(_texts(texts))})")
        for name, table in file.document.get("terms", {}).items():
            branches = ((*self._parse(file, text), (CONSTANT, MEANING, table[text])) for text in table)
            self._rules[file.names["terms", name]] = (choice(tuple(branches)),)
        for name, expression in file.document.get("types", {}).items():
            self._types[file.names["types", name]] = re.compile(expression)

    def _add_rewordings(self, file: _File) -> None:
        synonyms, stand_ins = file.document.get("synonyms", {}), file.document.get("stand-ins", {})
        for table, meanings in (("synonyms", synonyms), ("stand-ins", stand_ins)):
            for text, meaning in meanings.items():
                words = meaning.split() if table == "synonyms" else _keywords_of(meaning)
                for phrase in filter(None, phrases_of(self._parse(file, text))):
                    self._phrases.setdefault(f"{table}:{phrase[0]}", []).append((phrase, words))
        for text, sentence in file.document.get("rephrasings", {}).items():
            template = self._parse(file, text)
            slots = {node[1] for node in walk(template) if node[0] in (SLOT, CONSTANT)}
            if slots != commands.slot_names(sentence):
                raise TemplateError(f'"{sentence}" must have just the slots of "{text}", or words are lost')
            self._forms += [(sentence, "rephrasing", side) for side in alternatives(template)]
        for code, refusal in file.document.get("refusals", {}).items():
            if not (refusal.get("say") and refusal.get("reason")):
                raise TemplateError(f"the refusal {code} needs say and reason")
            self._refusals.setdefault(code, refusal["reason"])
            self._forms.append((code, "refusal", self._parse(file, refusal["say"])))

    def _add_search_tables(self, file: _File) -> None:
        parse = self._parser(file).parse
        self._same += [
            (word, phrases_of(parse(text))) for word, text in file.document.get("same", {}).items()
        ]
        for task in file.document.get("task", ()):
            if not (task.get("request") and task.get("about")):
                raise TemplateError("a task needs request and about")
            self._add_operation(file, task, "", [("task", parse(task["request"]))])

    def _add_operation(
        self, file: _File, table: _PatternTable | _TaskTable, name: str, forms: list[tuple[str, Template]]
    ) -> None:
        first = len(self._forms)
        self._forms += [(name, kind, side) for kind, form in forms for side in alternatives(form)]
        keywords = tuple(node for _, form in forms for node in walk(form) if isinstance(node, str))
        ways = self._patterns[name].ways if name else ()
        if ways or not name:
            numbers, about = tuple(range(first, len(self._forms))), _texts(table.get("about", []))
            self._operations.append(
                search_index.Described(
                    name, numbers, keywords, about, table.get("tags", ""), ways, not file.is_shipped
                )
            )

    def _add_pattern(self, file: _File, table: _PatternTable) -> None:
        name = table["id"] if file.is_shipped else f"user/{table['id']}"
        if name in self._patterns:
            raise TemplateError("another pattern has this id")
        wordings = {"say": _texts(table.get("say", [])), "noun": _texts(table.get("noun", []))}
        forms = [(kind, self._parse(file, text)) for kind in wordings for text in wordings[kind]]
        slots = {*table.get("defaults", {}), *(slot for *_, form in forms for slot in self._slots(form, ()))}
        if (role := table.get("role")) and (role not in ROLES or self._roles.setdefault(role, name) != name):
            raise TemplateError(f"the role {role} is unknown, or another pattern has it")
        pattern = self._patterns[name] = Pattern(
            id=name,
            rank=_rank(file, table),
            file=file.path,
            slots=tuple(sorted(slots)),
            defaults=table.get("defaults", {}),
            declines=_texts(table.get("declines", [])),
            ways=_ways(table, slots),
            does=_does(table, slots, file.is_shipped),
            traits=frozenset(_texts(table.get("traits", []))),
            sets=_texts(table.get("sets", [])),
            clears=_texts(table.get("clears", [])),
            not_after=table.get("not_after", {}),
            category=file.document.get("category"),
        )._replace(**{key: value for key, value in table.items() if key in _AS_WRITTEN})  # type: ignore[arg-type]
        self._add_operation(file, table, name, forms)
        for text, ask in table.get("asks", {}).items():
            self._forms += [(ask, "ask", side) for side in alternatives(self._parse(file, text))]
        if unknown := pattern.traits.difference(TRAITS):
            raise TemplateError(f"unknown trait {min(unknown)}")
        if (pattern.inside or pattern.beside) and pattern.it not in slots:
            raise TemplateError("with inside or beside, it must name the slot of the new path")

    def _check_states(self) -> None:
        declared = (state for pattern in self._patterns.values() for state in pattern.sets)
        known = {FILES_CHANGED, EDITED, *(state.partition(" ")[0] for state in declared)}
        for pattern in self._patterns.values():
            used = {state.partition(" ")[0] for state in (*pattern.not_after, *pattern.clears)}
            if unknown := used - known:
                name = pattern.id.removeprefix("user/")
                raise UsageError(f"{pattern.file}: pattern {name}: no pattern sets the state {min(unknown)}")

    def _slots(self, template: Template, inside: tuple[str, ...]) -> Iterator[str]:
        for node in walk(template):
            if node[0] in (SLOT, CONSTANT):
                yield node[1]
            elif node[0] == CLASS and node[1] not in inside:
                if node[1] not in self._slots_of_class:
                    self._slots_of_class[node[1]] = {*self._slots(self._rules[node[1]], (*inside, node[1]))}
                yield from self._slots_of_class[node[1]]
