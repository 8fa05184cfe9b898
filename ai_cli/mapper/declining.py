"""Says why a request got no command, and which requests near it would get one."""

from ai_cli.intent.words import Word, split
from ai_cli.mapper.clauses import ClauseReader
from ai_cli.mapper.library import Library
from ai_cli.mapper.names import PRONOUNS, RESERVED
from ai_cli.mapper.paths import looks_like_path
from ai_cli.mapper.rendering import render
from ai_cli.mapper.surroundings import Surroundings
from ai_cli.mapper.values import Declined

_SUGGESTIONS = 3
_MOST_TRIED = 8


def reason(request: str, words: list[Word], furthest: int, library: Library, around: Surroundings) -> str:
    keys = [word.key for word in words]
    if keys[0] == "never" or keys[:2] == ["do", "not"]:
        return "That says what not to do. Say only what should be done."
    vocabulary = library["vocabulary"]
    unknown = [
        at
        for at, word in enumerate(words)
        if word.key.isalpha() and word.key not in vocabulary and word.key not in PRONOUNS
        if not around.exists(word.text)
    ]
    # Two words with nothing between them may have been meant as one name or text.
    stop = min(furthest, len(words) - 1)
    is_run_on = stop > 1 and keys[stop] not in RESERVED and keys[stop - 1] not in RESERVED
    is_run_on &= stop == len(words) - 1 or stop in unknown or stop - 1 in unknown
    hint = " Put quotes round a name or a text of several words." if is_run_on else ""
    if furthest >= len(words) and stop not in unknown:
        return f'Something is missing after "{words[-1].text}".{hint or " What should follow?"}'
    if keys[stop] in ("it", "them", "those", "these"):
        return f'What does "{words[stop].text}" refer to? Name it.'
    start = stop - is_run_on
    if keys[stop] not in RESERVED and (later := [words[at].text for at in unknown if at >= start]):
        shown = ", ".join(f'"{text}"' for text in dict.fromkeys(later))
    else:
        shown = f'"{request[words[start].start : words[-1].end]}"'
    return f"I didn't understand {shown}.{hint}"


def suggestions(words: list[Word], library: Library, around: Surroundings) -> tuple[str, ...]:
    """The examples that share the most telling words with the request, one for each pattern."""
    wanted = {word.key.removesuffix("s") for word in words if word.key not in RESERVED} - {""}
    examples = library["examples"]
    shared = [wanted.intersection(w.removesuffix("s") for w in text.lower().split()) for text, _ in examples]
    uses = {key: sum(key in keys for keys in shared) for key in wanted}
    scores = [
        (-sum(uses[key] ** -0.5 for key in keys if not looks_like_path(key)), len(text), text, pattern)
        for keys, (text, pattern) in zip(shared, examples, strict=True)
        if keys
    ]
    best: dict[str, str] = {}
    for score, _, text, pattern in sorted(scores):
        if score and len(best) < _MOST_TRIED:
            best.setdefault(pattern, text)
    answered = (text for text in best.values() if _is_answered(text, library, around))
    return tuple(text for text, _ in zip(answered, range(_SUGGESTIONS), strict=False))


def _is_answered(request: str, library: Library, around: Surroundings) -> bool:
    try:
        clauses = ClauseReader(request, split(request), library).read(around) or []
        return bool([render(clause.reading, clause.around) for clause in clauses])
    except Declined:
        return False
