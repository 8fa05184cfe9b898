"""Puts a declined request as a plain order, by spaCy's parse of it. Needs the extra `nlp` and its model.

Words are moved, and verbs are put in their plain form. The only words left out are those that say
that something is wished for. The grammar then reads the result as strictly as any other request.
"""

import threading
from collections.abc import Callable, Iterator
from functools import cache
from importlib import import_module
from itertools import pairwise
from typing import Any

from ai_cli.translation.intent.words import Word

Token = Any  # spaCy's, which is imported late
Order = list[Token]
Parser = Callable[[list[Word]], list[Token]]


def _set_of(words: str) -> frozenset[str]:
    return frozenset(words.split())


# A parse is too often wrong about what these govern.
_UNSAFE = _set_of("not no never nor neither without unless except if whether why maybe perhaps or rather")
_ASKERS = _set_of("i we you")
# Lemmas of verbs that only say that the next verb is wanted: "I was hoping to…", "would you mind…".
_WISHES = _set_of("want need like love hope wish try mind appreciate ask go plan intend prefer help")
_AUXILIARIES = _set_of("would could can will do be have to please kindly just really")
_PARTICLES = _set_of("up down off out away back over")
_OPENS_QUESTION = _set_of("do does am are is have has")
_RELATIVES = {("that", "is"), ("that", "are"), ("which", "is"), ("which", "are")}
_STAND_IN = "something"

_loading = threading.Lock()


def warm() -> None:
    """Loads the model, which takes about a second. Safe to call from a background thread."""
    _parser()


def sentences(request: str, words: list[Word]) -> Iterator[str]:
    """Other wordings of the request, the nearest first. None without spaCy or its model."""
    if not _is_worth_parsing([word.key for word in words]) or not (parse := _parser()):
        return
    tokens = parse(words)
    first = tokens[0].i
    order = _from_main_verb(tokens)
    if not order:
        return
    verbs = {order[0].i, *(verb.i for verb in order[0].conjuncts if verb.pos_ == "VERB")}

    def spelled(token: Token) -> str:
        word: Word = words[token.i - first]
        if token.text == _STAND_IN or word.quoted:
            return request[word.start : word.end]
        if token.i in verbs:
            return str(token.lemma_).lower()
        is_contraction = word.key != word.text.lower()
        return word.key if is_contraction or (token.i == first and token.pos_ == "DET") else word.text

    seen = {" ".join(word.key or word.text for word in words).lower()}
    for step in (list, _with_particle_first, _without_relative):
        order = step(order)
        sentence = " ".join(map(spelled, order)).replace(" ,", ",")
        if sentence.lower() not in seen:
            seen.add(sentence.lower())
            yield sentence


def _is_worth_parsing(keys: list[str]) -> bool:
    """Whether one of the constructions below may be there. If not, the second of loading is saved."""
    if len(keys) < 2 or _UNSAFE.intersection(keys):
        return False
    return bool(
        _ASKERS.intersection(keys[:3])
        or keys[0].endswith("s")
        or _PARTICLES.intersection(keys[2:])
        or "being" in keys
        or any(pair in _RELATIVES for pair in pairwise(keys))
    )


def _parser() -> Parser | None:
    with _loading:
        return _load()


@cache
def _load() -> Parser | None:
    try:
        package, tokens = import_module("en_core_web_sm"), import_module("spacy.tokens")
    except ImportError:
        return None
    model = package.load(exclude=["ner"])

    def parse(words: list[Word]) -> list[Token]:
        """A token for each word: spaCy's own tokenizer would cut paths and globs apart."""
        texts = [word.key if word.key.isalpha() or word.key == "," else _STAND_IN for word in words]
        texts = ["I" if text == "i" else text for text in texts]
        # The model seldom takes a first word for an order, unless "please" stands before it.
        prefix = [] if {"I", "we", "you"}.intersection(texts) else ["please"]
        return list(model(tokens.Doc(model.vocab, words=prefix + texts)))[len(prefix) :]

    return parse


def _from_main_verb(tokens: list[Token]) -> Order | None:
    """A statement, such as "I deleted it" or "I am deleting it", is no order.

    Nor is a wish that is asked about or past: "do I need to…", "I was going to…".
    """
    keys = [token.lower_ for token in tokens]
    if keys[0] in _OPENS_QUESTION or (
        {"was", "were", "did", "had"}.intersection(keys[:3]) and "hoping" not in keys
    ):
        return None
    is_wish = False
    for at, token in enumerate(tokens):
        lemma = token.lemma_.lower()
        is_last_verb = not any(child.dep_ in ("xcomp", "ccomp") for child in token.rights)
        if lemma in _WISHES and token.pos_ == "VERB" and not is_last_verb:
            if token.tag_ in ("VBD", "VBN"):
                return None
            is_wish = True
        elif token.pos_ == "VERB" and token.dep_ not in ("aux", "amod"):
            is_order = token.tag_ in ("VB", "VBG") if is_wish else at == 0 and token.tag_ in ("VB", "VBZ")
            return tokens[at:] if is_order else None
        elif lemma not in _AUXILIARIES and token.lower_ not in _ASKERS:
            return None
    return None


def _with_particle_first(order: Order) -> Order:
    """Reads "back the logs up" as "back up the logs"."""
    particle = next((token for token in order[2:] if token.dep_ == "prt" and token.head == order[0]), None)
    if particle is None:
        return order
    return [order[0], particle, *(token for token in order[1:] if token != particle)]


def _without_relative(order: Order) -> Order:
    """Reads "processes which are being run by bob" as "processes run by bob"."""
    dropped: set[int] = set()
    for token in order:
        if token.dep_ == "relcl" and token.tag_ in ("VBN", "VBG"):
            before = list(token.lefts)
            if (
                before
                and before[0].tag_ == "WDT"
                and all(t.lower_ in ("is", "are", "being") for t in before[1:])
            ):
                dropped.update(t.i for t in before)
    return [token for token in order if token.i not in dropped]
