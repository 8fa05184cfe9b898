"""Joins each condition to the one before it, by how far an "and", an "or" or a "not" reaches."""

from typing import NamedTuple

from ai_cli.translation.mapper.meaning.values import Declined
from ai_cli.translation.mapper.tables import conditions, times
from ai_cli.translation.mapper.tables.columns import UnreadError
from ai_cli.translation.mapper.tables.conditions import Condition
from ai_cli.translation.mapper.tables.draft import Draft, Found
from ai_cli.translation.mapper.tables.tokens import NONE, Token


class Item(NamedTuple):
    condition: Condition  # without its "not"
    token: Token
    link: Token  # the "and" or "or" before it, or `NONE`
    negation: Token  # or `NONE`
    is_clause: bool  # it stands after "where" or "with"
    has_subject: bool  # it names its column


class Chain:
    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self.positive: Condition | None = None  # the last condition, without its "not"
        self.last = NONE  # the token that it came from
        self._scope = ""  # how far the last "except" reaches: over a "list", or a whole "clause"

    def add(self, item: Item) -> Token | None:
        """Gives the token that stands for it, unless it has become part of the one before."""
        token, found, stand_in = item.token, self._draft.found, None
        listed = self.positive if item.link.kind else None
        signed = _signed(item.condition, bool(item.negation.kind))
        is_opposite = listed and item.link.kind == "and" and signed.sql == listed.opposite
        if is_opposite or item.link.detail == "versus":
            self._compare(signed)
        elif listed and (whole := self._with_listed(listed, signed, item)):
            self.positive = whole
            found[-1] = found[-1]._replace(condition=_signed(whole, found[-1].condition.is_negated))
        else:
            self.positive = item.condition
            self._scope = ("clause" if item.is_clause else "list") * (item.negation.detail == "except")
            is_noun = token.kind == "kind" or token.is_plural
            stand_in = token._replace(kind="condition", detail="noun" * is_noun)
            found.append(Found(signed, item.link.kind, stand_in))
        if not (listed and token.kind in ("value", "text") and not item.condition.values):
            self.last = token  # else the list's first test holds for the next item too
        return stand_in

    def _with_listed(self, listed: Condition, signed: Condition, item: Item) -> Condition | None:
        """The two as one, if they are alternatives or the first one's "not" is for both."""
        link, token = item.link.kind, item.token
        if listed.is_choice and signed.is_choice and listed.column == signed.column:
            return conditions.either([listed, signed])
        if self._scope == "clause":
            if listed.sql.startswith("(") and f" {link.upper()} " not in listed.sql:
                raise UnreadError  # "and" beside "or"
            return (conditions.either if link == "or" else conditions.bracketed)([listed, signed])
        is_bare = not (item.has_subject or signed.is_negated or token.follows("is", "with"))
        are_columns = token.kind == self.last.kind == "column"  # "without email and phone"
        is_reached = link == "or" or self._scope or are_columns
        if not (is_bare and is_reached and self._draft.found[-1].condition.is_negated):
            return None
        is_alike = token.kind != "test" or self.last.kind == "test"
        if not is_alike and link == "and":
            raise UnreadError  # "except those in Oslo and over 20"
        is_for_both = is_alike or self._draft.env.either('Is "not" meant for both?', True, False)
        return conditions.either([listed, signed]) if is_for_both else None

    def _compare(self, other: Condition) -> None:
        """For "open vs closed", which asks for a figure of each."""
        draft = self._draft
        last = draft.found[-1]
        if not other.column or other.column != last.condition.column or draft.tokens.first("action"):
            raise UnreadError
        self.positive = conditions.either([last.condition, other])
        draft.found[-1] = last._replace(condition=self.positive)
        is_of_periods = other.column.is_time
        if is_of_periods and not (other.period and other.period == last.condition.period):
            raise UnreadError
        draft.compared.append(times.period_of(other.column, other.period) if is_of_periods else other.column)


def _signed(condition: Condition, is_negated: bool) -> Condition:
    if is_negated and condition.is_unmet and condition.values:  # every row would differ from it
        raise Declined(f"{condition.note[0].upper()}{condition.note[1:]}. Check its spelling.", "no-value")
    return condition.negated() if is_negated else condition
