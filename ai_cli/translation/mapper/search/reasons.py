"""Says why a request got no command."""

from collections.abc import Callable

from ai_cli.translation.intent.words import Word
from ai_cli.translation.mapper.grammar.library import Library
from ai_cli.translation.mapper.grammar.matcher import Matcher
from ai_cli.translation.mapper.grammar.verbs import is_third_person
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.meaning.plan import Earlier
from ai_cli.translation.mapper.meaning.values import Declined
from ai_cli.translation.mapper.slots.names import PRONOUNS, RESERVED, describes, is_among, is_variable
from ai_cli.translation.mapper.slots.path_words import looks_like_path

_ARTICLES = ("a", "an", "the", "my", "another", "some")
_SEARCHES = ("search", "replace")
IsReadable = Callable[[str], bool]


def reason(
    request: str, words: list[Word], place: int, library: Library, env: Environment, is_readable: IsReadable
) -> Declined:
    """`place` is the offset in the request that no template got past.

    A missing name or missing quotes are blamed only if the request can be read once they are supplied.
    """
    matcher = Matcher(request, words, library, {}, env, Earlier())
    keys = matcher.keys
    if keys[0] == "never" or keys[:2] == ["do", "not"]:
        return Declined("That says what not to do. Say only what should be done.", "negation")
    furthest = sum(word.start < place for word in words)
    stop = min(furthest, len(words) - 1)
    if keys[stop] in ("it", "them", "those", "these"):
        return Declined(f'What does "{words[stop].text}" refer to? Name it.', "referent")
    for name in (word.text.partition("/")[0] for word in words):
        if is_variable(name) and not matcher.env.place.env.get(name[1:].strip("{}")):
            return Declined(f"The variable {name} is not set.", "unset-variable")
    return (
        _missing_name(matcher, stop, is_readable)
        or _missing_quotes(matcher, stop, is_readable)
        or Declined(_not_understood(matcher, furthest), "not-understood")
    )


def _replaced(matcher: Matcher, first: int, last: int, text: str) -> str:
    return matcher.request[: matcher.words[first].start] + text + matcher.request[matcher.words[last].end :]


def _missing_name(matcher: Matcher, stop: int, is_readable: IsReadable) -> Declined | None:
    """Asks for the name of a thing that is only described, near where the reading stopped."""
    keys, library = matcher.keys, matcher.library
    for noun in range(max(stop - 1, 1), min(stop + 3, len(matcher.words))):
        is_format = "." in keys[noun] and describes(matcher, noun)
        is_thing = is_format or is_among(library, keys[noun], "thing", "things")
        if not is_thing or keys[noun + 1] not in RESERVED - {"named", "called"}:
            continue
        first = noun
        while first > 1 and keys[first - 1] not in RESERVED:
            first -= 1
        first -= keys[first - 1] in _ARTICLES
        described = [at for at in range(first, noun + 1) if describes(matcher, at)]
        if keys[first - 1] in ("all", "every", "each") or (keys[first] == "the" and not described):
            continue  # a set, or something that was mentioned before
        if any(key not in library.vocabulary for key in keys[first : noun - 1]):
            continue  # the unknown word is the cause
        ending = next((keys[at].lstrip(".") for at in described if "." in keys[at]), "txt")
        names = [f"x1.{ending}", *(() if is_format else ("x1", f"{keys[noun]} x1", f"{keys[noun]} x1, x2"))]
        is_all_read = stop == noun == first + 1 == len(matcher.words) - 1 and keys[first] in ("a", "an")
        if is_all_read or any(is_readable(_replaced(matcher, first, noun, name)) for name in names):
            question = f"Which {'file' if is_format else keys[noun]}? Give the name"
            hint = "".join(f', in quotes if it is "{matcher.words[at].text}"' for at in described[:1])
            return Declined(f"{question}{hint}.", "name-needed")
    return None


def _missing_quotes(matcher: Matcher, stop: int, is_readable: IsReadable) -> Declined | None:
    """Asks about adjacent words that may have been meant as one text or one name."""
    keys, library = matcher.keys, matcher.library

    def is_unexplained(at: int) -> bool:
        return at > 0 and keys[at] not in {*RESERVED, ""} and not is_among(library, keys[at], "before-text")

    first = last = stop if is_unexplained(stop) else stop - 1
    while is_unexplained(first) and is_unexplained(first - 1):
        first -= 1
    while is_unexplained(last) and is_unexplained(last + 1) and not looks_like_path(keys[last]):
        last += 1
    if first == last:
        return None
    text, before = matcher.typed(first, last + 1), keys[first - 1]
    is_name = looks_like_path(keys[last]) and not any(map(looks_like_path, keys[first:last]))
    if is_name and before in library.keywords("words:wording.verb") and not matcher.env.exists(text):
        message = f'There is no "{text}" here. Which file is meant? Put a name of several words in quotes.'
    elif is_among(library, before, "before-text") or (before in ("for", "with") and keys[0] in _SEARCHES):
        message = f'Is "{text}" one text? If so, put it in quotes.'
    else:
        return None
    is_cause = is_readable(_replaced(matcher, first, last, f'"{text}"'))
    return Declined(message, "quotes-needed") if is_cause else None


def _not_understood(matcher: Matcher, furthest: int) -> str:
    """Names the unknown words from the stop on, or else all the words that are left."""
    words, library = matcher.words, matcher.library
    stop = min(furthest, len(words) - 1)
    unknown = [
        f'"{word.text}"'
        for word in words[max(stop - 1, 0) :]
        if word.key.isalpha()
        and (word.key not in library.vocabulary or word.key in library.keywords("words:asking.vague"))
        and not (word.key in PRONOUNS or is_third_person(word.key, library) or matcher.env.exists(word.text))
    ]
    if unknown and matcher.keys[stop] not in RESERVED:
        return f"I didn't understand {', '.join(dict.fromkeys(unknown))}."
    if 0 < furthest < len(words) and looks_like_path(file := words[stop].text) and matcher.env.exists(file):
        return f'I didn\'t understand what to do with {file} in "{matcher.typed(0, len(words))}".'
    if furthest < len(words):
        return f'I didn\'t understand "{matcher.typed(stop, len(words))}".'
    if words[-1].key in RESERVED or len(words) == 1:
        return f'Something is missing after "{words[-1].text}". What should follow?'
    return f'The request seems unfinished, or I didn\'t understand "{words[-1].text}" at its end.'
