"""Works out which words each template needs, so that a request tries only those that can fit."""

from collections import Counter
from collections.abc import Iterator

from ai_cli.core.errors import UsageError
from ai_cli.translation.mapper.compiling.templates import choice
from ai_cli.translation.mapper.grammar.nodes import (
    ANY_ORDER,
    CHOICE,
    CLASS,
    CONSTANT,
    SLOT,
    Branches,
    Indexed,
    IndexedNode,
    Node,
    Template,
    Words,
)

_LONG_TABLE = 60  # branches
_OPEN = ""  # among first words: any word could come first
_EMPTY = " "  # among first words: it could match no word at all


def _rule_of(node: Node) -> str | None:
    if isinstance(node, str):
        return None
    if node[0] == SLOT:
        return node[2] if node[2].startswith("terms:") else None
    return node[1] if node[0] == CLASS else None


def _branches(template: Template) -> tuple[Template, ...]:
    """Those of a template that is one choice; else none."""
    node = template[0] if len(template) == 1 else ""
    return node[1] if not isinstance(node, str) and node[0] == CHOICE else ()


def alternatives(template: Template) -> list[Template]:
    """The sides of a template's outermost `|`, each of which has rarer words than the whole."""
    return [side for branch in _branches(template) for side in alternatives(branch)] or [template]


class Indexer:
    """`rules` are the word classes and tables of terms, and `origins` their files."""

    def __init__(self, rules: dict[str, Template], origins: dict[str, str]) -> None:
        self._rules = rules
        self._origins = origins
        self._needs_of_rule: dict[str, list[frozenset[str]]] = {}
        self._firsts_of_rule: dict[str, dict[str, None]] = {}

    def entries(self, forms: list[tuple[str, str, Template]]) -> Iterator[tuple[str, object]]:
        """A keyword's entry lists the groups that it is in, and the forms whose rarest group that is."""
        for name, rule in self._rules.items():
            self._rule_needs(name, ())
            yield from self._parts(name, rule)
        needs = [[] if kind == "task" else self._form_needs(template) for _, kind, template in forms]
        uses = Counter(keyword for groups in needs for group in groups for keyword in group)
        numbers = {group: n for n, group in enumerate(dict.fromkeys(g for groups in needs for g in groups))}
        keywords: dict[str, tuple[list[int], list[tuple[int, tuple[int, ...]]]]] = {
            key: ([], []) for key in (*uses, "")
        }
        for group, number in numbers.items():
            for keyword in group:
                keywords[keyword][0].append(number)
        for number, ((owner, kind, template), groups) in enumerate(zip(forms, needs, strict=True)):
            firsts = self._firsts(template)
            closed = None if _OPEN in firsts or _EMPTY in firsts else frozenset(firsts)
            yield (
                f"form:{number}",
                (owner, kind, self._filed(template), closed, self._rarest_need(template, firsts)),
            )
            if kind == "task":  # only the search reads it
                continue
            needed = tuple(numbers[group] for group in groups)
            for keyword in min(groups, key=lambda group: sum(map(uses.__getitem__, group)), default=[""]):
                keywords[keyword][1].append((number, needed))
        yield from ((f"keyword:{keyword}", entry) for keyword, entry in keywords.items())

    def _parts(self, name: str, rule: Template) -> Iterator[tuple[str, Indexed]]:
        """Each branch of a long table is an entry of its own, so that only those in use are unpacked."""
        if name.startswith("terms:") and len(branches := _branches(rule)) > _LONG_TABLE:
            parts = {f"words:{name} {number}": branch for number, branch in enumerate(branches)}
            self._needs_of_rule |= {part: self._needs(branch, ()) for part, branch in parts.items()}
            self._firsts_of_rule |= {part: self._firsts(branch) for part, branch in parts.items()}
            yield from ((part, self._filed(branch)) for part, branch in parts.items())
            rule = (choice(tuple(((CLASS, part),) for part in parts)),)
        yield name, self._filed(rule)

    def _form_needs(self, template: Template) -> list[frozenset[str]]:
        firsts = frozenset(self._firsts(template))
        groups = self._needs(template, ()) + ([] if firsts & {_OPEN, _EMPTY} else [firsts])
        return list(dict.fromkeys(groups))

    def _needs(self, template: Template, inside: tuple[str, ...]) -> list[frozenset[str]]:
        """Groups of keywords. A request that fits the template has a word of each group."""
        groups = []
        for node in template:
            if isinstance(node, str):
                groups.append(frozenset([node]))
            elif node[0] == ANY_ORDER:
                groups += [group for part in node[1] for group in self._needs(part, inside)]
            elif node[0] == CHOICE:
                each = [self._needs(branch, inside) for branch in node[1]]
                if all(each):
                    groups.append(frozenset().union(*(min(branch, key=_commonness) for branch in each)))
            elif rule := _rule_of(node):
                groups += self._rule_needs(rule, inside)
        return groups

    def _rule_needs(self, name: str, inside: tuple[str, ...]) -> list[frozenset[str]]:
        if name in inside:
            raise UsageError(f"{self._origins[name]}: {name.rpartition('.')[2]} is defined by itself")
        if name not in self._needs_of_rule:
            self._needs_of_rule[name] = self._needs(self._rules[name], (*inside, name))
        return self._needs_of_rule[name]

    def _firsts(self, template: Template) -> dict[str, None]:
        """The words that can start it, as an ordered set."""
        firsts: dict[str, None] = {}
        for node in template:
            own = self._node_firsts(node)
            firsts |= own
            firsts.pop(_EMPTY, None)
            if _EMPTY not in own:
                return firsts
        return firsts | {_EMPTY: None}

    def _node_firsts(self, node: Node) -> dict[str, None]:
        if isinstance(node, str):
            return {node: None}
        if node[0] == CHOICE or node[0] == ANY_ORDER:
            return {word: None for branch in node[1] for word in self._firsts(branch)}
        if rule := _rule_of(node):
            if rule not in self._firsts_of_rule:
                self._firsts_of_rule[rule] = self._firsts(self._rules[rule])
            return self._firsts_of_rule[rule]
        return {_EMPTY if node[0] == CONSTANT else _OPEN: None}

    def _filed(self, template: Template) -> Indexed:
        """With the branches of each choice filed by their first words."""
        return tuple(map(self._filed_node, template))

    def _filed_node(self, node: Node) -> IndexedNode:
        if isinstance(node, str):
            return node
        if node[0] == ANY_ORDER:
            return (ANY_ORDER, tuple(map(self._filed, node[1])))
        if node[0] != CHOICE:
            return node
        by_keyword: dict[str, Branches] = {}
        others = []
        shared: dict[tuple[int, ...], Branches] = {}  # so that the cache holds each list once
        for branch in filter(None, node[1]):
            firsts = self._firsts(branch)
            lone = branch[0] if len(branch) == 1 and isinstance(branch[0], str) else None
            filed = (self._rarest_need(branch, firsts), lone or self._filed(branch))
            if _OPEN in firsts or _EMPTY in firsts:
                others.append(filed)
                continue
            for keyword in firsts:
                branches = (*by_keyword.get(keyword, ()), filed)
                by_keyword[keyword] = shared.setdefault(tuple(map(id, branches)), branches)
        return (CHOICE, by_keyword, tuple(others), () in node[1])

    def _rarest_need(self, branch: Template, firsts: dict[str, None]) -> Words:
        """Other than its first word, by which it is filed anyway."""
        groups = (group for group in self._needs(branch, ()) if not group.issuperset(firsts))
        return min(groups, key=_commonness, default=None)


def _commonness(group: frozenset[str]) -> float:
    """Short words are the common ones, and make poor keys."""
    return sum(1 / len(keyword) ** 2 for keyword in group)
