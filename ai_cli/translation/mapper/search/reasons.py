"""Says why a request got no command."""

from ai_cli.translation.intent.words import Word
from ai_cli.translation.mapper.grammar.library import Library
from ai_cli.translation.mapper.grammar.matcher import Matcher
from ai_cli.translation.mapper.grammar.verbs import is_third_person
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.meaning.plan import Earlier
from ai_cli.translation.mapper.meaning.values import Declined
from ai_cli.translation.mapper.slots.names import (
    PRONOUNS,
    RESERVED,
    describes,
    is_among,
    is_extension,
    is_indefinite,
    is_variable,
)
from ai_cli.translation.mapper.slots.paths import looks_like_path


def reason(request: str, words: list[Word], place: int, library: Library, env: Environment) -> Declined:
    """`place` is the offset in the request that no template got past."""
    matcher = Matcher(request, words, library, {}, env, Earlier())
    if matcher.keys[0] == "never" or matcher.keys[:2] == ["do", "not"]:
        return Declined("That says what not to do. Say only what should be done.", "negation")
    furthest = sum(word.start < place for word in words)
    stop = min(furthest, len(words) - 1)
    if matcher.keys[stop] in ("it", "them", "those", "these"):
        return Declined(f'What does "{words[stop].text}" refer to? Name it.', "referent")
    return (
        _unset_variable(words, env)
        or _missing_name(matcher, stop)
        or _missing_quotes(matcher, stop)
        or Declined(_not_understood(matcher, furthest), "not-understood")
    )


def _unset_variable(words: list[Word], env: Environment) -> Declined | None:
    for name in (word.text.partition("/")[0] for word in words):
        if is_variable(name) and not env.place.env.get(name[1:].strip("{}")):
            return Declined(f"The variable {name} is not set.", "unset-variable")
    return None


def _missing_name(matcher: Matcher, stop: int) -> Declined | None:
    """Asks for the name of a thing that is only described, near where the reading stopped."""
    keys, library = matcher.keys, matcher.library
    reach = 3 if keys[stop] in library.vocabulary else 2
    for noun in range(max(stop - 1, 1), min(stop + reach, len(matcher.words))) if stop else ():
        is_format = "." in keys[noun] and describes(matcher, noun)
        is_last = keys[noun + 1] in RESERVED and keys[noun + 1] not in ("named", "called")
        is_thing = is_among(library, keys[noun], "thing", "things")
        is_thing |= is_among(library, keys[noun - 1], "adjective") and is_indefinite(matcher, noun)
        if not (is_last and (is_format or is_thing)):
            continue
        what = "file" if is_format else keys[noun]
        if is_format or describes(matcher, noun - 1):
            word = matcher.words[noun if is_format else noun - 1].text
            message = (
                f'Which {what}? "{word}" only describes it. Name it, with quotes if "{word}" is its name.'
            )
            return Declined(message, "name-needed")
        is_of_kind = is_extension(library, keys[noun - 1]) or (noun == 2 and keys[1] not in RESERVED)
        is_unnamed = keys[noun - 1] in ("another", "some") or (noun <= stop and is_of_kind)
        if is_unnamed or is_indefinite(matcher, noun) or is_indefinite(matcher, noun - 1):
            return Declined(f"Which {what}? Give the name.", "name-needed")
    return None


def _missing_quotes(matcher: Matcher, stop: int) -> Declined | None:
    """Asks about adjacent words that may have been meant as one text or one name."""
    keys, library = matcher.keys, matcher.library

    def is_unexplained(at: int) -> bool:
        return at > 0 and keys[at] not in {*RESERVED, ""} and not is_among(library, keys[at], "before-text")

    first = last = stop if is_unexplained(stop) else stop - 1
    if not is_unexplained(first):
        return None
    while is_unexplained(first - 1):
        first -= 1
    while is_unexplained(last + 1) and not looks_like_path(keys[last]):
        last += 1
    if first == last:
        return None
    text, before = matcher.typed(first, last + 1), keys[first - 1]
    is_object = before in library.keywords("words:wording.verb")
    if is_object and looks_like_path(keys[last]) and not matcher.env.exists(text):
        message = f'There is no "{text}" here. Which file is meant? Put a name of several words in quotes.'
        return Declined(message, "quotes-needed")
    is_searched = before in ("for", "with") and keys[0] in ("search", "replace")
    if is_searched or is_among(library, before, "before-text"):
        return Declined(f'Is "{text}" one text? If so, put it in quotes.', "quotes-needed")
    return None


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
    if furthest < len(words):
        return f'I didn\'t understand "{matcher.typed(stop, len(words))}".'
    if words[-1].key in RESERVED or len(words) == 1:
        return f'Something is missing after "{words[-1].text}". What should follow?'
    return f'The request seems unfinished, or I didn\'t understand "{words[-1].text}" at its end.'
