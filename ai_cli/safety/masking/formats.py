"""Tells from a file's name how its values are written."""

import re
from enum import Enum, auto
from functools import lru_cache

from ai_cli.safety.masking.names import word_set


class Format(Enum):
    CODE = auto()  # a bare word is a variable
    SHELL = auto()  # a bare word is a value, which ends at a space
    SETTINGS = auto()  # a bare value runs to the end of its line
    TRANSLATIONS = auto()  # a value is a label
    UNKNOWN = auto()  # output, notes and documents, which may quote any of the others


_CODE = word_set("""py pyi pyx ipynb js mjs cjs jsx ts mts cts tsx vue svelte astro coffee go rs rb rake
    java kt kts scala groovy gradle clj cljs edn php swift m mm c h cc cpp cxx hpp hh ino cs fs vb vbs dart
    lua ex exs erl hs ml pl pm r jl nim zig sol tf tfvars hcl bicep nix sql proto graphql el lisp pas ps1
    psm1""")
_SHELL = word_set("sh bash zsh ksh csh fish bat cmd bashrc zshrc profile bash_profile envrc dockerfile mk")
_SETTINGS = word_set("""env yml yaml ini cfg cnf conf config properties toml json jsonc xml plist service
    npmrc pypirc netrc pgpass htpasswd gitconfig credentials""")
_TRANSLATIONS = (
    r"(?:^|/)(?:locales?|i18n|l10n|langs?|languages|translations?)/|\.(?:pot?|arb|xli?f|xliff|strings|ftl)$"
    r"|(?:^|/)(?:(?:messages|strings)[._-])?(?:en|fr|de|es|it|pt|nl|sv|da|fi|nb|pl|cs|hu|ro|tr|ru|uk|ja|ko|zh)"
    r"(?:[_-][a-z]{2,4})?\.(?:json|ya?ml|properties|toml)$"
)
_NOT_THE_FORMAT = word_set("example sample dist template tmpl tpl j2 in bak orig old local")


@lru_cache(maxsize=1024)
def format_of(path: str) -> Format:
    path = path.lower().replace("\\", "/")
    parts = path.rpartition("/")[2].lstrip(".").split(".")
    while len(parts) > 1 and parts[-1] in _NOT_THE_FORMAT:
        parts.pop()
    if path and re.search(_TRANSLATIONS, path):
        return Format.TRANSLATIONS
    if parts[-1] in _CODE and len(parts) > 1:
        return Format.CODE
    if parts[-1] in _SHELL or parts[0] in ("dockerfile", "containerfile"):
        return Format.SHELL
    return Format.SETTINGS if parts[-1] in _SETTINGS or parts[0] == "env" else Format.UNKNOWN
