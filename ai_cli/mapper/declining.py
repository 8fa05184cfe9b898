"""Says why a request got no command."""

from ai_cli.intent.words import Word
from ai_cli.mapper.library import Library
from ai_cli.mapper.names import PRONOUNS, RESERVED, is_variable
from ai_cli.mapper.surroundings import Surroundings


def reason(request: str, words: list[Word], place: int, library: Library, around: Surroundings) -> str:
    furthest = sum(word.start < place for word in words)
    keys = [word.key for word in words]
    if keys[0] == "never" or keys[:2] == ["do", "not"]:
        return "That says what not to do. Say only what should be done."
    for word in words:
        name = word.text.partition("/")[0]
        if is_variable(name) and not around.place.env.get(name[1:].strip("{}")):
            return f"{name} is not set here."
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
