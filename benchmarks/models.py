"""Answers requests with a real model at one stage of the generator, for a judge to score.

    python benchmarks/models.py STAGE --model NAME --url URL --cache FOLDER --costs FILE < requests
    python benchmarks/models.py costs --costs FILE

It reads a request a line and prints {"command": ..., "failed_checks": ...} a line. Each request's tokens
and seconds are added to the costs file, and `costs` prints their means. Each stage adds to the one before:

    plain      one sentence of instruction, and the reply read as the product reads it
    prompt     the product's instructions, schema and facts about the folder
    examples   the worked examples
    static     the checks that run nothing, and the retry
    rehearsal  the rehearsal, in the product's sandbox
    sampling   more samples where the first answer fails
    mapper     as in `--mode llm`: the patterns answer first, and their best choice is an example

Replies are cached by model and prompt, each with the time that it took; a new cache folder measures afresh.
Every request stands alone, in the working folder.
"""

import argparse
import hashlib
import json
import sys
import time
from functools import cache
from itertools import islice
from pathlib import Path

from ai_cli.config import from_environment
from ai_cli.core.records import Backend, Place, Proposal
from ai_cli.pipeline.model_query import rehearse
from ai_cli.pipeline.session import Options, Session
from ai_cli.providers import Connection, Message, Prompt, Reply, Tokens, windows
from ai_cli.translation import mapper
from ai_cli.translation.generator import generation, prompt, reply
from ai_cli.translation.generator.examples import SHOWN, with_examples, worked_examples
from ai_cli.translation.generator.generation import generate
from ai_cli.translation.generator.named_files import with_files
from ai_cli.translation.generator.prompt import Question
from ai_cli.translation.generator.shell_text import tidied

STAGES = ("plain", "prompt", "examples", "static", "rehearsal", "sampling", "mapper")
PLAIN = "Translate the request into one bash command. Reply with the command only."
# Each takes a part out of the product's prompt.
PARTS = {
    "rules": lambda: setattr(prompt, "RULES", ""),
    "system": lambda: setattr(prompt.grounding, "machine", lambda _: ""),
    "folder": lambda: setattr(prompt, "_folder", lambda *_, **__: ""),
    "files": lambda: setattr(prompt, "_files", lambda *_: ""),
}


class CachedModel:
    """Stands where the generator takes a connection."""

    is_local = True

    def __init__(self, backend, folder):
        self.name = backend.name
        with Connection(backend) as model:
            self.room = model.room
        self.cost = {}
        self._backend, self._folder = backend, folder

    def ask(self, asked):
        path = self._folder / hashlib.sha256(json.dumps([self._backend.model, asked]).encode()).hexdigest()
        if not path.exists():
            path.write_text(json.dumps(self._fetch(asked)))
        text, cut_off, logprobs, cost = json.loads(path.read_text())
        self.cost = {name: self.cost.get(name, 0) + amount for name, amount in cost.items()}
        return Reply(text, cut_off, logprobs=tuple(map(tuple, logprobs)))

    def _fetch(self, asked):
        with Connection(self._backend) as model:
            start = time.perf_counter()
            replied = model.ask(asked)
        cost = dict(zip(Tokens._fields, replied.tokens, strict=True))
        cost |= {"replies": 1, "seconds": time.perf_counter() - start}
        return replied.text, replied.cut_off, replied.logprobs, cost


def answer_to(request, options, model, session):
    stage, place = STAGES.index(options.stage), session.place
    question = with_files(Question(request), place)
    if options.stage == "mapper":
        offline = mapper.translate(request, place)
        if isinstance(offline, Proposal) or offline.needs_user:
            return offline
        question = with_examples(question._replace(choices=offline.options), place)
    elif stage >= STAGES.index("examples"):
        question = question._replace(
            examples=tuple(islice(worked_examples(request, place), options.examples))
        )
    if stage >= STAGES.index("rehearsal") and not options.static:
        return generate(question, model, place, cache(lambda command: rehearse(command, session)))
    if stage >= STAGES.index("static"):
        return generate(question, model, place)
    plain = Prompt(PLAIN, (Message("user", request),))
    try:
        replied = model.ask(prompt.build(question, place, model.room).prompt if stage else plain)
        return Proposal(tidied(reply.read(replied).command), model.name)
    except reply.UnusableError:
        return None


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("stage", choices=(*STAGES, "costs"))
    parser.add_argument("--backend", default="openai")
    parser.add_argument("--model")
    parser.add_argument("--url")
    parser.add_argument("--cache", type=Path)
    parser.add_argument("--costs", type=Path, required=True)
    parser.add_argument("--without", choices=PARTS, action="append", default=[], help="a part of the prompt")
    parser.add_argument("--examples", type=int, default=SHOWN)
    parser.add_argument("--sure", type=float, default=generation.SURE, help="below it, a command is sampled")
    parser.add_argument("--longest", type=int, default=windows.SHORT_REPLY, help="tokens of a reply")
    parser.add_argument("--static", action="store_true", help="rehearse nothing, as under --print")
    options = parser.parse_args()
    if options.stage == "costs":
        costs = list(map(json.loads, options.costs.read_text().splitlines()))
        names = ("replies", *Tokens._fields, "seconds")
        print(*(f"{name} {sum(cost.get(name, 0) for cost in costs) / len(costs):.1f}" for name in names))
        return

    generation.SURE, windows.SHORT_REPLY = options.sure, options.longest
    for part in options.without:
        PARTS[part]()
    if options.stage in ("static", "rehearsal"):
        generation.SAMPLES = 0
    options.cache.mkdir(exist_ok=True)
    model = CachedModel(Backend(options.backend, options.model, options.url, timeout=900), options.cache)
    session = Session(from_environment(Place.here()), Place.here(), Options("dry-run"))
    for request in sys.stdin.read().splitlines():
        model.cost = {}
        answer = answer_to(request, options, model, session)
        print(json.dumps({name: getattr(answer, name, None) for name in ("command", "failed_checks")}))
        with options.costs.open("a") as file:
            print(json.dumps(model.cost), file=file)


if __name__ == "__main__":
    main()
