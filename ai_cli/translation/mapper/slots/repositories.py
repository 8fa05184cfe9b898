"""What the git repository at hand tells of a request: its branches, and whether it has uncommitted work."""

import os

from ai_cli.translation.mapper.meaning.environment import Environment


def is_branch(env: Environment, name: str) -> bool:
    """Whether it is a branch, here or at origin, and no folder. Asking git would be slower."""
    top = env.place.cwd
    while not env.exists(f"{top}/.git") and top != os.path.dirname(top):
        top = os.path.dirname(top)
    elsewhere = env.text_of(f"{top}/.git").removeprefix("gitdir:").strip().partition("/worktrees/")[0]
    store = os.path.join(top, elsewhere or ".git")
    refs = (f"refs/heads/{name}", f"refs/remotes/origin/{name}")
    return not env.is_folder(name) and any(
        env.is_file(f"{store}/{ref}") or f" {ref}\n" in env.text_of(f"{store}/packed-refs") for ref in refs
    )


def has_uncommitted_work(env: Environment) -> bool:
    from ai_cli.shell import git

    return bool(git.lines(env.place, "status", "--porcelain", "--untracked-files=no"))
