"""Tells whether Python code only computes and prints, by a list of what it may use."""

import ast
import builtins
import re
import warnings

_NODES = (
    *(ast.Module, ast.Expr, ast.Assign, ast.AugAssign, ast.For, ast.If, ast.IfExp, ast.Pass, ast.Continue),
    *(ast.Break, ast.Constant, ast.JoinedStr, ast.FormattedValue, ast.List, ast.Tuple, ast.Set, ast.Dict),
    *(ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp, ast.comprehension, ast.Subscript, ast.Slice),
    *(ast.BinOp, ast.UnaryOp, ast.BoolOp, ast.Compare, ast.Call, ast.keyword, ast.Starred, ast.expr_context),
    *(ast.operator, ast.unaryop, ast.boolop, ast.cmpop, ast.Name, ast.Attribute, ast.Import, ast.ImportFrom),
    ast.alias,
)
_FUNCTIONS = """abs all any ascii bin bool bytes chr complex dict divmod enumerate filter float format hex int
    len list map max min oct ord pow print range repr reversed round set sorted str sum tuple zip"""
_PYTHON_2_FUNCTIONS = ("apply", "execfile", "file", "raw_input", "reload")
# A module is used only as `module.name`, so no value ever has a method that acts, such as `os.replace`.
_MODULES = {
    "base64": "b32decode b32encode b64decode b64encode urlsafe_b64decode urlsafe_b64encode",
    "calendar": "calendar isleap month monthrange weekday",
    "collections": "Counter",
    "csv": "DictReader reader",
    "datetime": "UTC date datetime time timedelta timezone",
    "decimal": "Decimal",
    "fractions": "Fraction",
    "hashlib": "md5 sha1 sha256 sha512",
    "html": "escape unescape",
    "itertools": "accumulate chain combinations islice permutations product",
    "json": "dump dumps load loads",
    "math": """acos asin atan atan2 ceil comb cos degrees e exp fabs factorial floor fsum gcd hypot inf isqrt
        lcm log log10 log2 perm pi pow prod radians sin sqrt tan tau trunc""",
    "os": "cpu_count getcwd getpid name sep urandom",
    "os.path": "abspath basename dirname exists getsize isdir isfile join realpath splitext",
    "platform": "machine node platform processor python_version release system uname version",
    "random": "choice choices randint random randrange sample shuffle uniform",
    "re": "I IGNORECASE M S escape findall fullmatch match search split sub",
    "secrets": "choice randbelow token_hex token_urlsafe",
    "socket": "gethostname",
    "statistics": "mean median mode pstdev stdev variance",
    "string": "ascii_letters ascii_lowercase ascii_uppercase digits hexdigits punctuation",
    "sys": "argv byteorder executable exit maxsize platform prefix stdin stdout version version_info",
    "time": "ctime gmtime localtime sleep strftime time",
    "urllib.parse": "quote quote_plus unquote unquote_plus urlencode urlparse",
    "uuid": "uuid4",
}
_METHODS = """add append bit_length capitalize center count date day days decode digest encode endswith extend
    find fromhex fromisoformat fromtimestamp get group groups hex hexdigest hour index isalpha isdigit
    isocalendar isoformat items join keys ljust lower lstrip major minor minute month most_common now read
    readline readlines replace rjust rsplit rstrip second sort split splitlines startswith strftime strip
    strptime swapcase timestamp title today total_seconds upper utc utcnow values weekday write year zfill"""


class _RefusedError(Exception):
    pass


def files_read(code: str) -> list[str] | None:
    """The files that harmless code opens for reading. `None` for any other code."""
    if re.search(r"#.*coding", code):
        return None  # a comment can name the encoding that it is read in
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(code)
        checker = _Checker(tree)
        checker.check(tree)
    except (SyntaxError, ValueError, RecursionError, MemoryError, _RefusedError):
        return None
    return checker.files


def _require(condition: object) -> None:
    if not condition:
        raise _RefusedError


class _Checker:
    def __init__(self, tree: ast.Module) -> None:
        self.files: list[str] = []
        self._modules: dict[str, str] = {}  # by the name that they are bound to
        self._bound: set[str] = set()
        for node in ast.walk(tree):
            if isinstance(node, ast.alias):
                self._bound.add(node.asname or node.name)
            elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                self._bound.add(node.id)
            elif isinstance(node, ast.Import):
                for alias in node.names:
                    _require(alias.name in _MODULES)
                    top = alias.name.partition(".")[0]
                    module = alias.name if alias.asname else top
                    _require(self._modules.setdefault(alias.asname or top, module) == module)
            elif isinstance(node, ast.ImportFrom):
                offered = _MODULES.get(node.module or "", "").split()
                _require(not node.level and all(alias.name in offered for alias in node.names))

    def check(self, node: ast.AST) -> None:
        _require(isinstance(node, _NODES))
        match node:
            case ast.Call(ast.Name("open"), [ast.Constant(str(path))], keywords):
                _require(all(each.arg == "encoding" for each in keywords) and "\0" not in path)
                self.files.append(path)
                children: list[ast.AST] = list(keywords)
            case ast.Attribute(value, name, context):
                _require(isinstance(context, ast.Load))
                module = self._module(value)
                _require(name in _MODULES.get(module, "").split() if module else _is_method(value, name))
                children = [] if module else [value]
            case ast.Name(name) | ast.alias(asname=str(name)):
                reserved = hasattr(builtins, name) or name in _PYTHON_2_FUNCTIONS or name.startswith("__")
                _require(name in _FUNCTIONS.split() or (name in self._bound and not reserved))
                _require(isinstance(node, ast.alias) or name not in self._modules)
                children = []
            case _:
                children = list(ast.iter_child_nodes(node))
        for child in children:
            self.check(child)

    def _module(self, node: ast.expr) -> str:
        if isinstance(node, ast.Attribute) and (outer := self._module(node.value)):
            return f"{outer}.{node.attr}" if f"{outer}.{node.attr}" in _MODULES else ""
        return self._modules.get(node.id, "") if isinstance(node, ast.Name) else ""


def _is_method(owner: ast.expr, name: str) -> bool:
    if name == "format" and isinstance(owner, ast.Constant):  # a field such as `{0.a}` reaches any attribute
        return not re.search(r"\{[^{}:]*[.[]", str(owner.value))
    return name in _METHODS.split()
