"""Checks that a model's command does what was asked, by its effects on the files as they are now.

A failure here stops `--yes` from approving the command, so each check passes if the request is unclear.
"""

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import islice

from ai_cli.core.formatting import some_of
from ai_cli.core.paths import is_within, relative
from ai_cli.core.records import Act, Place, Target
from ai_cli.safety.destruction import irreversible_change, lost_paths, unlisted_loss
from ai_cli.safety.effects import analyse
from ai_cli.translation.generator.request_facts import RequestFacts

_REMOVING = (Act.DELETE, Act.MOVE)
_DECIDES_AS_IT_RUNS = r"(?<!\S)(?:\[\[?|test|if|case|[ef]?grep)\s"
_MOST_WALKED = 20_000


class EffectChecks:
    """Each fault ends the sentence "The command …"."""

    def __init__(self, command: str, facts: RequestFacts, place: Place) -> None:
        self._command = command
        self._facts = facts
        self._cwd = os.path.realpath(place.cwd)
        self.effects = analyse(command, place)
        self._lost = lost_paths(self.effects)

    def faults(self) -> Iterator[str]:
        yield from self._unasked_changes()
        yield from self.broken_exceptions()
        yield from self._other_files()
        yield from self._other_kinds()
        yield from self._other_acts()

    @property
    def is_destructive(self) -> bool:
        return bool(self._lost or unlisted_loss(self.effects))

    @property
    def has_checked_exceptions(self) -> bool:
        """Whether the request's exceptions are names, and all the files that change are known."""
        has_names = self._facts.spared or self._facts.set_apart
        return bool(has_names and self._changed and not self.effects.unforeseen)

    @property
    def names_its_files(self) -> bool:
        """Whether it is given files one by one, and no folder or pattern."""
        is_listed = bool(self.paths) and not any(map(os.path.isdir, self.paths))
        return is_listed and not re.search(r"[*?]", self._command)

    def reaches(self, path: str) -> bool:
        """Whether it works in this folder, on something in it, or on a link that the request means."""
        links = (each for each in self.paths if self._facts.mentions(each))
        return (
            path == self._cwd
            or any(is_within(each, path) for each in self.paths)
            or path in map(os.path.realpath, links)
        )

    @cached_property
    def paths(self) -> set[str]:
        """The existing paths that it reads, changes or is given."""
        calls = self.effects.calls
        given = [
            self._facts.resolved(word)
            for call in calls
            for word in (*call.words, *call.reads)
            if self._facts.exists(word)
        ]
        return {*given, *(target.path for target in self._changed)} - {self._cwd}

    @cached_property
    def _changed(self) -> list[Target]:
        """The existing paths that change."""
        lost = set(self._lost)
        return [
            target
            for target in dict.fromkeys(self.effects.targets)
            if target in lost or (target.act in (Act.APPEND, Act.ATTRIBUTES) and os.path.lexists(target.path))
        ]

    def _listed(self, targets: list[Target]) -> str:
        return some_of(list(dict.fromkeys(relative(target.path, self._cwd) for target in targets)))

    def _unasked_changes(self) -> Iterator[str]:
        facts, effects = self._facts, self.effects
        if not facts.only_looks:
            return
        leads = ("to", "into", "onto", ">", ">>") if "compare" not in facts.text else ("into", ">", ">>")
        outputs = {facts.resolved(name) for name in facts.names_after(*leads)}
        new_outputs = {facts.resolved(name) for name in facts.names_after("in", "as")}
        to_a_file = re.search(r"\b(?:to|into|in) an? (?:\w+ )?file\b", facts.text)
        cleared = {target.path for target in effects.targets if target.act in _REMOVING}

        def is_unasked(target: Target) -> bool:
            if target in self._changed:
                return target.act in _REMOVING or target.path not in outputs
            is_scratch = target.path in cleared or (
                target.path.startswith("/tmp/") and not is_within(target.path, self._cwd)
            )
            is_output = to_a_file or target.path in outputs | new_outputs
            return facts.only_shows and not (is_scratch or is_output)

        if any(map(is_unasked, effects.targets)) or (effects.reaches and facts.only_shows):
            yield "changes files, though the request only asks to see something"
        elif loss := unlisted_loss(effects) or (facts.only_shows and irreversible_change(effects)):
            yield f"does more than look ({loss}), though the request only asks to see something"

    def broken_exceptions(self) -> Iterator[str]:
        copied = [Target(each.source, Act.CREATE, each.tree) for each in self.effects.targets if each.source]
        for name, may_change in self._facts.spared.items():
            if self._tests_for(name):
                continue
            hit = (
                [each for each in self._lost if each.act in _REMOVING]
                if may_change
                else self._changed + copied
            )
            if hit := [target for target in hit if self._covers(target, name)]:
                yield f"does not spare {name}, which the request excepts: it acts on {self._listed(hit)}"
        # However it is worded, a file that is named apart from a set is not meant to go with that set.
        for name in self._facts.set_apart:
            is_hit = any(self._covers(target, name) for target in self._lost)
            if is_hit and name not in self._facts.spared and not self._tests_for(name):
                yield f"does not spare {name}, which the request sets apart"

    def _tests_for(self, name: str) -> bool:
        """Whether a condition may spare it. The effects take every branch."""
        return name.lstrip("*") in self._command and re.search(_DECIDES_AS_IT_RUNS, self._command) is not None

    def _covers(self, target: Target, name: str) -> bool:
        path = self._facts.resolved(name)
        if is_within(target.path, path) or (
            target.tree and is_within(path, target.path) and os.path.lexists(path)
        ):
            return True
        if "/" in name:
            return "*" in name and fnmatchcase(target.path, path)
        parts = relative(target.path, self._cwd).split("/")
        if any(
            fnmatchcase(part, name) for part in (parts if is_within(target.path, self._cwd) else parts[-1:])
        ):
            return True
        inside = (entry for _, folders, files in os.walk(target.path) for entry in (*folders, *files))
        return target.tree and any(fnmatchcase(entry, name) for entry in islice(inside, _MOST_WALKED))

    def _other_files(self) -> Iterator[str]:
        facts = self._facts
        named = [name for name in dict.fromkeys(facts.named) if name not in facts.spared]
        paths = {
            path for name in named for path in (facts.resolved(name), os.path.realpath(facts.resolved(name)))
        }
        absent = {os.path.basename(name).lower() for name in named if not facts.exists(name)}

        def is_named(path: str) -> bool:
            return any(is_within(path, each) for each in paths) or os.path.basename(path).lower() in absent

        has_named_output = any(name.lower() not in self._command.lower() for name in absent)
        is_output_open = any(map(is_named, self.paths)) and not has_named_output
        unnamed = [target for target in self._changed if named and not is_named(target.path)]
        others = [target for target in unnamed if not facts.mentions(target.path)]
        if facts.selects_others:
            others = [target for target in unnamed if target.act in _REMOVING and facts.is_confined]
        elif not any(is_named(target.path) for target in self._changed) and is_output_open:
            # What is named is its input, as in "compile main.c", and the rest its output.
            others = [target for target in others if target.act in _REMOVING]
        else:
            derived = tuple(f"{path}." for path in paths)  # such as the `.bak` that sed leaves
            others = [each for each in others if each.act in _REMOVING or not each.path.startswith(derived)]
        if others:
            yield f"changes {self._listed(others)}, though the request names {some_of(named)}"

    def _other_kinds(self) -> Iterator[str]:
        if not (extensions := self._facts.extensions):
            return

        def fits(path: str) -> bool:
            name = relative(path, self._cwd).lower()
            # The log files may also be those in logs/.
            return any(each in name or f"/{each[1:]}s/" in f"/{name}" for each in extensions)

        files = [target for target in self._lost if not os.path.isdir(target.path)]
        others = [target for target in files if not fits(target.path)]
        # In "compile the .c files" they are its input, and the others its output.
        if any(map(fits, self.paths - {each.path for each in files})):
            others = [target for target in others if target.act in _REMOVING]
        if others:
            yield f"changes {self._listed(others)}, though the request is about {some_of(extensions)} files"

    def _other_acts(self) -> Iterator[str]:
        facts, targets = self._facts, self.effects.targets
        removed = [target for target in self._lost if target.act in _REMOVING]
        only_deletes = all(target.act is Act.DELETE for target in targets) and not self.effects.unforeseen
        if removed and only_deletes and (facts.keeps_its_files or facts.edits_text):
            yield f"deletes {self._listed(removed)}, which the request doesn't ask for"
        elif removed and facts.keeps_originals:
            yield f"removes {self._listed(removed)}, though the request keeps the original"
        elif facts.source and (
            hit := [each for each in self._lost if each.path == facts.resolved(facts.source)]
        ):
            yield f"removes or overwrites {self._listed(hit)}, which is only to be copied"
        elif (ends := facts.direction) and self._moves(*ends[::-1]) and not self._moves(*ends):
            yield f"overwrites {relative(ends[0], self._cwd)}, which the request gives as the source"
        elif facts.adds_text and (hit := self._replaced_unread()):
            yield f"replaces all the text of {self._listed(hit)}, though the request only adds to it"
        for kind, number in re.findall(r"\b(pid|process|port) (\d+)\b", facts.text):
            if unlisted_loss(self.effects) and not re.search(rf"(?<!\d){number}(?!\d)", self._command):
                yield f"does not act on {kind} {number}, which the request names"

    def _moves(self, source: str, destination: str) -> bool:
        """Whether it copies or moves the one over the other."""
        return any((target.source, target.path) == (source, destination) for target in self._lost)

    def _replaced_unread(self) -> list[Target]:
        read = {path for call in self.effects.calls for path in call.reads}
        unread = set(self.effects.overwritten) - read
        return [target for target in self._lost if target.path in unread and not target.source]
