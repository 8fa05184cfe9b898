"""Requests that the templates fit, and would misread."""

from itertools import pairwise

from ai_cli.translation.intent.words import Word
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.meaning.values import Declined
from ai_cli.translation.mapper.slots.names import RESERVED

_ASIDES = (",", "exactly", "actually", "really", "even", "again", "anyway", "please")
_NO_TERM = RESERVED | {"random", "good", "strong", "secure", "free"}  # these ask for one of the kind
# After a bare "what is", these ask for a state or a value.
_NO_TOPIC = _NO_TERM | {
    "active", "blank", "broken", "dead", "empty", "hidden", "new", "open", "up", "left", "largest", "biggest",
    "date", "time", "today", "tomorrow", "yesterday", "weekday", "hostname", "uptime", "username", "pi",
}  # fmt: skip
_OF_STATES = ("ed", "ing", "able")
_CORRECTIONS = ("actually", "sorry", "oops", "um", "hmm", "well")
_PIPING = ("pipe", "pipes", "send", "sends", "feed", "feeds")
_SCRIPTS = (".sh", ".py", ".pl", ".rb")
_INSTALLS = ("python.requirements", "python.install", "python.install-version", "python.editable")


def objection(words: list[Word], env: Environment) -> str | None:
    keys = [word.key for word in words]
    if _asks_for_meaning(keys, words[-1].text, env):
        return "That asks what a word means, which no command tells."
    if _corrects_itself(keys):
        return "That seems to correct itself. Say only what should be done."
    if any(_has_stray_quote(word, env) for word in words):
        return "A quotation mark there has no partner."
    if any(map(_is_ellipsis, words[1:-1])) and "," in keys:
        return "Write that list out, or as a range such as day{1..7}."
    if _pipes_to_program([word.key or word.text for word in words]):
        return 'Offline, I can\'t pipe into a program. To write a file, say "save".'
    return None


def check_sequence(patterns: list[str]) -> None:
    """Clauses that are each right, and wrong together."""
    for first, second in pairwise(patterns):
        if first == "python.venv" and second in _INSTALLS:
            raise Declined("That would install outside the new environment. Activate it first.")


def _asks_for_meaning(keys: list[str], last: str, env: Environment) -> bool:
    """ "What is a kernel" is not "what is the kernel". The `last` word may name a file or a variable."""
    if "what" not in keys:
        return False
    after = [key for key in keys[keys.index("what") + 1 :] if key not in _ASIDES]
    if after[-1:] in (["is"], ["are"]):
        after.insert(0, after.pop())  # "tell me what a kernel is"
    if len(after) == 2 and after[0] in ("is", "are"):  # "what is swap"
        is_own = env.exists(last) or last in (*env.place.env, "PATH")
        return after[1].isalpha() and not (is_own or after[1] in _NO_TOPIC or after[1].endswith(_OF_STATES))
    if after[:2] not in (["is", "a"], ["is", "an"]):
        return False
    return all(key.replace("-", "").isalpha() and key not in _NO_TERM for key in after[2:])


def _has_stray_quote(word: Word, env: Environment) -> bool:
    """Not the apostrophe of "the users' files", nor a mark that is spoken of alone."""
    text = word.text
    is_stray = text.startswith(("'", '"')) or text.endswith('"') or (text[-1:] == "'" and text[-2:] != "s'")
    return is_stray and not word.quoted and len(text) > 2 and not env.exists(text)


def _is_ellipsis(word: Word) -> bool:
    return word.key in ("...", "\u2026")


def _pipes_to_program(keys: list[str]) -> bool:
    """ "Pipe it to ./report" must not overwrite that script."""
    start = next((at for at, key in enumerate(keys) if key in _PIPING), len(keys))
    return any(key in ("to", "into") and _is_program(path) for key, path in pairwise(keys[start:]))


def _is_program(text: str) -> bool:
    is_command = " " in text and not text.rpartition(".")[2].isalnum()
    return is_command or text.endswith(_SCRIPTS) or (text.startswith("./") and "." not in text[2:])


def _corrects_itself(keys: list[str]) -> bool:
    """ "Delete a.txt, sorry, b.txt" is not about two files."""
    return any(keys[at - 1] == "," and keys[at] in _CORRECTIONS for at in range(3, len(keys) - 1))
