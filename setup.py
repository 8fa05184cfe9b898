"""Everything but the package layout is in pyproject.toml, which can't both find and remap packages."""

from setuptools import find_packages, setup

setup(
    packages=[*find_packages(include=["ai_cli*"]), "ai_cli.patterns"],
    package_dir={"ai_cli.patterns": "patterns"},
)
