"""Checks the pattern files and compiles them into the catalog's entries (see `library.py`)."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any, get_args

from ai_cli.core.catalog import Documents
from ai_cli.core.errors import UsageError
from ai_cli.core.records import Category
from ai_cli.patterns import FOLDER
from ai_cli.translation.mapper.compiling.indexing import Indexer, alternatives
from ai_cli.translation.mapper.compiling.templates import Parser, TemplateError, choice, phrases_of, walk
from ai_cli.translation.mapper.grammar.library import FORMAT, MEANING
from ai_cli.translation.mapper.grammar.nodes import CLASS, CONSTANT, SLOT, Template
from ai_cli.translation.mapper.meaning.patterns import Action
from ai_cli.translation.mapper.meaning.traits import ROLES, TRAITS
from ai_cli.translation.mapper.render import commands
from ai_cli.translation.mapper.render.ways import STATES
from ai_cli.translation.mapper.search.neighbours import index_of
from ai_cli.translation.mapper.slots.registry import SLOT_TYPES

Table = dict[str, Any]

_FEW = 40
_SHARED = "words"
_DIALECTS = ("posix", "gnu", "bsd", "pwsh", "exact")
_TEXTS = (str, list)
_FILE_KEYS = {
    **dict.fromkeys(("words", "terms", "types", "synonyms", "stand-ins", "rephrasings"), dict),
    "format": int,
    "category": str,
    "scope": str,
    "priority": int,
    "pattern": list,
}
_WAY_KEYS = {
    **dict.fromkeys((*_DIALECTS, "explain", "warn", "gives"), str),
    **dict.fromkeys(("needs", "has", "when"), _TEXTS),
    "contains": dict,
    "examples": dict,
    "given": (list, dict),
}
_PATTERN_KEYS = {
    **_WAY_KEYS,
    **dict.fromkeys(("id", "category", "otherwise", "it", "enters", "makes", "inside", "beside"), str),
    **dict.fromkeys(("say", "noun", "declines"), _TEXTS),
    **dict.fromkeys(("traits", "sets", "clears"), _TEXTS),
    "role": str,
    "does": dict,
    "not_after": dict,
    "priority": int,
    "way": list,
    "asks": dict,
    "defaults": dict,
    "lines": bool,
    "finds": bool,
    "describes": bool,
    "comes_last": bool,
    "summarises": bool,
    "names": bool,
    "pools": bool,
    "counts": bool,
}
_KEPT_AS_WRITTEN = (
    "category", "otherwise", "it", "enters", "makes", "inside", "beside", "lines", "finds", "summarises",
    "comes_last", "describes", "names", "pools", "counts",
)  # fmt: skip


def compile_documents(documents: Documents) -> Table:
    compiler = _Compiler({_scope(path, document): document for path, document in documents.items()})
    # Of two equally good readings the earlier wins, so the order mustn't depend on where a file lies.
    for path in sorted(documents, key=lambda path: (_is_shipped(path), _scope(path, documents[path]) + ".")):
        compiler.add(path, documents[path])
    return compiler.finish()


def _is_shipped(path: str) -> bool:
    return path.startswith(os.path.join(FOLDER, "requests", ""))


def _scope(path: str, document: Table) -> str:
    stem = os.path.basename(path).removesuffix(".toml")
    return document.get("scope", stem) if _is_shipped(path) else f"user/{stem}"


@contextmanager
def _blaming(where: str) -> Iterator[None]:
    try:
        yield
    except (TemplateError, commands.CommandError, re.error) as error:
        raise UsageError(f"{where}: {error}") from None


def _check_keys(table: object, allowed: Table) -> None:
    if not isinstance(table, dict):
        raise TemplateError("a table was expected")
    for key, value in table.items():
        if key not in allowed:
            raise TemplateError(f"unknown key {key}")
        if not isinstance(value, allowed[key]):
            raise TemplateError(f"{key} has the wrong type")


def _texts(value: object) -> list[str]:
    texts: list[Any] = value if isinstance(value, list) else [value]
    if not all(isinstance(text, str) for text in texts):
        raise TemplateError(f"{value!r} should be text or a list of texts")
    return texts


def _text_table(table: object) -> dict[str, str]:
    if not isinstance(table, dict) or not all(isinstance(value, str) for value in table.values()):
        raise TemplateError(f"{table!r} should be a table of texts")
    return table


def _keywords_of(text: str) -> list[str]:
    keywords = [keyword.strip() for keyword in text.split("|")]
    if any(" " in keyword for keyword in keywords):
        raise TemplateError(f'"{text}" should be single words, with | between them')
    return keywords


def _does(table: Table, slots: set[str]) -> tuple[str, tuple[str, ...], str, str]:
    _check_keys(table, {"action": str, "from": _TEXTS, "into": str, "to": str})
    if table.get("action") not in get_args(Action):
        raise TemplateError(f"the action should be one of {', '.join(get_args(Action))}")
    sources, into, to = tuple(_texts(table.get("from", []))), table.get("into", ""), table.get("to", "")
    if unknown := {*sources, into, to} - {"", *slots}:
        raise TemplateError(f"does names {unknown.pop()}, which is no slot")
    return table["action"], sources, into, to


def _traits(written: object) -> frozenset[str]:
    traits = frozenset(_texts(written))
    if unknown := traits.difference(TRAITS):
        raise TemplateError(f"unknown trait {min(unknown)}")
    return traits


class _Compiler:
    def __init__(self, documents: Documents) -> None:
        self._documents = documents
        self._entries: Table = {"roles": {}}
        self._priorities: dict[str, tuple[bool, int]] = {}  # by a form's owner; the lowest wins a tie
        self._forms: list[tuple[str, str, Template]] = []
        self._origins: dict[str, str] = {}
        self._keywords: Counter[str] = Counter()
        self._types: dict[str, re.Pattern[str]] = {}
        self._rules: dict[str, Template] = {}
        self._phrases: dict[str, list[tuple[tuple[str, ...], list[str]]]] = {}

    def add(self, path: str, document: Table) -> None:
        scope = _scope(path, document)
        parser = Parser(lambda name: self._find_class(scope, name), lambda name: self._find_type(scope, name))
        with _blaming(path):
            if document.get("format") != FORMAT:
                raise TemplateError(f"this version of ai-cli reads files that start with format = {FORMAT}")
            _check_keys(document, _FILE_KEYS)
            self._add_rules(path, document, parser)
            self._add_rewordings(path, document, parser)
        inherited = {"category": document.get("category"), "priority": document.get("priority", 0)}
        for number, pattern in enumerate(document.get("pattern", ()), 1):
            name = pattern.get("id", number) if isinstance(pattern, dict) else number
            with _blaming(f"{path}: pattern {name}"):
                _check_keys(pattern, _PATTERN_KEYS)
                self._add_pattern(path, inherited | pattern, parser)

    def finish(self) -> Table:
        self._forms.sort(key=lambda form: self._priorities[form[0]])
        self._entries.update(Indexer(self._rules, self._origins).entries(self._forms))
        # Compiling an expression costs more than a whole match, so each comes with the keywords that fit.
        keywords = [key.removeprefix("keyword:") for key in self._entries if key.startswith("keyword:")]
        plain = [form for key in keywords if key.isalpha() for form in (key, key.title())]
        for name, expression in self._types.items():
            fitting = list(islice(filter(expression.fullmatch, plain), _FEW + 1))
            self._entries[name] = (expression.pattern, frozenset(fitting) if len(fitting) <= _FEW else None)
        patterns = [entry for key, entry in self._entries.items() if key.startswith("pattern:")]
        for name, phrases in self._phrases.items():
            self._entries[name] = sorted(phrases, key=lambda pair: -len(pair[0]))
        self._entries["asides"] = [name for name in self._rules if re.fullmatch(r"terms:.*\.aside", name)]
        self._entries["vocabulary"] = dict(self._keywords)
        self._entries["listings"] = frozenset(pattern["id"] for pattern in patterns if pattern.get("lines"))
        self._entries["examples"] = [
            (request, pattern["id"], not (way["has"] or way["contains"] or way["given"]))
            for pattern in patterns for way in pattern["ways"] for request in way["examples"]
        ]  # fmt: skip
        self._entries["examples by word"] = index_of(request for request, *_ in self._entries["examples"])
        return self._entries

    def _find(self, scope: str, name: str, *sections: str) -> str | None:
        home, dot, short = name.rpartition(".")
        for owner in (home,) if dot else (scope, _SHARED):
            for section in sections:
                table = self._documents.get(owner, {}).get(section)
                if isinstance(table, dict) and short in table:
                    return f"{section}:{owner}.{short}"
        return None

    def _find_class(self, scope: str, name: str) -> str:
        if found := self._find(scope, name, "words"):
            return found
        raise TemplateError(f"unknown word class <{name}>")

    def _find_type(self, scope: str, name: str) -> str:
        if found := self._find(scope, name, "terms", "types") or (name if name in SLOT_TYPES else None):
            return found
        raise TemplateError(f"unknown slot type {name}")

    def _parse(self, parser: Parser, text: str) -> Template:
        template = parser.parse(text)
        self._keywords.update(node for node in walk(template) if isinstance(node, str))
        return template

    def _add_rules(self, path: str, document: Table, parser: Parser) -> None:
        scope = _scope(path, document)
        rules = {}
        for name, texts in document.get("words", {}).items():
            rules[f"words:{scope}.{name}"] = self._parse(parser, "|".join(f"({t})" for t in _texts(texts)))
        for name, table in document.get("terms", {}).items():
            branches = [
                (*self._parse(parser, text), (CONSTANT, MEANING, meaning))
                for text, meaning in _text_table(table).items()
            ]
            rules[f"terms:{scope}.{name}"] = (choice(tuple(branches)),)
        for name, expression in _text_table(document.get("types", {})).items():
            self._types[f"types:{scope}.{name}"] = re.compile(expression)
        self._rules.update(rules)
        self._origins.update(dict.fromkeys(rules, path))

    def _add_rewordings(self, path: str, document: Table, parser: Parser) -> None:
        for table in ("synonyms", "stand-ins"):
            for text, meaning in _text_table(document.get(table, {})).items():
                words = meaning.split() if table == "synonyms" else _keywords_of(meaning)
                for phrase in filter(None, phrases_of(self._parse(parser, text))):
                    self._phrases.setdefault(f"{table}:{phrase[0]}", []).append((phrase, words))
        for text, sentence in _text_table(document.get("rephrasings", {})).items():
            template = self._parse(parser, text)
            slots = {node[1] for node in walk(template) if node[0] in (SLOT, CONSTANT)}
            if slots != commands.slot_names(sentence):
                raise TemplateError(f'"{sentence}" must have just the slots of "{text}", or words are lost')
            self._priorities[sentence] = (_is_shipped(path), -document.get("priority", 0))
            self._forms += [(sentence, "rephrasing", side) for side in alternatives(template)]

    def _add_pattern(self, path: str, pattern: Table, parser: Parser) -> None:
        if "id" not in pattern or not (pattern.get("say") or pattern.get("noun")):
            raise TemplateError("it needs an id, and say or noun")
        name = pattern["id"] if _is_shipped(path) else f"user/{pattern['id']}"
        if f"pattern:{name}" in self._entries:
            raise TemplateError("another pattern has this id")
        if pattern["category"] not in (None, *get_args(Category)):
            raise TemplateError(f"category should be one of {', '.join(get_args(Category))}")
        forms = [
            (name, kind, self._parse(parser, text))
            for kind in ("say", "noun")
            for text in _texts(pattern.get(kind, []))
        ]
        defaults = _text_table(pattern.get("defaults", {}))
        slots = {*defaults, *(slot for _, _, form in forms for slot in self._slot_names(form, ()))}
        for text, question in _text_table(pattern.get("asks", {})).items():
            forms.append((question, "ask", self._parse(parser, text)))
        self._forms += [(owner, kind, side) for owner, kind, form in forms for side in alternatives(form)]
        self._priorities |= {owner: (_is_shipped(path), -pattern["priority"]) for owner, _, _ in forms}
        self._add_role(name, pattern.get("role"))
        if (pattern.get("inside") or pattern.get("beside")) and pattern.get("it") not in slots:
            raise TemplateError("with inside or beside, it must name the slot of the new path")
        ways = [*pattern.get("way", ())]
        for way in ways:
            _check_keys(way, _WAY_KEYS)
        if not (ways or "otherwise" in pattern) or any(dialect in pattern for dialect in _DIALECTS):
            ways.append(pattern)
        elif "examples" in pattern:
            raise TemplateError("examples belong to the way that gives their command")
        self._entries[f"pattern:{name}"] = {
            **{key: pattern[key] for key in _KEPT_AS_WRITTEN if key in pattern},
            **{key: tuple(_texts(pattern.get(key, []))) for key in ("declines", "sets", "clears")},
            "does": _does(pattern.get("does", {"action": "opaque"}), slots),
            "traits": _traits(pattern.get("traits", [])),
            "not_after": _text_table(pattern.get("not_after", {})),
            "id": name,
            "file": path,
            "slots": tuple(sorted(slots)),
            "defaults": defaults,
            "ways": [self._way(way, pattern, slots) for way in ways],
        }

    def _add_role(self, name: str, role: str | None) -> None:
        if role and (role not in ROLES or self._entries["roles"].setdefault(role, name) != name):
            raise TemplateError(f"the role {role} is unknown, or another pattern has it")

    def _way(self, way: Table, pattern: Table, slots: set[str]) -> Table:
        written = {dialect: way[dialect] for dialect in _DIALECTS if dialect in way}
        if not written:
            raise TemplateError(f"it has no command: give one of {', '.join(_DIALECTS)}")
        for dialect, command in written.items():
            if dialect not in ("pwsh", "exact"):
                commands.check(command, slots)
        for condition in _texts(way.get("when", [])):
            if not re.fullmatch(
                rf"(no )?\w+|\w+ ends .+|\w+ (sets|endswith|exceeds) \w+|\w+ is ({'|'.join(STATES)})",
                condition,
            ):
                raise TemplateError(f'unknown condition "{condition}"')
        contains = _text_table(way.get("contains", {}))
        for expression in contains.values():
            re.compile(expression)
        given = way.get("given", pattern.get("given", []))
        return {
            **{key: tuple(_texts(way.get(key, []))) for key in ("needs", "has", "when")},
            **{key: way.get(key, pattern.get(key, "")) for key in ("explain", "warn", "gives")},
            "commands": written,
            "contains": contains,
            "examples": _text_table(way.get("examples", {})),
            "given": _text_table(given) if isinstance(given, dict) else dict.fromkeys(_texts(given), ""),
        }

    def _slot_names(self, template: Template, inside: tuple[str, ...]) -> Iterator[str]:
        for node in walk(template):
            if node[0] in (SLOT, CONSTANT):
                yield node[1]
            elif node[0] == CLASS and node[1] not in inside:
                yield from self._class_slots(node[1], inside)

    def _class_slots(self, rule: str, inside: tuple[str, ...]) -> Iterator[str]:
        """Read from the class's text, since its file may not have been compiled yet."""
        scope, _, name = rule.removeprefix("words:").rpartition(".")
        text = " ".join(_texts(self._documents[scope]["words"][name]))
        yield from re.findall(r"\{(\w+)[:=]", text)
        for inner in re.findall(r"<([\w.-]+)>", text):
            if (found := self._find(scope, inner, "words")) and found not in (rule, *inside):
                yield from self._class_slots(found, (rule, *inside))
