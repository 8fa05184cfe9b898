"""Finds the conditions among a request's tokens, and the column that each is about."""

from collections.abc import Callable

from ai_cli.translation.mapper.meaning.values import Term, as_a
from ai_cli.translation.mapper.tables import conditions, lists, times
from ai_cli.translation.mapper.tables.chain import Chain, Item
from ai_cli.translation.mapper.tables.columns import Column, UnreadError
from ai_cli.translation.mapper.tables.conditions import COMPARISONS, Condition
from ai_cli.translation.mapper.tables.draft import Draft
from ai_cli.translation.mapper.tables.tokens import NONE, Token
from ai_cli.translation.mapper.tables.values import BYTES, MONEY, SECONDS, TIMES, Amount, Moment

# After these, a column is wanted for more than the test beside it.
_LEADS = ("per", "by", "distinct", "count", "figure", "rank", "sort", "duplicate", "share")
# After "top" they are statuses, as in "top 404 urls".
_USUAL_CODES = ("301", "302", "304", "400", "401", "403", "404", "405", "429", "499", "502", "503", "504")
_OLDEST = 120  # years
_Fits = Callable[[Column], object]


def read(draft: Draft) -> None:
    """Leaves a token of kind `condition` in the place of each."""
    lists.spell_out(draft.tokens)
    _Filters(draft).read()
    nouns = draft.tokens.of("rows", "condition")
    draft.nouns = [token for token in nouns if token.kind == "rows" or token.detail == "noun"]


class _Filters:
    def __init__(self, draft: Draft) -> None:
        self._draft, self._columns = draft, draft.columns
        self._rest, self._done = list(draft.tokens.left), list[Token]()
        self._is_setting = any(token.detail.startswith("set") for token in draft.tokens.of("action"))
        self._is_of_rows = any(token.detail in ("delete", "keep") for token in draft.tokens.of("action"))
        self._gap = frozenset[str]()  # before the words of the condition in hand
        self._chain = Chain(draft)
        self._has_subject = False  # the condition in hand names its column

    def read(self) -> None:
        readers = {
            "kind": self._of_kind, "value": self._of_value, "text": self._of_text, "number": self._of_number,
            "test": self._of_test, "column": self._of_bare_column,
        }  # fmt: skip
        while self._rest:
            before, token = [*self._done, *self._rest], self._rest.pop(0)
            self._gap, self._has_subject = token.gap, False
            if token.kind in readers and (condition := readers[token.kind](token)):
                self._add(condition, token)
                taken = (it for it in before if it not in self._done and it not in self._rest)
                last = self._draft.found.pop()
                self._draft.found.append(last._replace(taken=(*last.taken, *taken)))
            else:
                self._done.append(token)
        self._draft.tokens.left = self._done

    def _before(self, steps: int = 1) -> Token:
        return self._done[-steps] if len(self._done) >= steps else NONE

    def _after(self, steps: int = 1) -> Token:
        return self._rest[steps - 1] if len(self._rest) >= steps else NONE

    @property
    def _back(self) -> int:
        """The steps back to the token before any "not"."""
        return 1 + (self._before().kind == "not")

    @property
    def _listed(self) -> Condition | None:
        """The last condition, if only "and" or "or" stands between."""
        back = start = self._back
        while self._before(back).kind in ("and", "or"):
            back += 1
        return self._chain.positive if back > start and self._before(back).kind == "condition" else None

    def _subject(self, token: Token, fits: _Fits) -> Column | None:
        """The column before the test, or else the one after it. It is used up, unless it is asked for too."""
        before, after = self._before(self._back), self._after()
        is_before = before.kind == "column" and any(map(fits, before.columns))
        is_after = (
            after.kind == "column"
            and after.follows_only("in", "on", "label")
            and any(map(fits, after.columns))
        )
        if is_after and self._after(2).follows("is") and self._has_test(after, 2):
            is_after = False  # it has its own test
        if is_after and after.is_plural and token.kind in ("value", "kind") and not self._is_status(after):
            is_after = False  # "the failed statuses"
        is_adjective = token.follows("with") or (
            token.detail in ("blank", "filled") and not token.follows("is")
        )
        if is_before and not (is_after and is_adjective and before.columns != after.columns):
            found, self._has_subject = self._draft.column_of(before, fits), True
            is_led = self._before(self._back + 1).kind in _LEADS and not before.follows("with")
            if not (before.is_plural or is_led or before.detail == "who") or before.detail == "akin":
                self._gap = self._done.pop(-self._back).gap
            if is_after and found in after.columns:
                self._rest.pop(0)
            return found
        return self._draft.column_of(self._rest.pop(0), fits) if is_after else None

    def _is_status(self, token: Token) -> bool:
        return self._columns.of_role("status") in token.columns

    def _of_kind(self, token: Token) -> Condition:
        condition = conditions.of_kind(token, self._columns)
        self._subject(token, lambda column: column == condition.column)
        return condition

    def _of_value(self, token: Token) -> Condition:
        column, listed = self._subject(token, token.columns.__contains__), self._listed
        if not column and (alike := self._by_last_test(token)):
            return alike
        if not column and listed and listed.column in token.columns:
            column = listed.column
        if not column and "near" in token.slots:
            raise UnreadError
        return conditions.of_state(column or self._draft.column_of(token), token.detail, self._draft.env)

    def _by_last_test(self, token: Token) -> Condition | None:
        """As the second text is tested in "contains Desk or Lamp"."""
        listed, test = self._listed, self._chain.last
        if not (listed and listed.column and test.kind == "test" and "text" in test.slots):
            return None
        is_next = self._before(self._back).kind == "or" or listed.column in token.columns
        found = conditions.like(listed.column, test.detail, token.detail)
        return found._replace(is_search=listed.is_search) if is_next and token.follows_only() else None

    def _is_new_value(self, token: Token) -> bool:
        """As after "set it to", "fill it with" and "raise it by"."""
        is_last = self._after().kind in ("", "column") and token.follows("with") and not token.follows("is")
        return self._is_setting and (self._before().kind in ("to", "by") or is_last)

    def _of_text(self, token: Token) -> Condition | None:
        """What no cell of the sample has must stand right by its column."""
        if self._is_new_value(token):
            return None
        gap = token.gap | (self._before().gap if self._back == 2 else set())
        if alike := self._by_last_test(token):
            return alike
        is_plain_word = token.detail.islower() and token.detail.isalpha()
        is_marked = "is" in gap or not (is_plain_word or "known" in token.slots)
        if self._before(self._back).kind == "column" and is_marked and gap <= {"is", "small"}:
            column = self._subject(token, bool)
        else:
            listed = self._listed if self._before().kind == "or" and not token.detail.islower() else None
            column = listed.column if listed else None
        if not column and "quoted" in token.slots:
            return self._of_test(token._replace(kind="test", detail="contains", slots={"text": token.detail}))
        if not column or "ordinary" in token.slots:
            raise UnreadError
        return conditions.equal(column, token.detail)

    def _of_number(self, token: Token) -> Condition | None:
        amount, before = as_a(Amount, token.slots["value"]), self._before()
        is_code = not amount.unit and len(amount.number) == 3 and "100" <= amount.number <= "599"
        status = self._columns.of_role("status") if is_code else None
        if self._is_new_value(token) or self._is_how_many(amount, bool(status)):
            return None
        test = token._replace(kind="test", detail="=")
        is_near = (
            before.kind in ("column", "not") and token.follows_only("is")
        ) or self._after().kind == "column"
        column = self._subject(test, lambda column: column.is_number) if is_near else None
        if not column and before.kind == "rows" and not token.gap:  # "order 5012"
            column = next((it for it in before.columns if self._columns.has_word(it, "identifier")), None)
        if not column and (listed := self._listed) and listed.values and not listed.values[0].startswith("'"):
            column = listed.column
        column = column or status
        return self._written(test, column) if column else None

    def _is_how_many(self, amount: Amount, may_be_status: bool) -> bool:
        """As in "top 5" and "the 3 largest"."""
        if not {self._before().kind, self._after().kind} & {"rank", "end"}:
            return False
        if may_be_status and amount.number == "500":
            return self._draft.env.either("The top 500, or the status 500?", False, True)
        return not (may_be_status and amount.number in _USUAL_CODES)

    def _of_test(self, test: Token) -> Condition | None:
        kind = test.detail.partition(" ")[0]
        if kind in COMPARISONS and self._is_of_a_figure(test):
            return None

        def fits(column: Column) -> bool:
            if kind in times.RELATIONS:
                return column.is_time or column.type.kind == "clock"
            return column.is_number if kind in COMPARISONS else not test.columns or column in test.columns

        if test.detail.endswith(" column"):
            return self._between_columns(test)
        column, listed = self._subject(test, fits), self._listed
        if (
            not (column or test.columns or "role" in test.slots)
            and listed
            and listed.column
            and fits(listed.column)
        ):
            column = listed.column
        if not column and self._columns.is_log and (hours := _as_hours(test)):
            test, kind = hours, "window"
        found = self._written(test, column or self._implied(test, kind))
        return found._replace(is_search=not column and kind == "contains")

    def _written(self, test: Token, column: Column) -> Condition:
        return conditions.of_test(test, column, self._columns, self._draft.select.source, self._draft.env)

    def _between_columns(self, test: Token) -> Condition:
        if not (self._after().kind == self._before(self._back).kind == "column"):
            raise UnreadError
        one, other = (
            self._draft.column_of(self._done.pop(-self._back)),
            self._draft.column_of(self._rest.pop(0)),
        )
        if one.type.kind == "text" or (one.is_number, one.is_time) != (other.is_number, other.is_time):
            raise UnreadError
        return conditions.compared(one.sql, one.heading, test.detail.split()[0], other.sql)

    def _is_of_a_figure(self, test: Token) -> bool:
        """As in "more than 5 orders" and "with a total amount over 100"."""
        after = self._after()
        counted = next((token for token in self._rest if token.kind != "value"), NONE)
        if _unit_of(test) == TIMES or after.kind == "figure":
            return True
        if not after.gap and (
            counted.kind in ("rows", "kind") or (after.is_plural and after.kind == "column")
        ):
            return not after.is_number_column
        lead = self._before(2) if self._before().kind == "column" else self._before()
        if lead.detail == "many" and lead == self._before():  # "how many are under 18"
            return False
        return lead.kind in ("figure", "count") and (lead.follows("with") or test.follows("is"))

    def _implied(self, test: Token, kind: str) -> Column:
        """The column of a test that names none."""
        draft, columns, role = self._draft, self._columns, test.slots.get("role")
        if isinstance(role, Term) or test.columns:
            return draft.choose([columns.of_role(role.meaning)] if isinstance(role, Term) else test.columns)
        if kind in times.RELATIONS:
            moment = test.slots.get("from")
            if isinstance(moment, Moment) and not moment.first:
                return draft.clock_column()
            year = columns.of_role("year") if moment and not columns.times else None
            return draft.choose([year]) if year else draft.time_column()
        if kind in COMPARISONS:
            return self._measured_in(test)
        if kind not in ("contains", "starts"):
            raise UnreadError
        text = str(test.slots["text"])
        if column := (text.startswith("/") and columns.of_role("path")) or columns.of_role("message"):
            return column
        if columns.is_log:
            return Column("line", "line", columns.tables[0], "text")
        return draft.choose(it for it in columns.all if text.casefold() in "\n".join(it.cells).casefold())

    def _measured_in(self, test: Token) -> Column:
        columns, unit, amount = self._columns, _unit_of(test), test.slots.get("value")
        if unit == MONEY:
            return self._draft.figure_column("amount", "price", "salary")
        if unit:
            role = "duration" if unit in SECONDS else "bytes" if unit in BYTES else ""
            alike = (column for column in columns.figures if conditions.unit_of(column, columns) == unit)
            return self._draft.choose([columns.of_role(role)] if role and columns.of_role(role) else alike)
        may_be_age = isinstance(amount, Amount) and float(amount.number) < _OLDEST
        return self._draft.figure_column(*["age"] * may_be_age, "amount")

    def _of_bare_column(self, token: Token) -> Condition | None:
        """As in "active users", "with no email" and "rows that have a phone"."""
        before, after, column = self._before(), self._after(), token.columns[0]
        is_listed = "and" in (before.kind, after.kind) and "column" in (
            self._before(2).kind,
            self._after(2).kind,
        )
        is_led = before.kind in ("per", "by", "distinct", "sort") or before.detail == "each"
        is_led |= before.kind == "action" and not (column.flag and token.is_plural)
        is_labelled = token.is_labelled or (is_listed and self._after(2).is_labelled)
        if self._has_test(token) or is_labelled or token.columns[1:] or is_led:
            return None
        is_next = self._chain.last.kind == "column" and self._listed and token.follows_only()
        if is_next and (self._is_of_rows or before.kind == "or"):
            return conditions.flag(column) if column.flag else conditions.present(column)
        is_listed &= not (self._is_of_rows and before.kind == "rows")  # a change of rows shows no columns
        is_said_of_rows = token.follows("with", "soft") and bool(self._done) and not is_listed
        if column.flag and (not is_listed or before.kind == "not" or token.follows("is")):
            return conditions.flag(column)
        if before.kind == "not" or (is_said_of_rows and "" in column.cells and before.kind not in _LEADS):
            return conditions.present(column)
        return None

    def _has_test(self, column: Token, steps: int = 1) -> bool:
        """Whether the token so many steps on is about this column."""
        tested = self._after(steps + (self._after(steps).kind == "not"))
        if tested.kind == "value":
            return not set(tested.columns).isdisjoint(column.columns)
        if tested.kind == "test" and tested.detail.partition(" ")[0] in times.RELATIONS:
            return column.columns[0].is_time
        return tested.kind in ("test", "number", "text") and not column.columns[0].flag

    def _add(self, condition: Condition, token: Token) -> None:
        is_listed, gap, links = self._listed, token.gap | self._gap, [NONE]
        negation = self._done.pop() if self._before().kind == "not" else NONE
        while is_listed and self._before().kind in ("and", "or"):
            links.append(self._done.pop())
        link, token = max(links, key=lambda each: each.kind), token._replace(gap=gap | negation.gap)
        if stand_in := self._chain.add(
            Item(condition, token, link, negation, "with" in gap, self._has_subject)
        ):
            self._done.append(stand_in)


def _as_hours(test: Token) -> Token | None:
    """For "between 9 and 10", with no unit."""
    ends = [test.slots.get(name) for name in ("value", "high")]
    hours = [
        int(it.number) for it in ends if isinstance(it, Amount) and it.number.isdecimal() and not it.unit
    ]
    if test.detail != "between" or len(hours) < 2 or not hours[0] < hours[1] <= 24:
        return None
    first, last = (Moment(clock=f"{hour % 24:02}:00") for hour in hours)
    return test._replace(detail="window", slots={"from": first, "to": last})


def _unit_of(test: Token) -> str:
    amount = test.slots.get("value")
    return amount.unit if isinstance(amount, Amount) else ""
