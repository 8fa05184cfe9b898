"""find's `-regex` must fit a whole path. These make one of an expression that is sought as grep would."""

from ai_cli.translation.mapper.meaning.values import Declined

_PIECE = r"(?s)\\.|\[\^?\]?(?:\[:\w+:\]|[^\]])*\]|."


def is_whole(regex: str) -> bool:
    """It means the same whether it is sought in a name or must fit all of it."""
    return regex.startswith(("^", ".*", ".+")) and regex.endswith(("$", ".*", ".+"))


def for_name(regex: str) -> str:
    pieces = _pieces(regex)
    if "/" in pieces:
        raise Declined('A name has no slash. Say "whose path matches".')
    return ".*/" + _padded([_within_name(piece) for piece in pieces], "[^/]")


def for_path(regex: str) -> str:
    return _padded(_pieces(regex), ".")


def _pieces(regex: str) -> list[str]:
    import re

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
