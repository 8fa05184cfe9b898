"""The folders that a task may change, and the paths that are hidden from it."""

import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress

from ai_cli.agent import repository as git_needs
from ai_cli.agent.tool_chains import ToolChains, upwards
from ai_cli.core import locations
from ai_cli.core.errors import AiCliError, UsageError
from ai_cli.core.paths import is_within, relative
from ai_cli.core.records import Effects, Place
from ai_cli.core.spelling import real_path
from ai_cli.run.bounds import Bounds, has_sandbox
from ai_cli.run.executor import Launch
from ai_cli.run.fence import HOW_TO_TRUST, PROJECT_FOLDER, Fence
from ai_cli.safety.effects.secret_files import is_secret
from ai_cli.safety.masking import is_secret_name, mask_file, secrets_of
from ai_cli.shell.quoting import quote
from ai_cli.undo.state import names_in

_KEYS_AT_HOME = """
    .ssh .gnupg .aws .azure .kube .oci .docker .password-store .pki .ollama/id_ed25519 .terraform.d
    .netrc .pgpass .my.cnf .npmrc .pypirc .git-credentials .vault-token .s3cfg .boto .gem/credentials
    .cargo/credentials .cargo/credentials.toml .m2/settings.xml .gradle/gradle.properties
    .config/gcloud .config/gh .config/glab-cli .config/hub .config/doctl .config/rclone .config/op
    .config/sops .config/git/credentials .config/containers/auth.json .cache/huggingface/token
    .local/share/keyrings .local/share/python_keyring .local/share/kwalletd Library/Keychains
    .mozilla .config/google-chrome .config/chromium .bash_history .zsh_history .local/share/fish/fish_history
"""
_KEYS_OF_THE_SYSTEM = ("/etc/shadow", "/etc/gshadow", "/etc/ssl/private", "/run/secrets")
_NAMING_KEY_FILES = (
    "AWS_SHARED_CREDENTIALS_FILE", "AWS_WEB_IDENTITY_TOKEN_FILE", "AZURE_CONFIG_DIR", "CLOUDSDK_CONFIG",
    "DOCKER_CONFIG", "GNUPGHOME", "GOOGLE_APPLICATION_CREDENTIALS", "KUBECONFIG", "NETRC",
)  # fmt: skip
_NOT_PASSED_ON = ("BASH_ENV", "ENV", "SSH_AUTH_SOCK", "GOOGLE_APPLICATION_CREDENTIALS")
_UNATTENDED = {
    "PAGER": "cat", "GIT_PAGER": "cat", "MANPAGER": "cat", "EDITOR": "false", "VISUAL": "false",
    "GIT_EDITOR": "false", "GIT_TERMINAL_PROMPT": "0", "TERM": "dumb", "NO_COLOR": "1", "CI": "1",
    # Bytecode is judged fresh by the second, and an edit can come sooner than that.
    "PYTHONDONTWRITEBYTECODE": "1", "PYTHONUNBUFFERED": "1",
}  # fmt: skip
_START_UP = (".bashrc", ".bash_profile", ".profile", ".zshrc", ".zshenv", ".zprofile", ".gitconfig")
_OTHER_HOMES = ("/home", "/root", "/Users", "/mnt/c/Users")  # the last is Windows', seen from WSL
_NOBODYS_HOME = r"/|/(bin|sbin|dev|etc|proc|sys|run|var|usr(/s?bin)?)"  # which system accounts are given
_GIT_FILES = (
    r"core\.(excludesfile|attributesfile|hookspath)|commit\.template|init\.templatedir|include.*\.path"
)
_PROBE_SECONDS = 10


class ToolError(AiCliError):
    """A tool call failed. The message is sent to the model."""


class Workspace:
    def __init__(self, root: str, user: Place) -> None:
        self._user = user
        self.root = self._checked(root)
        self.trusted: list[str] = []  # further writable folders
        self.has_network = False

    def trust(self, path: str) -> str:
        if (folder := self._checked(path)) not in (self.root, *self.trusted):
            self.trusted.append(folder)
        return folder

    def untrust(self, path: str) -> str:
        if (folder := self._real(path)) not in self.trusted:
            raise UsageError(f"{folder} is {'the workspace' if folder == self.root else 'not trusted'}")
        self.trusted.remove(folder)
        return folder

    def open_for_task(self, temporary: str, user: Place) -> "TaskWorkspace":
        """Prepares the workspace for one task. `user` is the session's current folder and variables."""
        self._user = user
        folders = (self.root, *self.trusted)
        hidden = [path for key in self._keys() for path in _around(key, (*folders, temporary))]
        hidden += filter(_holds_our_keys, _dotenvs((*folders, self._user.cwd)))
        fence = Fence(folders, temporary, tuple(sorted(set(hidden))), (), (), self.has_network, has_sandbox())
        env = _without_secrets(self._user.env) | _UNATTENDED
        env |= {"PWD": self.root, "TMPDIR": temporary, "XDG_CACHE_HOME": os.path.join(temporary, "cache")}
        return TaskWorkspace(self._user._replace(cwd=self.root, env=env, shell="bash"), fence, self._homes())

    def _checked(self, path: str) -> str:
        folder = self._real(path)
        if not os.path.isdir(folder):
            raise UsageError(f"{path} is not a folder")
        if folder == os.sep or any(is_within(folder, special) for special in ("/dev", "/proc", "/sys")):
            raise UsageError(f"the agent can't work in {folder}; name a project's folder")
        if folder in self._keys() or any(is_within(folder, key) for key in self._keys(with_ours=False)):
            raise UsageError(f"{folder} holds keys or ai-cli's own settings, which are hidden from the agent")
        return folder

    def _real(self, path: str) -> str:
        return real_path(os.path.join(self._user.cwd, os.path.expanduser(path)))

    def _homes(self) -> list[str]:
        """The home folders. ssh goes by the account's home, whatever HOME says."""
        homes = [self._user.env.get("HOME", "")]
        if sys.platform != "win32":
            import pwd

            with suppress(KeyError):
                homes.append(pwd.getpwuid(os.geteuid()).pw_dir)
            with suppress(KeyError):
                homes.append(pwd.getpwnam(self._user.env["SUDO_USER"]).pw_dir)
        return list(dict.fromkeys(real_path(home) for home in homes if os.path.isabs(home)))

    def _keys(self, with_ours: bool = True) -> list[str]:
        paths = [os.path.join(home, name) for home in self._homes() for name in _KEYS_AT_HOME.split()]
        paths += [
            path for name in _NAMING_KEY_FILES for path in self._user.env.get(name, "").split(os.pathsep)
        ]
        paths += _dotenvs(self._homes())
        paths += [locations.config_dir(), locations.data_dir()] if with_ours else []
        return [real_path(path) for path in (*paths, *_KEYS_OF_THE_SYSTEM) if os.path.isabs(path)]


class TaskWorkspace:
    """The workspace during one task."""

    def __init__(self, place: Place, fence: Fence, homes: Sequence[str]) -> None:
        self.place = place
        self.root = place.cwd
        self.folders = (*fence.folders, fence.temporary)
        self._fence = fence
        self._homes = homes
        repository = next((f for f in upwards(self.root) if os.path.lexists(f"{f}/.git")), None)
        every_home = dict.fromkeys([*homes, *map(os.path.realpath, filter(os.path.isdir, _OTHER_HOMES))])
        private = [
            home for home in every_home if not (fence.holds(home) or re.fullmatch(_NOBODYS_HOME, home))
        ]
        tools = ToolChains(homes, private, fence.folders, place.env)
        has_git = repository or any(os.path.exists(path) for path in tools.settings if "git" in path)
        self._git_hooks_and_settings, users_git_files = (
            self._files_of_git(bool(repository)) if has_git else ([], [])
        )
        tools.add(users_git_files)
        self.settings_files = [*tools.settings, *self._git_hooks_and_settings, *users_git_files]
        self._fence = fence._replace(
            homes=tuple(private),
            readable=tuple(sorted(tools.paths)),
            repository=None if repository in private else repository,  # a home folder's is for its dotfiles
            hidden=(*fence.hidden, *_keys_in(path for path in tools.paths if not fence.holds(path))),
        )
        if repository and self._fence.is_private(repository):  # its tracked files are separate mounts
            self.place = place._replace(env={**place.env, "GIT_DISCOVERY_ACROSS_FILESYSTEM": "1"})

    @property
    def fence(self) -> Fence:
        """The access limits, recomputed each time, since an approved step may have added a hook."""
        return self._with_guards(self._fence)

    @property
    def hidden_dotenvs(self) -> list[str]:
        """Those with ai-cli's keys. To a command they are empty, which causes no error that names them."""
        paths = _dotenvs(self._fence.folders) if self._fence.has_sandbox else []
        return [path for path in paths if self.hides(path) and os.path.isfile(path)]

    def fence_for(self, effects: Effects) -> Fence:
        """A command may also write the repository of a linked work tree, a submodule or a subfolder."""
        fence, top = self._fence, self._fence.repository
        folders = git_needs.git_folders(top) if top and fence.has_sandbox and effects.changes_files else ()
        if not top or all(map(fence.holds, folders)) or any(map(fence.hides, folders)):
            return self.fence
        if not fence.holds(top):
            uses_git = any(os.path.basename(program) == "git" for program in effects.started)
            if not (uses_git and (shown := self._with_tracked_files(fence, top))):
                return self.fence
            fence = shown
        fence = fence._replace(folders=(*fence.folders, folders[0]), git_folders=folders)
        return self._with_guards(fence, *git_needs.guarded_in(folders))

    def _with_tracked_files(self, fence: Fence, top: str) -> Fence | None:
        """git would take a hidden file for deleted. Its queries show the model these files anyway."""
        if not fence.is_private(top):
            return fence
        not_ours = f":(exclude,literal){os.path.relpath(self.root, top)}"
        untracked = self.git("-C", top, "ls-files", "-z", "--others", "--directory", "--", ".", not_ours)
        parts = None if untracked is None else git_needs.tracked_parts(top, untracked)
        if parts is None:
            return None
        others = [path for path in git_needs.submodules(top) if not fence.holds(path)]
        return fence._replace(readable=(*fence.readable, *parts), hidden=(*fence.hidden, *others))

    def _with_guards(self, fence: Fence, *more: str) -> Fence:
        paths = [*more, *self._git_hooks_and_settings, *_dotenvs(self._fence.folders)]
        for folder in self._fence.folders:
            paths += [os.path.join(folder, name) for name in (PROJECT_FOLDER, ".git/hooks", ".git/config")]
        # What a hook or a setting links to counts as well.
        paths += [
            os.path.join(path, name) for path in paths if os.path.isdir(path) for name in names_in(path)
        ]
        for home in self._homes:
            names = [name for name in names_in(home) if name[0] == "."] if self._fence.holds(home) else []
            paths += [os.path.join(home, name) for name in (*_START_UP, *names) if name != ".git"]
        real = sorted(path for path in set(map(real_path, paths)) if fence.holds(path))
        outermost = [
            path for path in real if not any(is_within(os.path.dirname(path), other) for other in real)
        ]
        return fence._replace(guarded=tuple(outermost))

    def resolve(self, path: str) -> str:
        """The real path. Raises `ToolError` if the file tools may not use it."""
        if "\0" in path or not path:
            raise ToolError("that is not a path")
        spelt = re.sub(r"^\$\{?TMPDIR\b\}?", lambda _: self._fence.temporary, os.path.expanduser(path))
        real = real_path(os.path.join(self.root, spelt))
        if self._fence.hides(real):
            raise ToolError(f"{path} holds keys or ai-cli's own files, which are hidden from the agent")
        if not self._fence.holds(real):
            raise ToolError(
                f"{path} is outside the workspace, {self.root}. Give a path relative to it, such as"
                f" {os.path.basename(path) or '.'}; or {HOW_TO_TRUST}"
            )
        return real

    def hides(self, path: str) -> bool:
        return self._fence.hides(path)

    def holds(self, path: str) -> bool:
        return self._fence.holds(path)

    def name(self, path: str) -> str:
        return relative(path, self.root)

    def git(self, *words: str) -> str | None:
        """Runs a git query, on the whole repository even if it starts above the workspace.

        `None` outside one.
        """
        return self._git(words, self._fence.with_repository()) if self._fence.repository else None

    def programs_path(self) -> list[str]:
        """Where a probe finds programs. Without a sandbox, that is nowhere that the model can write."""
        return self._path(with_writable=self._fence.has_sandbox)

    def probe(self, command: str) -> tuple[int, str]:
        """Runs a command of our own, which only reads."""
        return self._probe(command, self._fence, self.programs_path())

    def _files_of_git(self, is_in_repository: bool) -> tuple[list[str], list[str]]:
        """The hooks and settings that git obeys here, and the files that the user's own settings name."""
        hooks = self._git(("rev-parse", "--git-path", "hooks"), self._fence) if is_in_repository else None
        listed = self._git(("config", "--list", "--show-scope", "--show-origin", "-z"), self._fence) or ""
        obeyed, named = set((hooks or "").splitlines()), []
        for scope, origin, key, value in re.findall(r"(\w+)\0file:([^\0]*)\0([^\n\0]*)\n?([^\0]*)\0", listed):
            obeyed.add(origin)
            if scope == "global" and re.fullmatch(_GIT_FILES, key):
                start = os.path.dirname(origin) if key.startswith("include") else self.root
                named.append(os.path.join(start, os.path.expanduser(value)))
        return [os.path.join(self.root, path) for path in obeyed], named

    def _git(self, words: Sequence[str], fence: Fence) -> str | None:
        """It sees more than the model's commands do, so it is never a `git` that the model could write."""
        settings = "-c core.fsmonitor=false -c core.quotePath=false -c safe.bareRepository=explicit"
        command = f"GIT_OPTIONAL_LOCKS=0 git {settings} {' '.join(map(quote, words))} 2>/dev/null"
        status, output = self._probe(command, fence, self._path(with_writable=False))
        return None if status else output

    def _path(self, with_writable: bool) -> list[str]:
        folders = filter(os.path.isabs, os.get_exec_path(self.place.env))
        return [f for f in folders if with_writable or not self._fence.holds(os.path.realpath(f))]

    def _probe(self, command: str, fence: Fence, path: Sequence[str]) -> tuple[int, str]:
        place = self.place._replace(env={**self.place.env, "PATH": os.pathsep.join(path)})
        bounds = Bounds(fence._replace(has_network=False), _PROBE_SECONDS, may_write=False)
        status = bounds.run(Launch(command, place))
        captured = bounds.collect()
        if captured.ended_by == "interrupt":
            raise KeyboardInterrupt
        return status, captured.output


def _around(hidden: str, folders: Sequence[str]) -> Iterator[str]:
    """`hidden` or, where it holds one of `folders`, all else in it."""
    if not any(is_within(folder, hidden) for folder in folders):
        yield hidden
    elif hidden not in folders:
        for name in names_in(hidden):
            if not os.path.islink(path := os.path.join(hidden, name)):
                yield from _around(path, folders)


def _keys_in(tool_chains: Iterable[str]) -> Iterator[str]:
    """The credentials at the top of each. Deeper down, such names are libraries' own files."""
    for folder in tool_chains:
        if not os.path.islink(folder):
            paths = (os.path.join(folder, name) for name in (*names_in(folder), "etc/npmrc"))
            for path in paths:
                is_key = is_secret(path) or path.endswith(("/npmrc", "/auth.json", "/auth.toml"))
                if is_key and os.path.isfile(path) and not os.path.islink(path):
                    yield path


def _dotenvs(folders: Sequence[str]) -> list[str]:
    """A folder of that name is a virtual environment."""
    paths = (real_path(os.path.join(folder, ".env")) for folder in folders)
    return [path for path in paths if not os.path.isdir(path)]


def _holds_our_keys(dotenv: str) -> bool:
    with suppress(OSError):
        if os.path.isfile(dotenv):
            with open(dotenv, "rb") as file:
                return bool(re.search(rb"(GEMINI|OLLAMA|OPENAI)_API_KEY *= *\S", file.read(1 << 20)))
    return False


def _without_secrets(environment: Mapping[str, str]) -> dict[str, str]:
    known = secrets_of(environment)
    return {
        name: value
        for name, value in environment.items()
        if not is_secret_name(name) and name not in _NOT_PASSED_ON
        if mask_file(value, "", known) == value or name in ("PATH", "HOME")
    }
