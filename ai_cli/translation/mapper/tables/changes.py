"""Writes the statements that change a table: its rows, its cells or its columns."""

from decimal import Decimal

from ai_cli.tables import sql
from ai_cli.tables.formats import format_of
from ai_cli.translation.mapper.meaning.values import Declined, Glob, as_a
from ai_cli.translation.mapper.tables import conditions, outcomes, questions
from ai_cli.translation.mapper.tables.columns import Column, UnreadError
from ai_cli.translation.mapper.tables.conditions import Condition
from ai_cli.translation.mapper.tables.draft import Draft
from ai_cli.translation.mapper.tables.outcomes import Output, Statement
from ai_cli.translation.mapper.tables.select import listing
from ai_cli.translation.mapper.tables.tokens import Token
from ai_cli.translation.mapper.tables.values import Amount

_NO_VALUE = ("empty", "blank", "nothing", "null")


class Change:
    """Each public method is for the verb of its name."""

    def __init__(self, draft: Draft, output: Output, verb: Token) -> None:
        self._draft, self._tokens, self._output, self._verb = draft, draft.tokens, output, verb
        self._path = output.files.sources[0]
        self._file = sql.string(self._path)

    def delete(self) -> Statement:
        if self._verb.detail.endswith("taking") != bool(self._tokens.take_all("out")):
            raise UnreadError
        if self._tokens.first("duplicate"):
            return self.dedupe()
        if condition := self._condition():
            return self._without(condition, f"Deletes the rows of {self._path} where {condition.words}")
        if not any(token.is_labelled for token in self._tokens.left):
            raise UnreadError  # it may be the text that is to go
        dropped = self._columns()
        if self._output.goes_elsewhere:
            self._draft.select.excluded = dropped
            return self._result()
        what = f"Removes the column{'s' * bool(dropped[1:])} {listing([it.heading for it in dropped])}"
        names = ", ".join(column.sql for column in dropped)
        return self._edit(f"ALTER TABLE {self._file} DROP {names}", f"{what} from {self._path}")

    def keep(self) -> Statement:
        output = self._output
        if self._tokens.are_used and not output.goes_elsewhere and (condition := self._condition()):
            what = f"Keeps only the rows of {self._path} where {condition.words}"
            return self._without(Condition(f"({condition.sql}) IS NOT TRUE", ""), what)
        questions.read(self._draft)
        is_labelled = any(token.is_labelled for token in self._draft.said)
        if self._draft.select.columns and self._draft.nouns and not (is_labelled or output.goes_elsewhere):
            raise UnreadError  # it speaks of rows, and would drop columns
        in_place = {} if output.goes_elsewhere else {"in-place": self._verb}
        return outcomes.of_select(self._draft, output._replace(said=output.said | in_place))

    def dedupe(self) -> Statement:
        """Rows whose key is blank are no repeats."""
        draft, tokens = self._draft, self._tokens
        tokens.take_all("duplicate")
        keys = draft.keys_after(by) if (by := tokens.first("by", "per")) else self._columns()
        if draft.found or not (keys or (draft.columns.all and not draft.columns.is_log)):
            raise UnreadError
        alike = ", ".join(column.sql for column in keys or draft.columns.all)
        end = "max" if tokens.take_all("keep-last") else "min"
        firsts = f"(SELECT {end}(rowid) FROM {draft.select.source} GROUP BY {alike})"
        repeat = f"repeat {'an earlier' if end == 'min' else 'a later'} one"
        repeat += f" in {listing([key.heading for key in keys])}" * bool(keys)
        if self._output.goes_elsewhere:
            tests = (*(f"{key.sql} IS NULL" for key in keys), f"rowid IN {firsts}")
            draft.select.where = [Condition(" OR ".join(tests), f"they don't {repeat}")]
            return self._result()
        tests = (*(f"{key.sql} IS NOT NULL" for key in keys), f"rowid NOT IN {firsts}")
        return self._without(
            Condition(" AND ".join(tests), ""), f"Deletes the rows of {self._path} that {repeat}"
        )

    def set(self) -> Statement:
        draft, tokens, how = self._draft, self._tokens, self._verb.detail.partition(" ")[2]
        if not (new := next(reversed(tokens.of("text", "number")), None)):
            raise UnreadError
        tokens.take(*(each for each in [tokens.before(new)] if each.kind in ("to", "by")), new)
        if how == "heading":
            return self._rename(new)
        if any(token.start > new.start and not token.is_labelled for token in tokens.of("column")):
            raise UnreadError
        named = self._columns()
        tested = (found.condition.column for found in draft.found if found.token.start < new.start)
        changed = named or [*filter(None, tested)]
        if len(changed) != 1 or (column := changed[0]).derived:
            raise UnreadError
        condition = self._condition() or (conditions.filled(column).negated() if how == "blanks" else None)
        if not (condition or how or self._output.says_all):
            if draft.columns.has_word(column, "of-files") and not any(it.is_labelled for it in draft.said):
                raise UnreadError
            question = f'In which rows? Add "where" and a condition, or say "every {column.heading}".'
            raise Declined(question, "which-rows")
        # Without a column's name, "replace Oslo with Bergen" is as well done by sed.
        is_by_text = not any(token.kind == "column" for token in draft.said)
        return self._update(column, *_new_value(new, column, how), condition)._replace(
            is_line_work=is_by_text
        )

    def recase(self) -> Statement:
        function, columns = self._verb.detail.partition(" ")[2], self._columns()
        self._tokens.take_all("to")
        if len(columns) != 1 or columns[0].type.kind != "text":
            raise UnreadError
        words = f"its text in {function} case"
        return self._update(columns[0], f"{function}({columns[0].sql})", words, self._condition())

    def add(self) -> Statement:
        name, value = str(self._verb.slots["text"]), self._columns()
        if len(value) != 1 or not value[0].derived or self._draft.found:
            raise UnreadError
        what = f"Adds the column {name} to {self._path}, with {value[0].heading}"
        return self._edit(f"ALTER TABLE {self._file} ADD {sql.name(name)} AS {value[0].sql}", what)

    def swap(self) -> Statement:
        pair, order = self._columns(), list(self._draft.columns.all)
        if len(pair) != 2 or self._draft.found or not {*pair} <= {*order}:
            raise UnreadError
        one, other = map(order.index, pair)
        order[one], order[other] = order[other], order[one]
        self._draft.select.columns = order
        return self._result()

    def append(self) -> Statement:
        questions.read(self._draft)
        select, target = self._draft.select, self._output.files.target
        if (
            format_of(target) not in ("csv", "tsv")
            or not self._draft.env.is_file(target)
            or not select.is_of_rows
        ):
            raise UnreadError
        what = f"Adds {select.words()} to the end of {target}"
        return Statement("edit", f"INSERT INTO {sql.string(target)} BY NAME {select.sql()}", what, target)

    def split(self) -> Statement:
        draft, output, select = self._draft, self._output, self._draft.select
        self._tokens.take_all("out")
        if size := "chunks" in output.said and output.said["chunks"].slots["size"]:
            keys = [Column("part", f"rowid // {size} + 1", output.files.tables[0], "number")]
        else:
            keys = draft.keys_after(lead) if (lead := self._tokens.first("by", "per")) else []
        questions.read(draft)
        if len(keys) != 1 or not select.is_of_whole_rows or output.files.target or select.joined_on:
            raise UnreadError
        key, name = keys[0], sql.name(keys[0].heading)
        start = output.beside_source(f"-by-{'-'.join(key.heading.lower().replace('/', ' ').split())}")
        folder = draft.env.numbered(f"{start}-") if draft.env.exists(start) else start
        what = f"Saves {select.words()} in the new folder {folder}"
        what += f", in one file for each {f'{size} rows' if size else key.heading}"
        select.whole_row += f", {key.sql} AS {name}" * bool(key.derived)
        return Statement(
            "write", f"COPY {select.as_source()} TO {sql.string(folder)} (PARTITION_BY {name})", what, folder
        )

    def _condition(self) -> Condition | None:
        found = self._draft.where() + self._draft.select.where
        return conditions.both(found) if found else None

    def _columns(self) -> list[Column]:
        return [self._draft.key_of(token) for token in self._tokens.take_all("column")]

    def _result(self) -> Statement:
        if not self._tokens.are_used:
            raise UnreadError
        return outcomes.of_select(self._draft, self._output)

    def _without(self, gone: Condition, what: str) -> Statement:
        """Deletes the rows, or gives the others."""
        draft = self._draft
        if self._output.goes_elsewhere:
            draft.select.where = [Condition(f"({gone.sql}) IS NOT TRUE", f"it isn't so that {gone.words}")]
            return self._result()
        is_search = bool(draft.found) and all(outcomes.is_of_lines(draft, it.condition) for it in draft.found)
        return self._edit(f"DELETE FROM {self._file} WHERE {gone.sql}", what)._replace(is_line_work=is_search)

    def _update(self, column: Column, value: str, words: str, condition: Condition | None) -> Statement:
        where, rows = (
            (f" WHERE {condition.sql}", f"where {condition.words}") if condition else ("", "in every row")
        )
        what = f"Sets {column.heading} to {words} in {self._path} {rows}"
        return self._edit(f"UPDATE {self._file} SET {column.sql} = {value}{where}", what)

    def _rename(self, new: Token) -> Statement:
        old = self._columns()
        if len(old) != 1 or new.kind != "text" or self._draft.found:
            raise UnreadError
        what = f"Renames the column {old[0].heading} of {self._path} to {new.detail}"
        return self._edit(f"ALTER TABLE {self._file} RENAME {old[0].sql} TO {sql.name(new.detail)}", what)

    def _edit(self, statement: str, what: str) -> Statement:
        output, kind = self._output, format_of(self._path)
        is_one_file = not (isinstance(self._path, Glob) or self._draft.select.source != self._file)
        says_more = output.said.keys() - {"in-place", "save", "target"} or output.files.target not in (
            "",
            self._path,
        )
        has_cells = kind in ("csv", "tsv", None) or (statement.startswith("DELETE") and kind != "parquet")
        if says_more or not (self._tokens.are_used and is_one_file and has_cells):
            raise UnreadError
        return Statement("edit", statement, what, self._path)


def _new_value(token: Token, column: Column, how: str) -> tuple[str, str]:
    """As SQL and in words. `how` is a sign for arithmetic; other numbers are text, to keep their spelling."""
    is_arithmetic = how in ("+", "-", "*")
    if "scaled" in token.slots and column.is_number and not is_arithmetic:
        number = as_a(Amount, token.slots["value"]).number
        return number, number
    if is_arithmetic == (token.kind == "text"):
        raise UnreadError
    if not is_arithmetic:
        is_blank = token.detail in _NO_VALUE and "quoted" not in token.slots
        return ("NULL", "blank") if is_blank else (sql.string(token.detail), token.detail)
    amount = as_a(Amount, token.slots["value"])
    if not column.is_number or column.type.unit or amount.unit not in ("", "%" * (how != "*")):
        raise UnreadError
    sign, number = (
        ("*", f"{1 + Decimal(how + amount.number) / 100:f}") if amount.unit else (how, amount.number)
    )
    return f"{column.sql} {sign} {number}", f"{column.heading} {sign} {number}"
