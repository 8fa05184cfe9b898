"""How a query uses its columns, from DuckDB's syntax tree. That decides which are read as values."""

import re
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from ai_cli.tables.statement import READERS
from ai_cli.tables.table import TableError

Node = dict[str, Any]
Use = Literal["computed", "text", "matched"]

# Others may write, or change settings.
_TABLE_FUNCTIONS = (*READERS, "range", "generate_series", "unnest", "json_each", "json_tree")
_ON_ANYTHING = (
    "count", "list", "array_agg", "string_agg", "group_concat", "any_value", "first", "last", "mode",
    "concat", "||", "approx_count_distinct",
)  # fmt: skip
_ON_TEXT = (
    "lower", "upper", "trim", "ltrim", "rtrim", "length", "len", "left", "right", "substr", "substring",
    "replace", "contains", "starts_with", "ends_with", "split_part", "regexp_matches", "regexp_full_match",
    "regexp_extract", "regexp_replace", "pattern", "~~", "~~*", "!~~", "!~~*", "like_escape", "ilike_escape",
    "not_like_escape", "not_ilike_escape", "lpad",
)  # fmt: skip
_CLOCKS = ("now", "today", "current_date", "current_timestamp", "localtimestamp", "current_localtimestamp")
_NAMING = ("column_names", "using_columns")
_TIME = r"\d{4}-\d\d-\d\d.*|\d\d?:\d\d.*"
_EITHER = r"(?i)-?[1-9]\d*|0|true|false"  # in quotes, these match a value as well as its text


class Bare(NamedTuple):
    """A column that a selection shows as it is."""

    heading: str
    path: tuple[str, ...]  # the reference to it
    place: int | None  # in the result; from its end if a star comes before, and unknown between two


class Usage(NamedTuple):
    """Names are in lower case."""

    mentioned: frozenset[str]
    computed: frozenset[str]  # in arithmetic, a comparison with a number or a date, or a sort
    texts: frozenset[str]  # in a function of text, or matched with a word
    matched: frozenset[str]  # with another column
    has_star: bool
    functions: frozenset[str]
    is_selection: bool = False  # it picks, joins or sorts the rows of files, and groups none
    shown: tuple[Bare, ...] = ()
    made: tuple[str, ...] = ()  # the headings of what else it shows; "" where one has none
    shows_all: bool = False  # a selection has a star
    excludes: bool = False  # and leaves some of its columns out
    is_distinct: bool = False
    is_sorted: bool = False
    is_unnamed: bool = False  # it shows one computed value, with no heading

    def needs(self, heading: str) -> bool:
        return self.has_star or heading.lower() in self.mentioned

    @property
    def reads_clock(self) -> bool:
        return not (self.functions | self.mentioned).isdisjoint(_CLOCKS)

    @property
    def interpolates(self) -> bool:
        """Between two exact decimals, DuckDB would cut the result to their length."""
        return not self.functions.isdisjoint(("median", "quantile_cont", "percentile_cont", "mad"))

    def wants_text(self, key: str) -> bool:
        return key in self.texts and key not in self.computed


def usage_of(tree: Node) -> Usage:
    nodes = list(_nodes(tree))
    for node in nodes:
        name = node["function"].get("function_name") if node.get("type") == "TABLE_FUNCTION" else None
        if name and name.lower() not in _TABLE_FUNCTIONS:
            raise TableError(f"a query can't call {name}; name a file, as in FROM 'sales.csv'")
    mentioned = {name.lower() for node in nodes for key in _NAMING for name in node.get(key) or ()}
    uses: dict[Use, set[str]] = {"computed": set(), "text": set(), "matched": set()}
    for node in nodes:
        use, names = _use_in(node)
        uses[use].update(names)
    aliases = [
        (node["alias"].lower(), _names(node)) for node in nodes if node.get("alias") and "class" in node
    ]
    computed, texts, matched = (_with_sources(names, aliases) for names in uses.values())
    functions = frozenset(node["function_name"].lower() for node in nodes if "function_name" in node)
    has_star = any(
        node.get("class") in ("STAR", "POSITIONAL_REFERENCE") or node.get("ref_type") == "NATURAL"
        for node in nodes
    )
    items = tree.get("select_list", [])
    is_unnamed = len(items) == 1 and not items[0]["alias"] and items[0]["class"] not in ("COLUMN_REF", "STAR")
    usage = Usage(frozenset(mentioned), computed, texts, matched, has_star, functions, is_unnamed=is_unnamed)
    return _as_selection(tree, usage) if _is_selection(tree) else usage


def _nodes(value: Any) -> Iterator[Node]:
    if isinstance(value, dict):
        yield value
    for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _nodes(inner)


def _names(*expressions: Node) -> list[str]:
    """Of the columns that these are, or stand for as `coalesce(a, 0)` does."""
    names = []
    for node in expressions:
        if node["class"] == "COLUMN_REF":
            names.append(node["column_names"][-1].lower())
        elif node["type"] == "OPERATOR_COALESCE":
            names += _names(*node["children"])
        elif node["class"] == "CASE":
            names += _names(node["else_expr"], *(check["then_expr"] for check in node["case_checks"]))
    return names


def _with_sources(names: set[str], aliases: list[tuple[str, list[str]]]) -> frozenset[str]:
    """What is done with `b` of `SELECT a AS b` is done with `a`."""
    while more := {name for alias, sources in aliases if alias in names for name in sources} - names:
        names = names | more
    return frozenset(names)


def _use_in(node: Node) -> tuple[Use, list[str]]:
    match node.get("class"), node.get("type"):
        case (("FUNCTION" | "WINDOW"), _) if node["function_name"].lower() not in _ON_ANYTHING:
            arguments = [each["expression"] for each in node.get("arguments", ())]
            is_on_text = node["function_name"].lower() in _ON_TEXT
            return ("text", _names(*arguments[:1])) if is_on_text else ("computed", _names(*arguments))
        case "CAST", _:
            # As text, a date is in ISO 8601, but 007 and a cell that is no value stay as they are.
            is_to_text = node["type_expr"].get("type_name", "").upper() in ("VARCHAR", "TEXT", "STRING")
            return "matched" if is_to_text else "computed", _names(node["child"])
        case "BETWEEN", _:
            return "computed", _names(node["input"], node["lower"], node["upper"])
        case "COMPARISON", kind:
            sides = node["left"], node["right"]
            return ("computed", _names(*sides)) if "THAN" in str(kind) else _use_in_match(*sides)
        case "OPERATOR", ("COMPARE_IN" | "COMPARE_NOT_IN"):
            return _use_in_match(*node["children"])
        case "SUBQUERY", _ if node.get("child"):
            return "matched", _names(node["child"], *node["subquery"]["node"].get("select_list", ()))
        case None, "SELECT_NODE" if not (_groups(node) or _modifier(node, "DISTINCT")):
            return "computed", _names(*_orders(node))
    return "matched", [name.lower() for name in node.get("using_columns") or ()]


def _use_in_match(*sides: Node) -> tuple[Use, list[str]]:
    others = [side for side in sides if side["class"] not in ("COLUMN_REF", "SUBQUERY")]
    words = [side["literal"]["text"] for side in others if _is_word(side)]
    if any(
        side["class"] != "FUNCTION" or side["function_name"] not in _ON_TEXT
        for side in others
        if not _is_word(side)
    ):
        return "computed", _names(*sides)
    return "matched" if all(re.fullmatch(_EITHER, word) for word in words) else "text", _names(*sides)


def _is_word(node: Node) -> bool:
    """A string that is no date or time."""
    literal = node.get("literal", {})
    return literal.get("kind") == "STRING" and not re.fullmatch(_TIME, literal["text"])


def _modifier(select: Node, kind: str) -> Node:
    return next((each for each in select["modifiers"] if each["type"] == f"{kind}_MODIFIER"), {})


def _orders(select: Node) -> list[Node]:
    return [each["expression"] for each in _modifier(select, "ORDER").get("orders", ())]


def _is_by_place(orders: list[Node]) -> bool:
    return any(each["class"] in ("CONSTANT", "STAR") for each in orders)


def _groups(select: Node) -> bool:
    return bool(select["group_expressions"]) or select["aggregate_handling"] != "STANDARD_HANDLING"


def _is_of_files(table: Node) -> bool:
    if table["type"] == "JOIN":
        return table["ref_type"] != "NATURAL" and _is_of_files(table["left"]) and _is_of_files(table["right"])
    return table["type"] == "BASE_TABLE" and bool(table["schema_name"]) and not table["column_name_alias"]


def _is_selection(tree: Node) -> bool:
    if tree["type"] != "SELECT_NODE" or _groups(tree) or not _is_of_files(tree["from_table"]):
        return False
    items, orders = tree["select_list"], _orders(tree)
    stars = [node for node in _nodes([items, tree["where_clause"], orders]) if node.get("class") == "STAR"]
    return (
        any(item["class"] in ("COLUMN_REF", "STAR") for item in items)
        and not any(star["columns"] or star["replace_list"] or star["rename_list"] for star in stars)
        and not any(node.get("class") == "POSITIONAL_REFERENCE" for node in _nodes(tree))
        and not (_is_by_place(orders) and stars)
    )


def _place(at: int, stars: list[int], count: int) -> int | None:
    if not stars or at < stars[0]:
        return at
    return at - count if at > stars[-1] else None


def _as_selection(tree: Node, usage: Usage) -> Usage:
    items, distinct = tree["select_list"], _modifier(tree, "DISTINCT")
    stars = [at for at, item in enumerate(items) if item["class"] == "STAR"]
    shown = tuple(
        Bare(
            item["alias"] or item["column_names"][-1],
            tuple(item["column_names"]),
            _place(at, stars, len(items)),
        )
        for at, item in enumerate(items)
        if item["class"] == "COLUMN_REF"
    )
    orders = _orders(tree)
    sorted_by = {each.path[-1].lower() for each in shown if _is_by_place(orders)}
    return usage._replace(
        computed=usage.computed | sorted_by,
        is_selection=True,
        shown=shown,
        made=tuple(item["alias"] for item in items if item["class"] not in ("COLUMN_REF", "STAR")),
        shows_all=bool(stars),
        excludes=any(item.get("exclude_list") or item.get("qualified_exclude_list") for item in items),
        is_distinct=bool(distinct) and not distinct["distinct_on_targets"],
        is_sorted=bool(orders) and not any(each["class"] == "STAR" for each in orders),
    )
