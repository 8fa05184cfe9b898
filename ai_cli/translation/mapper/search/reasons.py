"""Says why a request got no command."""

from ai_cli.translation.intent.words import Word
from ai_cli.translation.mapper.grammar.library import Library
from ai_cli.translation.mapper.grammar.verbs import is_third_person
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.slots.names import PRONOUNS, RESERVED, is_variable
from ai_cli.translation.mapper.slots.paths import looks_like_path

_BEFORE_TEXT = (
    "containing",
    "contain",
    "contains",
    "for",
    "replace",
    "with",
    "text",
    "append",
    "write",
    "saying",
)


def reason(request: str, words: list[Word], place: int, library: Library, env: Environment) -> str:
    """`place` is how far into the request any template got."""
    keys = [word.key for word in words]
    if keys[0] == "never" or keys[:2] == ["do", "not"]:
        return "That says what not to do. Say only what should be done."
    vocabulary, vague = library["vocabulary"], library.keywords("words:asking.vague")
    unknown = [
        at
        for at, word in enumerate(words)
        if word.key.isalpha()
        and (word.key not in vocabulary or word.key in vague)
        and word.key not in PRONOUNS
        and not is_third_person(word.key, library)
        if not env.exists(word.text)
    ]
    furthest = sum(word.start < place for word in words)
    stop = min(furthest, len(words) - 1)
    if question := _unset_variable(words, env) or _run_on(request, words, stop, library, env):
        return question
    if keys[stop] in ("it", "them", "those", "these"):
        return f'What does "{words[stop].text}" refer to? Name it.'
    if keys[stop] not in RESERVED and (later := [words[at].text for at in unknown if at >= stop - 1]):
        return "I didn't understand " + ", ".join(f'"{text}"' for text in dict.fromkeys(later)) + "."
    if furthest < len(words):
        return f'I didn\'t understand "{request[words[stop].start : words[-1].end]}".'
    if keys[-1] in RESERVED or len(words) == 1:
        return f'Something is missing after "{words[-1].text}". What should follow?'
    return f'I didn\'t understand "{words[-1].text}" there, or something is missing after it.'


def _unset_variable(words: list[Word], env: Environment) -> str | None:
    names = (word.text.partition("/")[0] for word in words)
    unset = (name for name in names if is_variable(name) and not env.place.env.get(name[1:].strip("{}")))
    return next((f"{name} is not set here." for name in unset), None)


def _run_on(request: str, words: list[Word], stop: int, library: Library, env: Environment) -> str | None:
    """A question, where words with nothing between them may have been meant as one text or one name."""
    verbs = library.keywords("words:wording.verb")

    def is_loose(at: int) -> bool:
        key = words[at].key if 0 < at < len(words) else ""
        return bool(key) and key not in RESERVED and key not in _BEFORE_TEXT

    first = last = stop if is_loose(stop) else stop - 1
    while is_loose(first - 1):
        first -= 1
    while is_loose(last + 1) and not looks_like_path(words[last].text):
        last += 1
    if first >= last or not is_loose(first):
        return None
    text = request[words[first].start : words[last].end]
    before = words[first - 1].key
    if before in verbs and looks_like_path(words[last].text) and not env.exists(text):
        return f'There is no "{text}" here. Which file is meant? Put quotes round a name of several words.'
    if before in _BEFORE_TEXT and (before not in ("for", "with") or words[0].key in ("search", "replace")):
        return f'Is "{text}" one text? If so, put quotes round it.'
    return None
