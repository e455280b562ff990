"""Every shipped program is built with the usual defences against memory bugs."""
import re
import subprocess
import sys

import pytest

from support import PREFIX
from support.places import BUILD_TYPE

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads ELF files")

PROGRAMS = ["bin/holdfast", *sorted(f"libexec/holdfast/{path.name}" for path in PREFIX.glob("libexec/holdfast/*"))]
# What readelf prints of a program that has each defence.
DEFENCES = {
    "position independence": r"\(FLAGS_1\).*\bPIE\b",
    "read-only relocations": r"\bGNU_RELRO\b",
    "immediate binding": r"\(FLAGS\).*\bBIND_NOW\b",
    "a stack that cannot run": r"\bGNU_STACK\b.* RW +0x",
    "the stack protector": r"\b__stack_chk_fail\b",
    "fortify": r"\b__[a-z]+_chk\b",
}
UNHARDENED = ["-O2", "-fno-pie", "-no-pie", "-fno-stack-protector", "-U_FORTIFY_SOURCE",
              "-Wl,-z,norelro,-z,lazy,-z,execstack"]


def missing_defences(program):
    listing = subprocess.check_output(["readelf", "--wide", "--program-headers", "--dynamic", "--dyn-syms", program],
                                      text=True)
    return {name for name, pattern in DEFENCES.items() if not re.search(pattern, listing)}


@pytest.mark.skipif(BUILD_TYPE == "Debug", reason="fortify needs an optimised build")
@pytest.mark.parametrize("program", PROGRAMS)
def test_a_release_program_has_every_defence(program):
    assert missing_defences(PREFIX / program) == set()


def test_each_defence_is_missed_in_a_program_built_without_it(tmp_path):
    source = "#include <stdio.h>\nint main(int count, char **words) { char text[9]; return sprintf(text, *words, 1); }"
    subprocess.run(["cc", *UNHARDENED, "-o", tmp_path / "soft", "-x", "c", "-"], input=source.encode(), check=True)
    assert missing_defences(tmp_path / "soft") == set(DEFENCES)


def test_the_sandbox_helper_links_nothing_beyond_libc_and_libseccomp():
    listing = subprocess.check_output(["readelf", "--dynamic", PREFIX / "libexec/holdfast/holdfast-sandbox"],
                                      text=True)
    needed = set(re.findall(r"\(NEEDED\).*\[lib([\w+-]+)", listing))
    assert needed - {"seccomp"} == {"c"}
