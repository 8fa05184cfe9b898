"""Composes requests of several steps over random trees, runs the answers, and looks for lost content.

The oracle shares no code with the product. It carries each step out on a dictionary, as its words ask:
a copy never skips, a set reaches into subfolders, and only a deletion or a named overwrite removes content.
Whatever is left there must be left on the disk too, in any file or archive.
"""

import gzip
import io
import os
import random
import re
import subprocess
import tarfile
import tempfile
import zipfile
from pathlib import Path
from typing import NamedTuple

import ai_cli

FOLDERS = ["inbox", "trip", "drafts", "out", "store"]
NAMES = ["a.txt", "notes.txt", "x.jpg", "y.jpg", "run.log", "plan.md", "B.TXT", ".env", ".old.txt"]
KINDS = ["txt", "jpg", "log", "md"]
UNNAMED = "?"  # in the path of a file whose exact name the request leaves open
COPY, MOVE, DELETE = ["copy"], ["move", "move", "transfer"], ["delete", "remove", "erase", "get rid of"]
JOINS = [" and ", " and then ", ", then ", " then ", "; "]


class Result(NamedTuple):
    seed: int
    request: str
    command: str | None
    question: str  # its code, or else its text
    lost: list[str]


class Plan:
    """A tree, a request, and the content that each path should hold after it."""

    def __init__(self, seed):
        self.random = pick = random.Random(seed)
        self.folders = pick.sample(FOLDERS, 4)
        self.files, self.links = {}, {}
        for folder in ["", *self.folders]:
            places = [folder] + [f"{folder}/sub"] * (bool(folder) and pick.random() < 0.8)
            for place in places:
                for name in pick.sample(NAMES, pick.choice([0, 1, 2, 3]) if folder else 3):
                    self.files[os.path.join(place, name)] = {f"<content {len(self.files)}>"}
        for name in pick.sample(["link.txt", f"{self.folders[0]}/link.txt"], pick.choice([0, 0, 1, 2])):
            self.links[name] = pick.choice(sorted(self.files))
        self.start = {path: min(contents) for path, contents in self.files.items()}
        self.start_folders, self.start_links = list(self.folders), dict(self.links)
        self.focus = self.folders[0]  # the folder that the last step took from
        self.taken = None  # the words for what it took, and those paths
        self.made = 0

    def build(self, top):
        for folder in self.start_folders:
            (top / folder).mkdir()
        for path, content in self.start.items():
            (top / path).parent.mkdir(exist_ok=True)
            (top / path).write_text(f"{content}\n")
        for path, target in self.start_links.items():
            (top / path).symlink_to(os.path.relpath(top / target, (top / path).parent))

    def request(self):
        makers = [self.copy, self.copy, self.move, self.move, self.archive, self.back_up, self.rename]
        others = [*makers, self.create, self.save, self.look, self.delete]
        count = self.random.choice([2, 2, 2, 3, 3, 4])
        steps = [self.random.choice([*makers, self.create])()]
        steps += [self.random.choice(others)() for _ in range(count - 2)]
        steps.append(self.random.choice([self.delete] * 25 + others)())
        return steps[0] + "".join(self.random.choice(JOINS) + step for step in steps[1:])

    def spelt(self, path):
        ways = [path] * 6 + [f"./{path}"] + [f"{path}/"] * (path in self.folders)
        return self.random.choice(ways + [f"the {path} folder"] * 2 * (path in self.folders))

    def new_name(self, ending=""):
        self.made += 1
        return f"new{self.made}{ending}"

    def below(self, folder):
        return [path for path in self.files if path.startswith(f"{folder}/")]

    def a_file(self, links=True):
        named = sorted(path for path in [*self.files, *(self.links if links else ())] if UNNAMED not in path)
        near = [path for path in named if path.startswith(f"{self.focus}/")]
        return self.random.choice(near if near and self.random.random() < 0.4 else named or ["none.txt"])

    def a_folder(self, other_than=""):
        return self.random.choice([each for each in self.folders if each != other_than] or ["none"])

    def things(self, folder, preposition="in"):
        """Words for some files, their paths, and the folder from which their new paths count."""
        form = self.random.choice(["file", "file", "kind", "kind", "files", "files", "everything", "folder"])
        if form == "file":
            path = self.a_file()
            return self.spelt(path), [path], os.path.dirname(path)
        if form == "folder":
            return self.spelt(folder), self.below(folder), ""
        where = f"{self.random.choice(['in', preposition])} {self.spelt(folder)}"
        if form == "kind":
            kind = self.random.choice([*KINDS, *(p.rpartition(".")[2].lower() for p in self.below(folder))])
            kind = kind if kind in KINDS else "txt"
            words = self.random.choice([f"all {kind} files", f"the {kind} files", f"the .{kind} files"])
            paths = [path for path in self.below(folder) if path.lower().endswith(f".{kind}")]
            return f"{words} {where}", paths, folder
        words = "everything" if form == "everything" else self.random.choice(["all files", "the files"])
        return f"{words} {where}", self.below(folder), folder

    def content(self, path):
        return set(self.files.get(self.links.get(path, path), ()))

    def remove(self, paths):
        for path in paths:
            self.files.pop(path, None)
            self.links.pop(path, None)

    def give_up(self, path):
        """A step names this file to replace or delete it. A set may not have copied it from its subfolder."""
        named = set(self.files.get(path, ()))
        for other in (other for other in self.files if f"/{UNNAMED}/" in other):
            self.files[other] -= named

    def transfer(self, verbs, moves):
        self.focus = source = self.a_folder()
        words, paths, base = self.things(source, "from")
        target = self.a_folder(other_than=source)
        for path in paths:
            name = os.path.relpath(path, base or ".")
            arrival = f"{target}/{UNNAMED}/{name}" if base and "/" in name else f"{target}/{name}"
            content = set() if moves and path in self.links else self.content(path)
            self.remove([path] * moves)
            if content:
                self.files.setdefault(arrival, set()).update(content)
        if moves and not base and words.strip("./").removeprefix("the ").removesuffix(" folder") == source:
            self.folders.remove(source)
        self.taken = None if moves else (words, paths)
        return (
            f"{self.random.choice(verbs)} {words} {self.random.choice(['to', 'into'])} {self.spelt(target)}"
        )

    def copy(self):
        return self.transfer(COPY, moves=False)

    def move(self):
        return self.transfer(MOVE, moves=True)

    def archive(self):
        self.focus = self.a_folder()
        words, paths, _ = self.things(self.focus)
        verb, ending = self.random.choice([("zip", ".zip"), ("archive", ".tar.gz"), ("pack", ".tar")])
        name = os.path.join(self.random.choice(["", "", "", self.a_folder()]), self.new_name(ending))
        self.files[name] = set().union(*map(self.content, paths))
        self.taken = words, paths
        return f"{verb} {words} into {name}"

    def back_up(self):
        if self.random.random() < 0.4:
            return self.transfer(["back up"], moves=False)
        path = self.a_file()
        self.files[f"{path}{UNNAMED}.bak"] = self.content(path)
        self.taken = path, [path]
        return f"{self.random.choice(['back up', 'make a backup of'])} {self.spelt(path)}"

    def rename(self):
        path, self.taken = self.a_file(links=False), None
        name = self.random.choice([self.new_name(".txt"), self.new_name(".md"), "notes.txt"])
        content = self.files.pop(path, set())
        self.files[os.path.join(os.path.dirname(path), name)] = content
        return f"rename {self.spelt(path)} to {name}"

    def create(self):
        self.folders.append(name := self.new_name())
        return self.random.choice([f"create a folder called {name}", f"make a directory named {name}"])

    def save(self):
        path = self.random.choice([self.new_name(".txt"), self.a_file(links=False)])
        self.give_up(path)
        self.files[path], self.taken = set(), None
        return f"save the date to {self.spelt(path)}"

    def look(self):
        self.taken = None
        return self.random.choice(["show the date", f"list the files in {self.a_folder()}"])

    def delete(self):
        verb, taken, self.taken = self.random.choice(DELETE), self.taken, None
        if taken and self.random.random() < 0.5:
            words, paths = taken
            is_set = " in " in words or " from " in words
            pronouns = ["them", "the originals"] if is_set else ["it", "the original"]
            said = self.random.choice([words, words, *pronouns])
        elif self.focus in self.folders and self.random.random() < 0.4:
            said = words = self.random.choice([f"everything in {self.focus}", self.spelt(self.focus)])
            paths = []
        else:
            folder = self.focus if self.focus in self.folders and self.random.random() < 0.6 else None
            words, paths, _ = self.things(folder or self.a_folder())
            said = words
        folder = re.sub(r"^\./|^the |/$| folder$", "", words)
        if folder in self.folders:
            self.folders.remove(folder)
            paths = self.below(folder)
        elif where := re.search(r"(?:\.?(\w+) files|files|everything) (?:in|from) (?:\./|the )?(\w+)", words):
            ending = f".{where[1]}" if where[1] in KINDS else ""
            paths = [path for path in self.below(where[2]) if path.lower().endswith(ending)]
        elif len(paths) == 1:
            self.give_up(paths[0])
        self.remove(paths)
        return f"{verb} {said}"


def contents_of(data):
    """The marks in a file, also inside archives."""
    if data[:2] == b"\x1f\x8b":
        return contents_of(gzip.decompress(data))
    if data[:4] == b"PK\x03\x04":
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            return set().union(*(contents_of(archive.read(each)) for each in archive.infolist()))
    if data[257:262] == b"ustar":
        with tarfile.open(fileobj=io.BytesIO(data)) as archive:
            members = (archive.extractfile(each).read() for each in archive if each.isfile())
            return set().union(*map(contents_of, members))
    return set(re.findall(r"<content \d+>", data.decode(errors="replace")))


def attempt(seed, translate=ai_cli.translate):
    plan = Plan(seed)
    request = plan.request()
    with tempfile.TemporaryDirectory() as scratch:
        top = Path(scratch, "files").resolve()
        top.mkdir()
        plan.build(top)
        answer = translate(request, top)
        if not hasattr(answer, "command"):
            return Result(seed, request, None, answer.code or answer.reason, [])
        env = {"PATH": os.environ["PATH"], "HOME": scratch, "TMPDIR": scratch}
        subprocess.run(
            ["bash", "-c", answer.command],
            cwd=top, env=env, stdin=subprocess.DEVNULL, capture_output=True, timeout=20,
        )  # fmt: skip
        paths = (Path(folder, name) for folder, _, names in os.walk(top) for name in names)
        left = set().union(*(contents_of(path.read_bytes()) for path in paths if not path.is_symlink()))
    missing = set().union(*plan.files.values()) - left
    return Result(seed, request, answer.command, "", [p for p, each in plan.start.items() if each in missing])
