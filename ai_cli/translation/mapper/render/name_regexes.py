"""find's `-regex` must fit a whole path. This makes one of an expression that is sought as grep would."""

import re

from ai_cli.translation.mapper.meaning.values import Declined

_PIECE = r"(?s)\\.|\[\^?\]?(?:\[:\w+:\]|[^\]])*\]|."


def for_whole_path(regex: str, is_for_name: bool, changes: bool) -> str:
    if changes and not (regex.startswith(("^", ".*", ".+")) and regex.endswith(("$", ".*", ".+"))):
        raise Declined(
            "Must that expression fit the whole name? Start it with ^ or .*, and end it with $ or .*",
            "ambiguous",
        )
    pieces = _pieces(regex)
    if is_for_name and "/" in pieces:
        raise Declined('A name has no slash. Say "whose path matches".')
    return ".*/" + _padded(list(map(_within_name, pieces)), "[^/]") if is_for_name else _padded(pieces, ".")


def _pieces(regex: str) -> list[str]:
    pieces: list[str] = re.findall(_PIECE, regex)
    has_other_dialect = any(
        piece[0] == "\\" and (piece[1:].isalnum() or piece[1:] in "(){}|+") for piece in pieces
    )
    has_inner_anchor = (
        "^" in pieces[1:] or "$" in pieces[:-1] or (_has_sides(pieces) and {"^", "$"} & {*pieces})
    )
    if not pieces or pieces[0] in "*+?" or has_other_dialect or has_inner_anchor or "(?" in regex:
        raise Declined("I can match names only with a plain extended regular expression, such as ^a[0-9]+$.")
    return pieces


def _has_sides(pieces: list[str]) -> bool:
    """A `|` outside all brackets."""
    return any(p == "|" and pieces[:at].count("(") == pieces[:at].count(")") for at, p in enumerate(pieces))


def _within_name(piece: str) -> str:
    if piece.startswith("[^"):
        return piece[:-2] + "/-]" if piece.endswith("-]") else piece[:-1] + "/]"
    return "[^/]" if piece == "." else piece


def _padded(pieces: list[str], anything: str) -> str:
    if _has_sides(pieces):
        pieces = ["(", *pieces, ")"]
    runs = ([anything, "*"], [anything, "+"])
    pieces = pieces[1:] if pieces[0] == "^" else pieces if pieces[:2] in runs else runs[0] + pieces
    pieces = pieces[:-1] if pieces[-1:] == ["$"] else pieces if pieces[-2:] in runs else pieces + runs[0]
    return "".join(pieces)
