"""Reads from the build what each program links. test_structure.py holds the rules."""
import re
import subprocess
from collections import defaultdict

from .places import LIBRARIES, SOURCE

STRING_OR_COMMENT = re.compile(r'''"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|/\*.*?\*/|//[^\n]*''', re.DOTALL)


def count_code(text):
    """The lines that are neither blank nor only a comment."""
    bare = STRING_OR_COMMENT.sub(lambda found: "\n" * found[0].count("\n") if found[0][0] == "/" else found[0], text)
    return sum(1 for line in bare.splitlines() if line.strip())


def code_lines(sources):
    """Of these sources, each with its header."""
    files = [SOURCE / source[:-1] for source in sources]
    return sum(count_code(path.read_text()) for stem in files
               for path in (stem.with_name(stem.name + ending) for ending in "ch") if path.exists())


def sources_of(target):
    """Of a library, or a program's own."""
    return (LIBRARIES / f"{target}.sources").read_text().split()


def source_of(library, member):
    """A map names no folder, so no two sources of a library may have one name."""
    [source] = [each for each in sources_of(library) if each.endswith(f"/{member}")]
    return source


def programs():
    return sorted(path.stem for path in LIBRARIES.glob("holdfast*.sources"))


def libraries():
    return sorted(LIBRARIES / f"lib{path.stem}.a" for path in LIBRARIES.glob("hf_*.sources"))


def linked_sources(program):
    """The linker's map lists each member that it took from a library."""
    text = (LIBRARIES / f"{program}.map").read_text()
    members = re.findall(r"^lib/lib(hf_\w+)\.a\((\S+)\.o\)", text, re.MULTILINE)
    return {*sources_of(program), *(source_of(*member) for member in members)}


def global_symbols():
    """Each symbol that a source of a library defines or uses, as the source, the name and whether it defines it."""
    for library in libraries():
        for line in subprocess.check_output(["nm", "-g", "-P", "-A", library], text=True).splitlines():
            member, symbol, kind = re.search(r"\[(\S+)\.o\]: (\S+) (\S)", line).groups()
            yield source_of(library.stem.removeprefix("lib"), member), symbol, kind not in "Uwv"


def call_graph():
    """For each source of a library, the other sources whose functions or data it uses."""
    owners, wanted = {}, defaultdict(set)
    for source, symbol, defined in global_symbols():
        if defined:
            owners[symbol] = source
        else:
            wanted[source].add(symbol)
    return {source: {owners[symbol] for symbol in symbols if symbol in owners} for source, symbols in wanted.items()}


def functions_behind(function, folder):
    """The outside functions that `function` can reach. The linker drops all that it cannot."""
    program = folder / "closure"
    subprocess.run(["cc", "-nostdlib", "-shared", "-o", program, f"-Wl,-u,{function}", "-Wl,--gc-sections",
                    "-Wl,--exclude-libs,ALL", "-Wl,--start-group", *libraries(), "-Wl,--end-group"],
                   check=True)
    symbols = [line.split()[:2] for line in subprocess.check_output(["nm", "-P", program], text=True).splitlines()]
    assert function in [name for name, kind in symbols if kind != "U"]
    relocations = subprocess.check_output(["objdump", "-R", program], text=True)
    called = set(re.findall(r"(\w+)(?:@\S+)?$", relocations, re.MULTILINE))
    return {name for name, kind in symbols if kind == "U"} & called
