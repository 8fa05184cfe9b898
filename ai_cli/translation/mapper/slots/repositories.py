"""What the git repository at hand tells of a request: its branches, its files and what was last done."""

import os

from ai_cli.translation.mapper.meaning.environment import Environment

_SHARED = ("config", "refs/", "packed-refs")  # by all the worktrees


def located(env: Environment, path: str) -> str:
    """`.git/NAME` is that file of the repository, also from a subfolder or a worktree."""
    if not path.startswith(".git/"):
        return path
    top, name = env.place.cwd, path.removeprefix(".git/")
    while not env.exists(f"{top}/.git") and top != os.path.dirname(top):
        top = os.path.dirname(top)
    store = env.text_of(f"{top}/.git").removeprefix("gitdir:").strip() or ".git"
    return os.path.join(top, store.partition("/worktrees/")[0] if name.startswith(_SHARED) else store, name)


def is_branch(env: Environment, name: str) -> bool:
    """Whether it is a branch, here or at origin, and no folder. Asking git would be slower."""
    packed = env.text_of(located(env, ".git/packed-refs"))
    refs = (f"refs/heads/{name}", f"refs/remotes/origin/{name}")
    return not env.is_folder(name) and any(
        env.is_file(located(env, f".git/{ref}")) or f" {ref}\n" in packed for ref in refs
    )


def is_remote(env: Environment, name: str) -> bool:
    return f'[remote "{name}"]' in env.text_of(located(env, ".git/config"))


def is_current(env: Environment, branch: str) -> bool:
    return not env.is_changed and env.text_of(located(env, ".git/HEAD")) == f"ref: refs/heads/{branch}\n"


def has_uncommitted_work(env: Environment) -> bool:
    return bool(_git_lines(env, "status", "--porcelain", "--untracked-files=no"))


def are_conflicted(env: Environment, paths: list[str]) -> bool:
    """Whether these paths have a conflict, and hold no other unstaged change."""
    changes = ("diff-files", "--name-only")
    conflicts = set(_git_lines(env, *changes, "--diff-filter=U", "--", *paths))
    return bool(conflicts) and conflicts == set(_git_lines(env, *changes, "--", *paths))


def is_tracked(env: Environment, *paths: str) -> bool:
    return bool(_git_lines(env, "ls-files", "--", *paths))


def is_deleted(env: Environment, path: str) -> bool:
    """Whether it is gone, and git still has it. A pattern could take other files too."""
    if env.exists(path) or not set(path).isdisjoint("*?[:\\") or not env.exists(located(env, ".git/HEAD")):
        return False
    return is_tracked(env, path) or bool(last_holder(env, path))


def last_holder(env: Environment, path: str) -> str:
    """The newest commit that has this path, or nothing."""
    if _git_lines(env, "ls-tree", "HEAD", "--", path):
        return "HEAD"
    if path.isalpha() and path.islower():  # most likely a mere word, and a long history is slow to search
        return ""
    return "".join(
        f"{it}~1" for it in _git_lines(env, "log", "-1", "--diff-filter=D", "--format=%h", "--", path)
    )


def last_move(env: Environment) -> set[str]:
    """What last moved the current branch: `commit (amend)` in its reflog gives both words."""
    entries = _git_lines(env, "log", "-g", "-2", "--format=%gs", "@{0}", "--")
    if len(entries) < 2 or env.is_changed:
        return set()
    words = entries[0].partition(":")[0].split()
    kinds = {word.strip("()") for word in words if word.startswith("(")}
    return {*words[:1], *("rebase" if kind == "finish" else kind for kind in kinds)}


def is_published_merge(env: Environment) -> bool:
    return bool(_git_lines(env, "rev-parse", "HEAD^2")) and _git_lines(
        env, "rev-list", "--count", "@{u}.."
    ) == ["0"]


def is_just_pushed(env: Environment) -> bool:
    """Whether the branch is as its last push left it, and that push only added commits, none a merge."""
    last = _git_lines(env, "log", "-g", "-1", "--format=%gs", "@{u}", "--")
    others = (("HEAD...@{u}",), ("@{u}..@{u}@{1}",), ("--merges", "@{u}@{1}..@{u}"))
    return last == ["update by push"] and all(
        _git_lines(env, "rev-list", "--count", *it) == ["0"] for it in others
    )


def _git_lines(env: Environment, *words: str) -> list[str]:
    from ai_cli.shell import git

    return git.lines(env.place, "-c", "log.showSignature=false", *words)
