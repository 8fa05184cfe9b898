"""Everything but the package layout is in pyproject.toml, which can't both find and remap packages."""

from tempfile import TemporaryDirectory

from setuptools import find_packages, setup

# setuptools never cleans `build/`, so a second install from a clone would ship files that are long deleted.
with TemporaryDirectory() as build_folder:
    setup(
        packages=[*find_packages(include=["ai_cli*"]), "ai_cli.patterns"],
        package_dir={"ai_cli.patterns": "patterns"},
        options={"build": {"build_base": build_folder}},
    )
