"""Answers requests with a real model at one stage of the generator, for a judge to score. Runs nothing.

    python benchmarks/models.py STAGE --model NAME --url URL --cache FILE < requests

It reads a request a line and prints {"command": ...} a line. Tokens and seconds go to standard error.
Each stage adds to the one before it:

    plain     one sentence of instruction, and the reply read as the product reads it
    grounded  the product's prompt and schema, without the nearest patterns
    examples  with the nearest patterns
    checks    with the checks and the one retry; the mapper has not read the request
    mapper    as in `--mode llm`: the mapper answers, or shows the model the part that it understood

Replies are cached by model and prompt, each with the time that it took when it was asked, and so
are a request's examples; a new cache file measures afresh. Every request stands alone, in an empty folder.
"""

import argparse
import hashlib
import json
import os
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path

from ai_cli.core.records import Backend, Place, Proposal
from ai_cli.providers import Connection, Message, Prompt, Reply, Tokens
from ai_cli.translation import mapper
from ai_cli.translation.generator import Question, generate, prompt, reply, with_examples
from ai_cli.translation.generator.examples import SHOWN, nearest_examples
from ai_cli.translation.generator.instructions import Example

STAGES = ("plain", "grounded", "examples", "checks", "mapper")
PLAIN = "Translate the request into one bash command. Reply with the command only."
FOLDER = "/home/user"  # named in every prompt, so it must not differ between runs


class CachedModel:
    """Stands where the generator takes a connection."""

    def __init__(self, backend, path):
        self.name = backend.name
        with Connection(backend) as model:
            self.room = model.room
        self.replies, self.fresh, self.seconds, self.spent = 0, 0, 0.0, Tokens()
        self._backend, self._path = backend, path
        lines = path.read_text().splitlines() if path.exists() else ()
        self._known = {entry["key"]: entry for entry in map(json.loads, lines)}

    def ask(self, asked):
        key = hashlib.sha256(json.dumps([self._backend.model, asked]).encode()).hexdigest()
        if key not in self._known:
            self._keep(self._fetch(key, asked))
        entry = self._known[key]
        self.replies += 1
        self.seconds += entry["seconds"]
        self.spent = self.spent.plus(Tokens(*entry["tokens"]))
        return Reply(entry["text"], entry["cut_off"])

    def with_nearest_examples(self, question, place):
        """Those that it first had, so that a change to the patterns doesn't void the replies."""
        key = hashlib.sha256(question.request.encode()).hexdigest()
        if key not in self._known:
            nearest = islice(nearest_examples(question.request, place), SHOWN)
            self._keep({"key": key, "examples": list(nearest)})
        return question._replace(examples=tuple(Example(*each) for each in self._known[key]["examples"]))

    def _keep(self, entry):
        self._known[entry["key"]] = entry
        with self._path.open("a") as file:
            file.write(json.dumps(entry) + "\n")

    def _fetch(self, key, asked):
        with Connection(self._backend) as model:
            start = time.perf_counter()
            text, cut_off, _, tokens = model.ask(asked)
            seconds = time.perf_counter() - start
        self.fresh += 1
        return {"key": key, "text": text, "cut_off": cut_off, "tokens": tokens, "seconds": seconds}


def command_for(request, stage, model, place):
    if stage == "mapper" and isinstance(offline := mapper.translate(request, place), Proposal):
        return offline.command
    question = Question(request)
    if stage == "mapper":
        question = with_examples(question, place)
    elif stage in ("examples", "checks"):
        question = model.with_nearest_examples(question, place)
    if stage in ("checks", "mapper"):
        return getattr(generate(question, model, place), "command", None)
    plain = Prompt(PLAIN, (Message("user", request),))
    try:
        asked = plain if stage == "plain" else prompt.build(question, place, model.room).prompt
        return reply.read(model.ask(asked)).command or None
    except reply.UnusableError:
        return None


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("stage", choices=STAGES)
    parser.add_argument("--backend", default="ollama")
    parser.add_argument("--model", required=True)
    parser.add_argument("--url")
    parser.add_argument("--cache", type=Path, required=True)
    options = parser.parse_args()

    model = CachedModel(Backend(options.backend, options.model, options.url, timeout=900), options.cache)
    place = Place(FOLDER, {"HOME": FOLDER, "USER": "user", "PATH": "/usr/sbin:/usr/bin:/sbin:/bin"})
    requests = sys.stdin.read().splitlines()
    with tempfile.TemporaryDirectory() as home:
        os.environ["AI_CLI_HOME"] = home  # none of the user's own patterns
        for request in requests:
            print(json.dumps({"command": command_for(request, options.stage, model, place)}), flush=True)
    count = len(requests)
    print(
        f"{options.stage}: {count} requests, {model.replies} replies ({model.fresh} not cached);"
        f" a request took {model.spent.prompt / count:.0f} prompt tokens,"
        f" {model.spent.reply / count:.0f} reply tokens and {model.seconds / count:.1f} s",
        file=sys.stderr,
    )


if __name__ == "__main__":
    main()
