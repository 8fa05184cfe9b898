"""Builds the cache: the tasks' package, a minimal Debian, and a layer for each of the five file systems."""

import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from .sandbox import call, enter_cache, sandbox
from .tasks import CACHE, FILE_SYSTEMS, WHEEL, asset

EXTRAS = "procps openssl openssh-client netbase less file lsof"  # used by tasks, in no Dockerfile


def build() -> None:
    for folder in (CACHE, CACHE / "tmp"):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    enter_cache()
    if not WHEEL.exists():
        call(sys.executable, "-m", "pip", "download", "-q", "--no-deps", "icalfa==0.3.6", "-d", CACHE)
    for name, fill in (("base", _build_base), ("layers", _build_layers)):
        if not Path(name).exists():
            draft = Path(tempfile.mkdtemp(dir="tmp"))
            fill(draft)
            draft.rename(name)


def _build_base(root: Path) -> None:
    call("sh", "-c", "apt-get update -qq; command -v debootstrap || apt-get install -qy debootstrap")
    query = ["apt-get", "indextargets", "--format", "$(CODENAME) $(REPO_URI)", "Label: Debian"]
    suite, mirror = min(subprocess.check_output(query, text=True).splitlines()).split()
    recipes = "".join(asset(f"docker/nl2bash{fs}.Dockerfile") for fs in FILE_SYSTEMS)
    packages = " ".join([EXTRAS, *re.findall(r"(?:install -y|apk add) ([\w -]+)", recipes)]).split()
    call(
        "debootstrap",
        "--variant=minbase",
        f"--include={','.join(sorted(set(packages)))}",
        suite,
        root,
        mirror,
    )
    files = {
        "etc/hosts": "127.0.0.1\tlocalhost\n127.0.1.1\texambox\n",
        "etc/hostname": "exambox\n",
        "etc/resolv.conf": "nameserver 127.0.0.1\n",
        "etc/apt/sources.list": "",
        ".dockerenv": "",
        ".gitignore": asset("docker/docker.gitignore"),
    }
    for name, text in files.items():
        (root / name).unlink(missing_ok=True)
        (root / name).write_text(text)
    call("find", root / "dev", "-type", "c", "!", "-regex", r".*/\(null\|zero\|full\|u?random\)", "-delete")
    call("find", root / "var/cache/apt", root / "var/lib/apt/lists", "-type", "f", "-delete")
    call("find", root / "var/log", "-exec", "touch", "-h", "-d", "2023-01-02", "{}", "+")


def _build_layers(layers: Path) -> None:
    for fs in FILE_SYSTEMS:
        name = f"setup_nl2b_fs_{fs}.sh"
        script = f"printf %s {shlex.quote(asset(f'docker/{name}'))} >{name}; chmod +x {name}; bash {name}"
        with sandbox("base", script + "; echo built") as (run, box):
            if "built" not in run.output:
                raise ValueError(f"could not build file system {fs}: {run}")
            call("cp", "-a", box / "upper", layers / f"fs{fs}")
