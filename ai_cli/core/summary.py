"""Groups changes as a user thinks of them: moves, other changes to files, and git repositories."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from ai_cli.core.formatting import ARROW, counted, size_text
from ai_cli.core.git_changes import RepositoryChange, git_record, ref_kind, short_name
from ai_cli.core.paths import shortened
from ai_cli.core.records import Change

_MOST_NAMED = 2


class Move(NamedTuple):
    old: str
    new: str
    is_folder: bool
    files: int
    overwrites: bool
    diff: str  # against the file that it overwrites

    @property
    def verb(self) -> str:
        return "renamed" if self.old.rpartition("/")[0] == self.new.rpartition("/")[0] else "moved"

    def ends(self, cwd: str) -> tuple[str, str]:
        slash = "/" * self.is_folder
        return shortened(self.old, cwd) + slash, shortened(self.new, cwd) + slash


class Repository(NamedTuple):
    folder: str  # its `.git`
    files: list[Change]  # those that are not listed one by one
    change: RepositoryChange | None  # unknown where the files are only predicted
    fate: str  # "created" or "deleted", if all of it is

    @property
    def lost_objects(self) -> list[Change]:
        prefixes = f"{self.folder}/objects/", f"{self.folder}/lfs/"
        return [
            c for c in self.files if c.kind == "deleted" and c.path.startswith(prefixes) and not c.is_folder
        ]


class Summary(NamedTuple):
    moves: list[Move]
    files: list[Change]
    repositories: list[Repository]

    def tally(self) -> str:
        """As in "5 moved, 3 deleted (1.2 MB), branch main updated"."""
        git = (phrase for each in self.repositories for phrase in _git_phrases(each, with_ids=False))
        return ", ".join((*self._counts(), *dict.fromkeys(git)))

    def headline(self, cwd: str) -> str:
        """The tally with some names, for where no list follows it."""
        names = [f" {ARROW} ".join(move.ends(cwd)) for move in self.moves[:1]]
        names += [
            shortened(c.path, cwd) + "/" * c.is_folder for c in self.files[: _MOST_NAMED - 2 * len(names)]
        ]
        names += ["..."] * (len(self.moves) + len(self.files) > len(names))
        files = [f"{', '.join(self._counts())}: {', '.join(names)}"] if names else []
        git = [
            phrase for each in self.repositories[:_MOST_NAMED] for phrase in _git_phrases(each, with_ids=True)
        ]
        return "; ".join((*git, *files))

    def _counts(self) -> Iterator[str]:
        for (verb, is_folder), count in Counter((m.verb, m.is_folder) for m in self.moves).most_common():
            yield f"{counted(count, 'folder')} {verb}" if is_folder else f"{count:,} {verb}"
        if overwritten := sum(move.overwrites for move in self.moves):
            yield f"{overwritten:,} overwritten"
        if self.files:
            yield tally_files(self.files)


def summarise(changes: Sequence[Change]) -> Summary:
    arrivals = [c for c in changes if c.move and not all(map(git_record, c.move))]
    vacated = {change.moved_from for change in arrivals}
    moves = sorted(_moves(arrivals, vacated), key=lambda move: (not move.overwrites, move.old))
    if arrivals:
        arrived = {change.path for change in arrivals}
        # A new file may take the name of one that has moved away.
        rest = (
            c for c in changes if c.path not in arrived and (c.kind != "deleted" or c.path not in vacated)
        )
        changes = [c._replace(kind="created") if c.path in vacated else c for c in rest]
    if parents := {path for change in changes for path in change.empty_parents} - vacated:
        changes = sorted((*changes, *(Change(path, "deleted", is_folder=True) for path in parents)))
    repositories = _repositories([change for change in changes if ".git/" in change.path])
    unlisted = {change.path for each in repositories for change in each.files}
    return Summary(moves, [change for change in changes if change.path not in unlisted], repositories)


def tally_files(changes: Sequence[Change]) -> str:
    counts: Counter[str] = Counter()
    sizes: Counter[str] = Counter()
    for kind, group in groupby(changes, attrgetter("kind")):
        row = list(group)
        counts[kind] += sum(map(attrgetter("stands_for"), row))
        sizes[kind] += sum(map(attrgetter("size"), row))
    return ", ".join(
        f"{count:,} {kind}" + (f" ({size_text(sizes[kind])})" if sizes[kind] else "")
        for kind, count in counts.most_common()
    )


def _moves(arrivals: list[Change], vacated: set[str]) -> Iterator[Move]:
    by_ends: defaultdict[tuple[str, ...], list[Change]] = defaultdict(list)
    for change in arrivals:
        by_ends[change.move].append(change)
    for (old, new), members in by_ends.items():
        first = members[0]
        overwrites = first.kind == "modified" and first.path not in vacated
        is_folder, files = first.is_folder or first.path != new, sum(not c.is_folder for c in members)
        yield Move(old, new, is_folder, files, overwrites, first.diff if overwrites else "")


def _repositories(changes: list[Change]) -> list[Repository]:
    by_path = {change.path: change for change in changes}
    records: defaultdict[str, list[Change]] = defaultdict(list)
    fates = {}
    for change in changes:
        if record := git_record(change.path):
            records[record[0]].append(change)
            config = by_path.get(f"{record[0]}/config")
            if record[1] == "HEAD" and config and config.kind == change.kind != "modified":
                fates[record[0]] = change.kind
    for change in changes if fates else ():
        above, git, below = change.path.rpartition(".git/")
        is_a_hook = change.kind == "created" and below.startswith("hooks/") and not below.endswith(".sample")
        if (folder := above + git[:-1]) in fates and not git_record(change.path) and not is_a_hook:
            records[folder].append(change)
    repositories = []
    for folder, files in records.items():
        found = next((RepositoryChange._make(c.repository) for c in files if c.repository), None)
        if found and not found.head[1] and folder not in fates:  # git can't read it any more
            found = None
        if found and not found.config_changed and (config := by_path.get(f"{folder}/config")):
            files.append(config)
        repository = Repository(folder, files, found, fates.get(folder, ""))
        if not (found or repository.fate):
            repository = repository._replace(files=repository.lost_objects)
        repositories += [repository] if repository.files else []
    return repositories


def _git_phrases(repository: Repository, with_ids: bool) -> list[str]:
    if repository.fate:
        return [f"a git repository {repository.fate}"]
    if not (change := repository.change):
        return [f"{counted(len(repository.files), 'git object')} deleted"]
    phrases = []
    for name, old, new in change.refs[:_MOST_NAMED]:
        updated = f"{old[:7]} {ARROW} {new[:7]}" if with_ids else "updated"
        phrases.append(" ".join((*ref_kind(name), "created" if not old else updated if new else "deleted")))
    if len(change.refs) > _MOST_NAMED:
        phrases.append(f"{counted(len(change.refs) - _MOST_NAMED, 'more ref')} changed")
    phrases += [f"{' '.join(ref_kind(old))} renamed" for old, _ in change.renames[:_MOST_NAMED]]
    if change.has_switched:
        phrases.append(f"switched to {short_name(change.head[1])}")
    for stashes, verb in zip(change.stashes, ("dropped", "added"), strict=True):
        phrases += [f"{len(stashes):,} stash{'es' * (len(stashes) > 1)} {verb}"] if stashes else []
    return phrases or ["git's staging area updated" if change.index_changed else "git's records updated"]
