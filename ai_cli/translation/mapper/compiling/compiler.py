"""Compiles the pattern files into the catalog's entries (see `library.py`)."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any, cast

from ai_cli.core.catalog import Documents
from ai_cli.core.errors import UsageError
from ai_cli.translation.mapper.compiling import search_index
from ai_cli.translation.mapper.compiling.indexing import Indexer, alternatives
from ai_cli.translation.mapper.compiling.pattern_files import (
    AS_WRITTEN,
    PatternFile,
    PatternTable,
    TaskTable,
    as_texts,
    check_type,
    does_of,
    errors_in,
    keywords_of,
    rank_of,
    read_file,
    ways_of,
)
from ai_cli.translation.mapper.compiling.templates import Parser, TemplateError, choice, phrases_of, walk
from ai_cli.translation.mapper.grammar.library import MEANING
from ai_cli.translation.mapper.grammar.nodes import CLASS, CONSTANT, SLOT, Template
from ai_cli.translation.mapper.meaning.patterns import EDITED, FILES_CHANGED, Pattern
from ai_cli.translation.mapper.meaning.traits import ROLES, TRAITS
from ai_cli.translation.mapper.render import commands
from ai_cli.translation.mapper.slot_types import SLOT_TYPES

_FEW = 40
_SHARED = "words"


def compile_documents(documents: Documents) -> Mapping[str, object]:
    files = [read_file(path, document) for path, document in documents.items()]
    return _Compiler(sorted(files, key=lambda file: (file.is_shipped, file.scope + ".", file.path))).entries()


class _Compiler:
    def __init__(self, files: list[PatternFile]) -> None:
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
            with errors_in(file.path):
                self._add_rules(file)
                self._add_rewordings(file)
        for file, pattern in self._ranked_patterns():
            with errors_in(f"{file.path}: pattern {pattern['id']}"):
                self._add_pattern(file, pattern)
        for file in self._files:
            with errors_in(file.path):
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

    def _ranked_patterns(self) -> list[tuple[PatternFile, PatternTable]]:
        """The user's first, then by priority. Then the user's go as written, and shipped ones by id."""
        ranked = []
        for file in self._files:
            for number, table in enumerate(file.document.get("pattern", ()), 1):
                name = table.get("id", number) if isinstance(table, dict) else number
                pattern = cast(PatternTable, table)
                with errors_in(f"{file.path}: pattern {name}"):
                    check_type(table, PatternTable, "it")
                    if "id" not in pattern or not (pattern.get("say") or pattern.get("noun")):
                        raise TemplateError("it needs an id, and say or noun")
                ranked.append(((rank_of(file, pattern), name if file.is_shipped else ""), file, pattern))
        return [(file, pattern) for _, file, pattern in sorted(ranked, key=lambda each: each[0])]

    def _find(self, file: PatternFile, name: str, *sections: str) -> str | None:
        """A short name is looked for in the file, then in its scope, then among the shared words."""
        names = [file.names.get((section, name), "") for section in sections]
        prefixes = ("",) if "." in name else (f"{file.scope}.", f"{_SHARED}.")
        names += [f"{section}:{prefix}{name}" for prefix in prefixes for section in sections]
        return next(filter(self._origins.__contains__, names), None)

    def _parse(self, file: PatternFile, text: str) -> Template:
        template = self._parser(file).parse(text)
        self._keywords.update(node for node in walk(template) if isinstance(node, str))
        return template

    def _parser(self, file: PatternFile) -> Parser:
        def find_class(name: str) -> str:
            if found := self._find(file, name, "words"):
                return found
            raise TemplateError(f"unknown word class <{name}>")

        def find_type(name: str) -> str:
            if (found := self._find(file, name, "terms", "types")) or name in SLOT_TYPES:
                return found or name
            raise TemplateError(f"unknown slot type {name}")

        return Parser(find_class, find_type)

    def _add_rules(self, file: PatternFile) -> None:
        for name, texts in file.document.get("words", {}).items():
            self._rules[file.names["words", name]] = self._parse(file, f"({')|('.join(as_texts(texts))})")
        for name, table in file.document.get("terms", {}).items():
            branches = ((*self._parse(file, text), (CONSTANT, MEANING, table[text])) for text in table)
            self._rules[file.names["terms", name]] = (choice(tuple(branches)),)
        for name, expression in file.document.get("types", {}).items():
            self._types[file.names["types", name]] = re.compile(expression)

    def _add_rewordings(self, file: PatternFile) -> None:
        synonyms, stand_ins = file.document.get("synonyms", {}), file.document.get("stand-ins", {})
        for table, meanings in (("synonyms", synonyms), ("stand-ins", stand_ins)):
            for text, meaning in meanings.items():
                words = meaning.split() if table == "synonyms" else keywords_of(meaning)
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

    def _add_search_tables(self, file: PatternFile) -> None:
        parse = self._parser(file).parse
        self._same += [
            (word, phrases_of(parse(text))) for word, text in file.document.get("same", {}).items()
        ]
        for task in file.document.get("task", ()):
            if not (task.get("request") and task.get("about")):
                raise TemplateError("a task needs request and about")
            self._add_operation(file, task, "", [("task", parse(task["request"]))])

    def _add_operation(
        self, file: PatternFile, table: PatternTable | TaskTable, name: str, forms: list[tuple[str, Template]]
    ) -> None:
        first = len(self._forms)
        self._forms += [(name, kind, side) for kind, form in forms for side in alternatives(form)]
        keywords = tuple(node for _, form in forms for node in walk(form) if isinstance(node, str))
        ways = self._patterns[name].ways if name else ()
        if ways or not name:
            numbers, about = tuple(range(first, len(self._forms))), as_texts(table.get("about", []))
            self._operations.append(
                search_index.Described(
                    name, numbers, keywords, about, table.get("tags", ""), ways, not file.is_shipped
                )
            )

    def _add_pattern(self, file: PatternFile, table: PatternTable) -> None:
        name = table["id"] if file.is_shipped else f"user/{table['id']}"
        if name in self._patterns:
            raise TemplateError("another pattern has this id")
        wordings = {"say": as_texts(table.get("say", [])), "noun": as_texts(table.get("noun", []))}
        forms = [(kind, self._parse(file, text)) for kind in wordings for text in wordings[kind]]
        slots = {*table.get("defaults", {}), *(slot for *_, form in forms for slot in self._slots(form, ()))}
        if (role := table.get("role")) and (role not in ROLES or self._roles.setdefault(role, name) != name):
            raise TemplateError(f"the role {role} is unknown, or another pattern has it")
        as_written: dict[str, Any] = {key: value for key, value in table.items() if key in AS_WRITTEN}
        pattern = self._patterns[name] = Pattern(
            id=name,
            rank=rank_of(file, table),
            file=file.path,
            slots=tuple(sorted(slots)),
            defaults=table.get("defaults", {}),
            declines=as_texts(table.get("declines", [])),
            ways=ways_of(table, slots),
            does=does_of(table, slots, file.is_shipped),
            traits=frozenset(as_texts(table.get("traits", []))),
            sets=as_texts(table.get("sets", [])),
            clears=as_texts(table.get("clears", [])),
            not_after=table.get("not_after", {}),
            category=file.document.get("category"),
        )._replace(**as_written)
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
