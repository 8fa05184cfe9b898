"""Reads the clauses after a selection's noun, and how "and", "or", "not" and "except" join them."""

from collections.abc import Iterator

from ai_cli.translation.mapper.grammar.matcher import VALUE_COST, Match, Matcher, of_class
from ai_cli.translation.mapper.meaning.selection import Selection
from ai_cli.translation.mapper.meaning.values import Qualifiers, Term, only
from ai_cli.translation.mapper.slots.filesets.narrowing import with_term

_SUBJECTS = ("place", "name", "size", "age", "access", "content", "exception")  # the earlier wins a tie
_TABLES = tuple(f"terms:selection.by-{subject}" for subject in _SUBJECTS)
_Clauses = tuple[tuple[str, Term], ...]  # each with its link


def clauses(matcher: Matcher, at: int, of_folders: bool = False) -> Iterator[Match]:
    """One clause or more. A mix of "and", "or" and "except" that can be read two ways isn't read."""
    tables = (*_TABLES, "terms:selection.by-entry") if of_folders else _TABLES
    found: dict[int, tuple[int, _Clauses]] = {at: (0, ())}
    for here in range(at, len(matcher.keys)):
        if here not in found:
            continue
        cost, so_far = found[here]
        if so_far:
            yield here, cost, Qualifiers(so_far)
        for start, link_cost, value in _links(matcher, here):
            link = value.meaning
            is_paused = "," in matcher.keys[here - 1 : start]
            others = (match for table in tables for match in matcher.terms(table, start))
            for end, more, term in (*_of_same_subject(matcher, start, so_far, link), *others):
                starts_anew = link == "or" and matcher.keys[start] in ("that", "which")
                meaning = _attachment(so_far, "or-else" if starts_anew else link, term)
                term, more = _with_lacking(matcher, start, value, term), more + 1
                if of_folders and "lacking" in term.slots:
                    continue  # "without a.txt" spares a file, but says what a folder holds
                if _misfits(link, term, matcher.keys[:start], matcher.keys[start:end]):
                    continue
                if meaning == "" and not is_paused and _may_narrow_exception(matcher, here, so_far, term):
                    continue
                if meaning == "" and _is_inner_place(matcher, here, start, term):
                    term = term._replace(slots=term.slots | {"narrows": "yes"})
                if meaning is not None and (end not in found or cost + link_cost + more < found[end][0]):
                    found[end] = (cost + link_cost + more, (*so_far, (meaning, term)))


def _links(matcher: Matcher, at: int) -> Iterator[Match[Term]]:
    for end, cost, link in of_class(Term, matcher.read_past_filler("terms:selection.link", at)):
        if link.meaning == "gloss":  # as in "doc files (files ending in .doc)"
            kind = matcher.words[max(at - 2, 0)].text.strip("*.").lower()
            is_same = any(word.text.strip("*.").lower() == kind for word in matcher.words[end:])
            if is_same and any(word.text == "(" for word in matcher.words[at:end]):
                yield end, cost + 1, link._replace(meaning="")
        # "Excluding all files, recursively" says nothing against subfolders.
        elif not (link.meaning == "except" and matcher.keys[end].startswith("recurs")):
            yield end, cost, link


def _of_same_subject(matcher: Matcher, at: int, so_far: _Clauses, link: str) -> Iterator[Match[Term]]:
    """After "whose name contains a", both "and contains b" and "but not b" are said of the name too."""
    last = so_far[-1][1] if so_far and link in ("and", "or", "not") else Term("", {})
    if {"that", "which"}.intersection(matcher.keys[max(at - 3, 0) : at]):
        return  # those words go back to the files
    for subject in (subject for subject in ("name", "path") if f"of_{subject}" in last.slots):
        # But in "whose names end in .c and contain main", it is the files that contain it.
        is_alike = last.meaning.endswith("*{names}*")
        is_singular = matcher.keys[at].endswith("s") and last.meaning.endswith("*")
        for end, cost, term in matcher.terms(f"terms:selection.of-{subject}", at):
            if "names" not in term.slots or is_alike or is_singular:
                yield end, cost - 1, term
        is_terse = matcher.keys[at - 2 : at] in (["but", "not"], ["and", "not"])
        if is_terse and last.meaning == f"{subject} *{{names}}*":
            for end, cost, names in matcher.read("texts", at):
                if not any(map(matcher.env.exists, only(str, names))):
                    yield end, cost - VALUE_COST, last._replace(slots=last.slots | {"names": names})


def _misfits(link: str, term: Term, before: list[str], keys: list[str]) -> bool:
    """Whether the words mean something else after this link."""
    return (
        (link not in ("", "and") and term.meaning.startswith("also"))
        # Folders "that have no subfolders" lie at any depth.
        or ("no-folders" in term.meaning and before[-1:] in (["have"], ["has"]))
        # "Not writable by anyone" is more than "not by everyone".
        or (link == "not" and "anyone" in keys)
        # "The home folder of user kim" is another home, and says nothing of who owns the files.
        or (term.meaning.startswith("owner") and keys[0] in ("of", "for") and "home" in before[-3:])
    )


def _is_inner_place(matcher: Matcher, at: int, start: int, term: Term) -> bool:
    """As the second is in "the files in this folder that are in ./src"."""
    roots = only(str, term.slots.get("roots", ()))
    is_relative = roots and not any(root.startswith(("/", "~", "..")) for root in roots)
    return bool(is_relative) and not {"that", "which"}.isdisjoint(matcher.keys[at:start])


def _with_lacking(matcher: Matcher, at: int, link: Term, term: Term) -> Term:
    """Marks a clause that its link opens with "without". ", without node_modules" is a plain exception."""
    slots = link.slots | term.slots
    if matcher.keys[at - 1] == "," and matcher.read("words:selection.usual-folder", at + 1):
        slots.pop("lacking", None)
    return term._replace(slots=slots)


def _may_narrow_exception(matcher: Matcher, at: int, so_far: _Clauses, term: Term) -> bool:
    """In "except jpg files larger than 1MB", the size may well be that of the spared files."""
    if not so_far:
        return False
    (link, last), noun = so_far[-1], matcher.keys[at - 1]
    if "closed" in last.slots:  # what follows "except folders" may describe those
        return not term.meaning.startswith("root")
    is_of_folders = noun.endswith(("folders", "directories", "dirs"))
    is_denied = link in ("not", "except") or "no-folders" in last.meaning
    if term.meaning.startswith(("name", "iname")):  # "excluding subfolders starting with c"
        return is_of_folders and (is_denied or last.meaning.startswith("except"))
    if matcher.keys[at] == "of" and is_of_folders and is_denied:  # "except in the subfolders of test"
        roots = [earlier.slots["roots"] for _, earlier in so_far if "roots" in earlier.slots]
        is_exception = link == "except" or "those" in matcher.keys[:at]
        return term.slots.get("roots") not in roots if roots else is_exception
    is_open = link == "except" or (
        last.meaning.startswith("except") and noun.isalpha() and noun.endswith("s")
    )
    return is_open and term.meaning.startswith(("age", "since", "size", "content", "not since"))


def _attachment(so_far: _Clauses, link: str, term: Term) -> str | None:
    """How a clause attaches to those before it, if in only one way."""
    if not so_far:
        return None if link in ("likewise", "or", "or-else") else link
    last, meaning = so_far[-1][0], so_far[-1][1].meaning
    is_test = not meaning.startswith(("root", "depth", "order", "except", "no"))
    if "bare" in term.slots and meaning.startswith(("name", "iname")):
        return None  # "matching a, b and c in their names" is one list
    if link == "likewise":  # "except a.txt and those in old"
        return "except" if last == "except" or meaning.startswith("except") else None
    # "Not a, or which are b" and "not modified in a year or empty" deny only the first.
    if last == "not" and (link == "or-else" or (link == "or" and meaning.startswith("age"))):
        is_alone = all(earlier.meaning.startswith("root") for _, earlier in so_far[:-1])
        return "or" if is_alone and is_test else None
    if link in ("or", "or-else"):  # "not a or b" means neither
        return last if last in ("not", "except") else "or" if is_test and last != "and" else None
    is_second_place = last == "except" and meaning.startswith("root") and term.meaning.startswith("root")
    return None if is_second_place or (link == "and" and last in ("or", "except")) else link


def with_clauses(selection: Selection, qualifiers: Qualifiers) -> Selection | None:
    result: Selection | None = selection
    for link, term in qualifiers.clauses:
        result = result and with_term(result, term, link)
    return result


def qualified(matcher: Matcher, at: int, selection: Selection) -> Iterator[Match[Selection]]:
    """The selection as it is, and as the clauses at this word narrow it."""
    yield at, 0, selection
    kind = "folder-qualifiers" if selection.type == "folder" else "qualifiers"
    for end, cost, qualifiers in matcher.read_as(Qualifiers, kind, at):
        if narrower := with_clauses(selection, qualifiers):
            yield end, cost, narrower
