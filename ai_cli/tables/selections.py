"""Shows a selection's cells as they are written, though it filters and sorts by their values.

Each such column has a twin with its text. A star gives the twin right after its column, and those of bare
columns are added to the end of the query's list.
"""

import re
from itertools import pairwise
from typing import NamedTuple

from ai_cli.tables import sql
from ai_cli.tables.usage import Bare, Usage
from ai_cli.tables.views import AS_WRITTEN, ROW_NUMBER, View


class Column(NamedTuple):
    heading: str
    type: str  # DuckDB's, of the value that the query works with
    value: str  # SQL for what is shown, in a SELECT from `Result.rows`
    value_type: str
    is_stored: bool = False  # its cells are a file's, and not computed


class Result(NamedTuple):
    rows: str  # SQL for a table
    columns: list[Column]
    row_number: str  # SQL for the number of a selection's row in its files, if it has one


class Selection:
    """A query that is no selection passes through as it is."""

    def __init__(self, text: str, usage: Usage, top: list[View], is_numbered: bool) -> None:
        self._usage, self._top = usage, top
        self.text, self._twinned, self._is_numbered = text, list[Bare](), is_numbered
        if not usage.is_selection:
            return
        tokens = [token for token in sql.tokens(text) if not token.depth]
        at = next(b.start for a, b in pairwise(tokens) if b.key == "from" and a.key != "distinct")
        self._twinned = list(filter(self._has_twin, usage.shown))
        items = [".".join(map(sql.name, (*it.path[:-1], it.path[-1] + AS_WRITTEN))) for it in self._twinned]
        items += [ROW_NUMBER] * is_numbered
        if is_numbered and usage.is_sorted:
            end = next((it.start for it in tokens if it.key in ("limit", "offset", "fetch")), len(text))
            text = f"{text[:end]}, {ROW_NUMBER} {text[end:]}"
        hidden = "".join(f", {item} AS {sql.name(AS_WRITTEN)}" for item in items)
        self.text = f"{text[:at].rstrip().rstrip(',')}{hidden} {text[at:]}"

    def result(self, found: list[tuple[str, str]]) -> Result:
        """From the names and types of the columns that `text` gives."""
        usage, keys = self._usage, [name.lower() for name, _ in found]
        width = len(found) - len(self._twinned) - self._is_numbered
        twins = {at: at + 1 for at in range(width - 1) if keys[at + 1] == keys[at] + AS_WRITTEN}
        twins |= {(bare.place or 0) % width: width + number for number, bare in enumerate(self._twinned)}
        made, bare = set(map(str.lower, usage.made)), {each.heading.lower() for each in usage.shown}
        named = bare.union(*(view.keys for view in self._top))
        extras = {name for view in self._top for name in view.extras if usage.shows_all} - bare - made
        columns = []
        for at, (name, kind) in enumerate(found[:width]):
            if keys[at].endswith(AS_WRITTEN) or keys[at] in extras:
                continue
            value, value_type = f"c{twins.get(at, at)}", found[twins.get(at, at)][1]
            if at in twins and len(self._top) > 1:  # the key of an outer join may come from the other file
                value = f"coalesce({value}, try_cast(c{at} AS {value_type}))"
            is_stored = usage.is_selection and keys[at] in named - made
            columns.append(
                Column(name if keys[at] in named else _tidied(name), kind, value, value_type, is_stored)
            )
        rows = f"({self.text}) AS result({', '.join(f'c{at}' for at in range(len(found)))})"
        return Result(rows, columns, f"c{len(found) - 1}" * self._is_numbered)

    def _has_twin(self, bare: Bare) -> bool:
        """Not where it can't be told which file of a join has the column."""
        *owners, key = map(str.lower, bare.path)
        is_nested = any(f"{owner}.{key}" in view.keys for view in self._top for owner in owners)
        having = [view for view in self._top if key in view.keys]
        is_clear = len(having) == 1 or bool(having and owners)
        return is_clear and not is_nested and bare.place is not None and all(key in it.twins for it in having)


def _tidied(heading: str) -> str:
    """DuckDB's name for an expression, as one would write that."""
    return re.sub(r'"(\w+)"', r"\1", heading.replace("count_star()", "count(*)"))
