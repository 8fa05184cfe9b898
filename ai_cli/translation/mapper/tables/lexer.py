"""Cuts a request into tokens: the terms of `query_words.toml`, and its table's own headings and values."""

import heapq
import re
from collections.abc import Iterator
from itertools import count

from ai_cli.translation.mapper.grammar.matcher import FILLER, Matcher
from ai_cli.translation.mapper.meaning.values import Slots, Term, listed
from ai_cli.translation.mapper.tables import conditions, money, values
from ai_cli.translation.mapper.tables.columns import IP, Column, parts_of, singular
from ai_cli.translation.mapper.tables.files import Files
from ai_cli.translation.mapper.tables.lookup import EXACT, Lookup
from ai_cli.translation.mapper.tables.tokens import PASSED_OVER, Token

# The cheapest cut is tried first. So a value that a cell has goes before a word that could be passed over.
_TERM_COSTS = {"small": 4, "word": 6, "test": 6, "kind": 9, "soft": 11}
_NAME, _ROWS, _COLUMN, _VALUE, _AKIN, _MENTION, _FREE, _UNREAD = 3, 4, 5, 8, 12, 14, 16, 40
_LONGEST = 6  # words of a heading or a value
_MOST_CUTS = 40
_MAY_BE_SKIPPED = (*PASSED_OVER, "text", "to", "save", "rows", "when", "unit", "sort")
_BEFORE_VALUE = ("is", "are", "was", "were", "=", "==")
_ADDRESS = f"{IP}|[0-9a-f:]*::[0-9a-f:.]*|([0-9a-f]{{1,4}}:){{7}}[0-9a-f]{{1,4}}"
_ANSWERS = ("yes", "no", "y", "n", "true", "false")

_Priced = Iterator[tuple[int, Token]]


class Lexer:
    def __init__(self, matcher: Matcher, files: Files, lookup: Lookup) -> None:
        self._matcher, self._files, self._lookup = matcher, files, lookup
        self._start = 0  # where a verb is expected

    def cuts(self, start: int, end: int, may_skip: bool = False) -> list[list[Token]]:
        """The cheapest first. With `may_skip`, a word that means nothing here is a token of kind `unread`."""
        cuts: dict[int, list[tuple[int, int, list[Token]]]] = {start: [(0, 0, [])]}
        order, self._start = count(), start
        for at in (at for at in range(start, end) if at in cuts):
            found = list(self._tokens_at(at))
            if may_skip and at not in self._files.spans:
                kinds = {token.kind for _, token in found}
                # Without a "not", a verb or a figure, the rest would say something else.
                if kinds.isdisjoint(("not", "action", "figure", "count")):
                    cost = _UNREAD * (1 if kinds <= {*_MAY_BE_SKIPPED} else 2)
                    found.append((cost, Token("unread", at, at + 1)))
            here = heapq.nsmallest(_MOST_CUTS, cuts[at])
            for cost, token in found:
                if token.end <= end and self._files.spans.keys().isdisjoint(range(at + 1, token.end)):
                    longer = ((spent + cost, next(order), [*cut, token]) for spent, _, cut in here)
                    cuts.setdefault(token.end, []).extend(longer)
        return [cut for _, _, cut in heapq.nsmallest(_MOST_CUTS, cuts.get(end, ()))]

    def _tokens_at(self, at: int) -> _Priced:
        matcher, files = self._matcher, self._files
        if at in files.spans:
            yield 0, Token("target" if at == files.target_at else "file", at, files.spans[at])
            return
        if matcher.keys[at] == "," and matcher.words[at].text[-1] in ".?!" and not self._goes_on(at + 1):
            return  # another sentence, whose words are no part of this one
        if matcher.keys[at] in FILLER - {","}:
            yield 1, Token("small", at, at + 1)
        for end, cost, _ in matcher.read("words:frames.lead", at) + matcher.read("words:frames.thanks", at):
            yield _TERM_COSTS["soft"] + cost, Token("small", at, end)
        for end, _, amount in matcher.read("table-number", at):
            slots: Slots = {"value": amount, **_spelling(matcher.typed(at, end))}
            yield _VALUE, Token("number", at, end, slots=slots)
        flows = [*self._flows(at)]
        is_flow = any(token.detail for _, token in flows)  # "spend" is then never passed over, nor guessed at
        yield from flows
        stand_ins = [*self._stand_ins(at)]
        terms = () if is_flow else self._terms(at)
        yield from (
            it for it in terms if not (stand_ins and it[1].kind in ("rows", "unit") and it[1].end == at + 1)
        )
        yield from stand_ins
        yield from self._who(at)
        yield from self._numbered_columns(at)
        yield from self._single_words(at)
        for end in range(at + 1, min(at + _LONGEST, len(matcher.words)) + 1):
            if matcher.words[end - 1].text not in FILLER or end == at + 1:
                yield from self._phrases(at, end, may_guess=not is_flow)
        yield from self._free_texts(at)

    def _goes_on(self, at: int) -> bool:
        """As "Sort it by name" and "Save it as b.csv" do."""
        at += self._matcher.keys[at] in ("then", "please", "and")
        return any(self._is_term(at, kind) for kind in ("sort", "save", "distinct"))

    def _terms(self, at: int) -> _Priced:
        matcher = self._matcher
        for table, price in _TERM_COSTS.items():
            for end, cost, term in matcher.terms(f"terms:query.{table}", at):
                has_text = "text" in term.slots
                if end > at + 1 and matcher.keys[end - 1] in FILLER and not has_text:
                    continue
                if table == "soft" and matcher.keys[at] != matcher.words[at].text.lower():
                    continue  # as a typo of "manages", "managers" would be passed over
                if term.meaning in ("soft", "show") and matcher.words[at].text == "GET" and at > self._start:
                    continue  # the HTTP method
                kind, _, detail = term.meaning.partition(" ")
                if kind == "end" and matcher.keys[at] == "past" and not matcher.read("number", end):
                    continue  # it is "last" only in "the past 5"
                if table in ("test", "kind"):
                    kind, detail = table, term.meaning
                is_plural = matcher.keys[end - 1].endswith("s") or "many" in detail
                token = Token(kind, at, end, detail, term.slots, is_plural=is_plural)
                yield price + (cost + 2 if has_text else min(cost, 3)), token

    def _flows(self, at: int) -> _Priced:
        """Words such as "spent" and "came in", in a bank's export."""
        matcher, lookup = self._matcher, self._lookup
        for end, _, term in matcher.terms("terms:query.flow", at):
            word = matcher.typed(at, end)
            holding, ways = (
                lookup.holding(word),
                ("out", "owed") if term.meaning == "any" else (term.meaning,),
            )
            if not any(money.has_flow(way, lookup.columns) for way in ways) or (
                holding and ways == ("owed",)
            ):
                continue
            is_its_name = any(len(cell) <= len(word) for cell in holding.values())  # "a bill" isn't Bills
            if term.meaning.endswith("rows") and is_its_name:  # a type called Payment
                question = (
                    f'Does "{word}" mean that value of {next(iter(holding)).heading}, or go by the amounts?'
                )
                if matcher.env.either(question, True, False):
                    return
            if "wage" in term.slots and (wages := self._wages(at, end)):
                yield _NAME, wages
                return
            detail = term.meaning.removeprefix("any")
            yield _NAME, Token("flow", at, end, detail, is_plural=word.endswith("s"))

    def _wages(self, at: int, end: int) -> Token | None:
        """To "get paid" may mean the salary alone, and not a refund."""
        lookup = self._lookup
        found = next((it for word in lookup.columns.names("wages") for it in lookup.mentioning(word)), None)
        if not found or not self._matcher.env.either(
            f"Only the {found[1]}, or all that came in?", True, False
        ):
            return None
        return Token("test", at, end, "contains", {"text": found[1], "guessed": True}, found[:1])

    def _who(self, at: int) -> _Priced:
        """ "Who" asks for a column of names, and so does "where" at the start of a question."""
        keys, columns = self._matcher.keys, self._lookup.columns
        is_asking = all(key in self._matcher.library.keywords("words:query.before-who") for key in keys[:at])
        is_asking &= keys[at] == "who" or (keys[at] == "where" and keys[at + 1] in ("did", "do", "does"))
        if is_asking and (found := columns.named_by(keys[at])):
            yield _NAME, Token("column", at, at + 1, "who", columns=tuple(found))

    def _stand_ins(self, at: int) -> _Priced:
        """A column that the file has in place of the one that a word asks for."""
        key, lookup = self._matcher.keys[at], self._lookup
        columns, word = lookup.columns, singular(key)
        if (
            key in ("hours", "time")
            and columns.worked
            and not any(own == (word,) for own in columns.parts.values())
        ):
            is_own_unit = key == "time" or conditions.unit_of(columns.worked, columns) == "h"
            yield from [(_NAME, Token("column", at, at + 1, columns=(columns.worked,)))] * is_own_unit
        found: list[Column | None] = []
        if word in (columns.names("clients") if columns.is_log else ("name",)):
            found += columns.named_by("who")
        elif word in ("customer", "buyer") and not (lookup.named(key).columns or lookup.rows_called(word)):
            found.append(columns.of_role("email"))
        for column in filter(None, found[:1]):
            note, is_plural = f'read "{key}" as the column {column.heading}', key != word or key == "people"
            yield _MENTION, Token("column", at, at + 1, "akin", {}, (column,), is_plural, note=note)

    def _numbered_columns(self, at: int) -> _Priced:
        columns = self._lookup.columns
        is_numbered = not (columns.is_log or columns.tables[1:])  # a log's are those of plain text
        for end, _, term in self._matcher.terms("terms:query.numbered", at) if is_numbered else ():
            numbers = _numbers_of(term, len(columns.all))
            if numbers and all(0 < number <= len(columns.all) for number in numbers):
                chosen = tuple(columns.all[number - 1] for number in numbers)
                kind, cost = ("again", _AKIN) if term.meaning == "again" else ("columns", _COLUMN)
                yield cost, Token(kind, at, end, columns=chosen, is_labelled=True)

    def _single_words(self, at: int) -> _Priced:
        word, lookup = self._matcher.words[at], self._lookup
        columns, key = lookup.columns, word.key
        if key and (table := lookup.rows_called(singular(key))):
            detail = "money" * (singular(key) in columns.names("money"))
            first = tuple(column for column in columns.all if column.table is table)[:1]
            yield (
                _ROWS + 2 * (key == singular(key)),
                Token("rows", at, at + 1, detail, {}, first, key != singular(key)),
            )
        elif key.endswith("ed") and (lookup.rows_called(key[:-1]) or lookup.rows_called(key[:-2])):
            yield _TERM_COSTS["soft"], Token("soft", at, at + 1)  # "the amount invoiced", of invoices.csv
        if (network := _network_of(word.text)) and (address := columns.of_role("address")):
            yield _NAME, Token("test", at, at + 1, "starts", {"text": network}, (address,))
        role = "path" if word.text.startswith("/") else "address" if re.fullmatch(_ADDRESS, word.text) else ""
        if role and (column := columns.of_role(role)):
            yield _NAME, Token("value", at, at + 1, word.text, columns=(column,))
        if negated := re.fullmatch(r"(?:un|in|dis)([a-z]{3,})", key):
            found = lookup.named(negated[1]).columns or lookup.akin(negated[1])
            if key.startswith("un") and not lookup.holding(key) and (holding := lookup.holding(negated[1])):
                yield (
                    _AKIN - 1,
                    Token("unvalue", at, at + 1, next(iter(holding.values())), {}, tuple(holding)),
                )
            if len(found) == 1 and (found[0].flag or "" in found[0].cells):
                yield _AKIN, Token("uncolumn", at, at + 1, columns=tuple(found))

    def _phrases(self, at: int, end: int, may_guess: bool) -> _Priced:
        matcher, lookup = self._matcher, self._lookup
        text = matcher.words[at].text if end == at + 1 else matcher.typed(at, end)
        is_term = values.is_term(matcher, at)
        is_plural = singular(text.lower()) != text.lower() and "'" not in text
        named, holding = lookup.named(text), lookup.holding(text)
        # "Total amount" is no name for `amount`, but "net price" is one for `Net price (EUR)`.
        is_own_word = all(matcher.keys[at] in parts_of(column.heading) for column in named.columns)
        may_name = named.distance == EXACT or end == at + 1 or is_own_word or not self._is_term(at, "figure")
        if named.columns and may_name:
            is_plural &= not re.search(
                rf"{re.escape(text.lower()[-4:])}(?![a-z])", named.columns[0].heading.lower()
            )
            detail = "rows" * (is_plural and end == at + 1 and self._is_term(at, "rows"))
            cost = _COLUMN + named.distance * (4 if holding else 1 + (is_term and end == at + 1))
            following = matcher.keys[end]  # "total count", "total order cost"
            is_function = self._is_term(at, "figure") and (
                lookup.named(following).columns or lookup.rows_called(singular(following))
            )
            cost += 4 * bool(is_function or (at == self._start and self._is_term(at, "count")))
            is_first = at == self._start and end == at + 1 and self._is_term(at, "figure")
            if not (is_first and (following in ("of", "for") or lookup.named(following).columns)):
                yield cost, Token("column", at, end, detail, {}, tuple(named.columns), is_plural)
        if holding:
            yield self._value(at, end, text, holding, is_term and end == at + 1)
        is_taken = is_term and end == at + 1 and not self._is_term(at, "format")
        if may_guess and not (named.columns or holding or matcher.words[at].quoted or is_taken):
            yield from self._guesses(at, end, text, is_plural)

    def _is_term(self, at: int, kind: str) -> bool:
        return any(
            term.meaning.startswith(kind) for _, _, term in self._matcher.terms("terms:query.word", at)
        )

    def _value(
        self, at: int, end: int, text: str, holding: dict[Column, str], is_term: bool
    ) -> tuple[int, Token]:
        """One that is also a small word, such as "no", counts only beside its column."""
        matcher, spelling = self._matcher, next(iter(holding.values()))
        is_name = at > 0 and not text.islower() and text in holding.values()
        is_plain = is_name or matcher.words[at].quoted or matcher.keys[at - 1] in _BEFORE_VALUE
        is_small = end == at + 1 and not is_name and self._tells_of_rows(at)
        needs_column: Slots = {"near": True} if text.lower() in _ANSWERS or is_small else {}
        is_plural = len(text) > len(spelling) and "'" not in text
        token = Token("value", at, end, spelling, needs_column, tuple(holding), is_plural)
        return _NAME if is_plain else _VALUE + 6 * is_term, token

    def _tells_of_rows(self, at: int) -> bool:
        """As "all", "first", "top" and "empty" do, whatever the cells hold."""
        matcher = self._matcher
        is_place = any(self._is_term(at, kind) for kind in ("end", "rank", "duplicate"))
        is_blank = any(term.meaning == "blank" for _, _, term in matcher.terms("terms:query.test", at))
        return bool(
            is_place or is_blank or matcher.read("ordinal", at) or matcher.read("terms:query.small", at)
        )

    def _guesses(self, at: int, end: int, text: str, is_plural: bool) -> _Priced:
        """For words that are no heading and no value: a heading that they are like, or text in some cells."""
        matcher, lookup = self._matcher, self._lookup
        found = lookup.akin(text) if end <= at + 3 else []
        if found and not (lookup.columns.is_log and any(lookup.mentioning(text))):
            note = f'read "{text}" as the column {found[0].heading}' * (len(found) == 1)
            yield _AKIN, Token("column", at, end, "akin", {}, tuple(found), is_plural, note=note)
        # A shop may be called as a program is, and a log's messages have any word.
        may_be_any = lookup.columns.is_log or (at and text.istitle()) or money.is_ledger(lookup.columns)
        is_ordinary = end == at + 1 and matcher.library.is_plain_keyword(text) and not may_be_any
        is_term = values.is_term(matcher, at) and not self._is_term(at, "format")
        if len(text) > 2 and not (is_ordinary or is_term):
            for column, form in [*lookup.mentioning(text)][:1]:
                slots: Slots = {"text": form, "guessed": True}
                note = f'read "{text}" as text that {column.heading} contains'
                yield _MENTION, Token("test", at, end, "contains", slots, (column,), form != text, note=note)

    def _free_texts(self, at: int) -> _Priced:
        """What no cell of the sample has must look like a value, or stand where one does."""
        matcher = self._matcher
        is_expected = matcher.keys[at - 1] in matcher.library.keywords("words:query.before-a-text")
        for end, cost, text in matcher.texts("table-text", at) if at else ():
            is_quoted = matcher.words[at].quoted
            is_marked = is_quoted or not text.islower() or any(map(str.isdigit, text))
            marks: Slots = {"quoted": True} if is_quoted else {}
            marks |= {"ordinary": True} if not is_marked and matcher.library.is_plain_keyword(text) else {}
            marks |= {"known": True} if not is_quoted and self._lookup.holding(text) else {}
            if is_marked or is_expected:
                yield _FREE + cost - 3 * is_marked, Token("text", at, end, text, marks)


def _network_of(text: str) -> str:
    """What the addresses of `192.0.2.0/24` or `192.0.2.*` start with."""
    if found := re.fullmatch(rf"({IP})/(?P<bits>8|16|24)", text):
        return "".join(f"{part}." for part in found[1].split(".")[: int(found["bits"]) // 8])
    found = re.fullmatch(r"((?:\d+\.){1,3})[*x](\.[*x])*", text)
    return found[1] if found else ""


def _spelling(number: str) -> Slots:
    """What a number's value doesn't tell: `007` is a code, and no cell should hold `60k`."""
    if re.fullmatch(r"0\d+", number):
        return {"code": number}
    return {"scaled": True} if re.fullmatch(r"(?i)\d.*(k|thousand|million)", number) else {}


def _numbers_of(term: Term, width: int) -> list[int]:
    numbers = [each for name in "ab" for each in listed(term.slots.get(name)) if isinstance(each, int)]
    if any(number > width for number in numbers):
        return []
    match term.meaning, numbers:
        case "range", [first, *_, last]:
            return list(range(first, last + 1))
        case "onwards", [first]:
            return list(range(first, width + 1))
        case "first", [last]:
            return list(range(1, last + 1))
        case "last", _:
            return list(range(width - sum(numbers or [1]) + 1, width + 1))
        case "ends", _:
            return [1, width]
    return numbers
