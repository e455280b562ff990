"""Reads what libraries call and what sources include. test_layering.py holds the rules."""
import os
import re
import subprocess
from dataclasses import dataclass, field

# Functions that only compute, and what compilers add by themselves.
PURE = """
    abort malloc calloc realloc free qsort bsearch abs labs llabs v?snprintf v?asprintf v?sscanf
    mem(chr|cmp|cpy|mem|move|rchr|set) bcmp explicit_bzero strerror strto(d|l|ll|ul|ull) stpcpy
    str(cat|chr|cmp|cpy|cspn|dup|len|ncmp|ncpy|ndup|nlen|pbrk|rchr|spn|str|n?casecmp)
    fdelt wcs(chr|len) wcwidth __ctype_get_mb_cur_max hton[ls] ntoh[ls]
    ceil floor l?l?round pow sqrt fmax fmin cJSON_\\w+ __errno_location __ctype_\\w+_loc __assert_fail
    __stack_chk_(fail|guard) _GLOBAL_OFFSET_TABLE_ __(asan|ubsan|aarch64)_\\w+ __popcountdi2 _Unwind_Resume
""".split()
INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*["<]([^">]+)[">]', re.MULTILINE)


@dataclass
class Library:
    """`defined` maps each symbol to the stem of the source that has it."""

    defined: dict = field(default_factory=dict)
    undefined: set = field(default_factory=set)


def read_library(path):
    # With link-time optimisation, nm leaves out the calls that the compiler knows as built-ins, such as fork.
    content = path.read_bytes()
    assert b".gnu.lto_" not in content and b"BC\xc0\xde" not in content, f"{path.name} was built with LTO"
    library = Library()
    source = None
    for line in subprocess.check_output(["nm", "-g", "-P", path], text=True).splitlines():
        if member := re.search(r"([^/\[]+)\.c\.o\]?:$", line):
            source = member[1]
        elif line:
            name, kind = line.split()[:2]
            if kind in "Uwv":
                library.undefined.add(name)
            else:
                library.defined[name] = source
    return library


def plain_name(symbol):
    """The function that the source named: glibc renames them for fortify, large files and new standards."""
    return re.sub(r"^__(?:isoc\d\d_)(\w+)$|^__(\w+)_(?:chk|2)$", r"\1\2", symbol).removesuffix("64")


def forbidden_calls(name, libraries, modules, functions):
    """What library `name` calls beyond `modules` ("base", or one file as "os/clock") and the `functions` patterns."""
    allowed = re.compile("|".join(functions))
    found = set()
    for symbol in libraries[name].undefined - set(libraries[name].defined):
        owners = [(module, library.defined[symbol]) for module, library in libraries.items()
                  if symbol in library.defined]
        if owners:
            found |= {f"{module}/{source}: {symbol}" for module, source in owners
                      if module not in modules and f"{module}/{source}" not in modules}
        elif not allowed.fullmatch(plain_name(symbol)):
            found.add(plain_name(symbol))
    return found


def includes(root):
    """Yields each source's path and each header that it includes; the project's own are relative to `root`."""
    for path in sorted(root.rglob("*.[ch]")):
        for header in INCLUDE.findall(path.read_text()):
            beside = path.parent / header
            resolved = os.path.relpath(beside, root) if beside.exists() else os.path.normpath(header)
            yield path.relative_to(root).as_posix(), resolved
