"""What the shipped patterns say about themselves is true of their commands."""

import os
import re

import pytest

from ai_cli.core.paths import is_within
from ai_cli.core.records import Act
from ai_cli.safety.effects import analyse
from ai_cli.translation.intent.words import split
from ai_cli.translation.mapper import examples, loading
from ai_cli.translation.mapper.meaning.selection import Selection
from ai_cli.translation.mapper.meaning.values import listed
from ai_cli.translation.mapper.parse import readings
from ai_cli.translation.mapper.render import steps
from ai_cli.translation.mapper.render.commands import as_text

TEMPLATE_SOURCE = r"[{}]|\w\|\w| \| |\[[a-z ]+\]|<[\w.-]+>|\$\("
REMOVALS = {Act.DELETE, Act.MOVE}
ALLOWED_ACTS = {
    "query": set(),
    "delete": REMOVALS | {Act.CREATE, Act.WRITE},  # making the trash folder, and emptying a file
    "copy": set(Act) - REMOVALS,
    "create": set(Act) - REMOVALS,
}


@pytest.fixture(scope="module")
def steps_of_examples():
    """For the last step of each example: its request, pattern, explanation, targets and named paths."""
    library, found = loading.load(), []
    for way in (way for pattern in library.patterns() for way in pattern.ways if way.examples):
        with examples.staged(way) as env:
            for request in way.examples if env.place.shell == "bash" else ():
                clause = readings.read(request, split(request), library, env).parses[0].clauses[-1]
                step, pattern = steps.render(*clause), clause.reading.pattern
                is_opaque = pattern.does.action == "opaque"
                targets = () if is_opaque else analyse(step.command, clause.env.place, 50).targets
                found.append((request, pattern, step.explanation, targets, named_paths(*clause)))
    return found


def named_paths(reading, env):
    does, slots, paths = reading.pattern.does, steps.slots_of(reading, env, is_piped=False), []
    for name in (*does.sources, does.into, does.to):
        for value in listed(slots[name]) if slots.get(name) else ():
            paths += (value.roots or ["."]) if isinstance(value, Selection) else [as_text(value, env)]
    return [os.path.realpath(env.absolute(path)) for path in paths]


def test_no_explanation_or_warning_holds_template_source():
    leaks = []
    for pattern in loading.load().patterns():
        hole = r"\{\[|\]\}|\{(%s)(\|[\w-]+)*\}" % "|".join(pattern.slots)  # noqa: UP031
        for text in (text for way in pattern.ways for text in (way.explain, way.warn)):
            if re.search(TEMPLATE_SOURCE, re.sub(hole, "", text)):
                leaks.append(f"{pattern.id}: {text}")
    assert leaks == []


@pytest.mark.slow
def test_no_slot_brings_template_source_or_shell_code_into_an_explanation(steps_of_examples):
    assert [
        f"{pattern.id}: {explanation}"
        for request, pattern, explanation, _, _ in steps_of_examples
        if (found := re.search(TEMPLATE_SOURCE, explanation)) and found[0] not in request
    ] == []


@pytest.mark.slow
def test_each_action_fits_the_effects_and_a_query_changes_no_file(steps_of_examples):
    """A pattern with `noun`, `lines` or `finds` is a query, unless it has `does`."""
    assert [
        f"{pattern.id}: {request}: {target.act}"
        for request, pattern, _, targets, _ in steps_of_examples
        for target in targets
        if target.act not in ALLOWED_ACTS.get(pattern.does.action, Act)
    ] == []


@pytest.mark.slow
def test_the_targets_lie_within_the_slots_of_does_or_beside_them(steps_of_examples):
    strays = []
    for request, pattern, _, targets, paths in steps_of_examples:
        for target in targets if paths else ():
            is_parent = target.act == Act.CREATE and any(is_within(path, target.path) for path in paths)
            is_beside = any(is_within(target.path, os.path.dirname(path)) for path in paths)
            is_moved_up = target.source in paths and not (pattern.does.into or pattern.does.to)
            if not (is_parent or is_beside or is_moved_up):
                strays.append(f"{pattern.id}: {request}: {target.path}")
    assert strays == []
