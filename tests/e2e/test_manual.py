"""The installed man pages and completions, against the tables that the program itself reads."""
import json
import os
import re
import subprocess
import sys

import pytest

from support import PREFIX, PROGRAM, SOURCE
from support.link_maps import code_lines, count_code, linked_sources

PAGES = ["holdfast.1", "holdfast-config.5", "holdfast-policy.5"]


def page(name):
    return PREFIX / "share/man" / f"man{name[-1]}" / name


def entries(name):
    """The heads of the page's list items. A mention in passing does not document anything."""
    return re.findall(r"(?m)^\.It (.*)", page(name).read_text())


def keys_in(name):
    return {word for entry in entries(name) if entry.startswith("Cm ") for word in entry.split()[1:] if word != ","}


def found(pattern, source):
    names = set(re.findall(pattern, (SOURCE / source).read_text()))
    assert len(names) > 10, f"{source} no longer has the form that this test reads"
    return names


def commands():
    return found(r'\{COMMAND_\w+,[^"{]*"([a-z ]+)"', "src/ui/cli/table.c")


def flags():
    return found(r'"(--?[A-Za-z][a-z-]*)",\s+(?=NULL|FLAG_|"-h")', "src/ui/cli/table.c")


def schema_keys(schema, above=""):
    members = schema.get("items", schema).get("properties", {})
    for name, member in members.items():
        if "properties" not in member:
            yield above + name
        yield from schema_keys(member, f"{above}{name}.")


def example(name):
    return re.search(r"(?s)\.Sh EXAMPLES\n\.Bd -literal\n(.*?)\.Ed", page(name).read_text())[1]


@pytest.mark.parametrize("name", PAGES)
def test_mandoc_has_no_complaint(name):
    done = subprocess.run(["mandoc", "-Tlint", page(name)], capture_output=True, text=True)
    # It looks for the pages that this one refers to in the system's own manual, where these are not installed.
    assert [line for line in done.stdout.splitlines() if "referenced manual not found" not in line] == []
    assert done.returncode <= 1, done.stderr
    for title, section in re.findall(r"\.Xr (holdfast\S*) (\d)", page(name).read_text()):
        assert page(f"{title}.{section}").exists()


def test_the_manual_has_exactly_the_commands():
    section = page("holdfast.1").read_text().split(".Sh COMMANDS")[1].split(".Sh ")[0]
    assert set(re.findall(r"(?m)^\.It Cm ([a-z]+(?: [a-z]+)?)", section)) == commands()


def test_the_manual_has_exactly_the_flags():
    heads = " ".join(entry for entry in entries("holdfast.1") if entry.startswith("Fl "))
    assert {f"-{name}" for name in re.findall(r"Fl (\S+)", heads)} - {"--"} == flags()


def test_the_manual_has_exactly_the_slash_commands():
    documented = set(re.findall(r"Ic /(\w+)", " ".join(entries("holdfast.1"))))
    assert documented == found(r'(?m)^    \{"(\w+)", ', "src/ui/panes/slash.c")


def test_the_manual_has_every_control_key_of_the_screen():
    table = (SOURCE / "docs/screen.md").read_text().split("## Keys")[1].split("\n## ")[0]
    named = {key for cell in re.findall(r"(?m)^\| ([^|]*)", table) for key in re.findall(r"(?:Ctrl|Alt)-\w+", cell)}
    assert named and named <= set(re.findall(r"[\w-]+", " ".join(entries("holdfast.1"))))


def test_the_policy_page_has_every_key():
    keys = set(schema_keys(json.loads((PREFIX / "share/holdfast/policy.schema.json").read_text())))
    assert keys_in("holdfast-policy.5") == keys


def test_the_config_page_has_every_key():
    documented = {part for key in keys_in("holdfast-config.5") for part in key.split(".")}
    assert found(r'\.name = "(\w+)"', "src/core/store/config_schema.c") - documented == set()


def test_the_examples_are_valid(world):
    world.policy(example("holdfast-policy.5"))
    world.configure(example("holdfast-config.5"))
    assert "deny" in world.holdfast("policy", "explain", "read", "secrets/key", status=0).stdout


BASH = r'''. "$0/bash-completion/completions/holdfast"
COMP_LINE=$1 COMP_POINT=${#1}; _holdfast; printf '%s\n' "${COMPREPLY[@]}"'''
# _describe works only inside the line editor, so this one prints what it is given.
ZSH = r'''_describe() { print -l -- ${${(P)2}%%:*} }; _files() { }; compset() { }
words=("${(@s: :)1}"); CURRENT=$#words; . $0/zsh/site-functions/_holdfast'''
FISH = "source $argv[1]/fish/vendor_completions.d/holdfast.fish; complete -C $argv[2] | cut -f 1"
SHELLS = {"bash": ["bash", "-c", BASH], "zsh": ["zsh", "-fc", ZSH], "fish": ["fish", "--no-config", "-c", FISH]}


@pytest.fixture(params=SHELLS)
def offers(request, world):
    def ask(line):
        environment = world.environment({"PATH": f"{PROGRAM.parent}:{os.environ['PATH']}"})
        done = subprocess.run([*SHELLS[request.param], PREFIX / "share", f"holdfast {line}"], env=environment,
                              cwd=world.workspace, capture_output=True, text=True, check=True, timeout=60)
        return set(done.stdout.split())
    return ask


def test_each_shell_completes_commands(offers):
    assert offers("") == {name.split()[0] for name in commands()}
    assert offers("-C run policy ") == {"check", "explain", "init"}
    assert offers("sessions ex") == {"export"}


def test_each_shell_completes_the_flags_of_the_command_and_their_values(offers, world):
    assert offers("run -") == set(re.findall(r"(?m)^  (?:-h, )?(-[\w-]+)", world.holdfast("run", "--help").stdout))
    assert offers("run --mode a") == {"ask", "auto"}
    assert {word.removeprefix("--mode=") for word in offers("--mode=a")} == {"ask", "auto"}


def test_no_shell_offers_holdfasts_flags_to_another_program(offers):
    assert offers("exec --mo") == {"--mode"}
    assert offers("exec make --mo") == offers("exec -- --mo") == set()


@pytest.mark.sandbox
def test_the_reviewers_page_works_as_written(world):
    text = (SOURCE / "docs/review.md").read_text().replace("/var/tmp", str(world.outside))
    script = "".join(re.findall(r"(?s)```sh\n(.*?)```", text))
    # A line that is said to fail must be refused, and not merely misspelt, which gives status 2.
    script = re.sub(r"(?m)^(.*)# fails$", r'status=0; \1 || status=$?; case $status in 0|2) exit 99; esac', script)
    script += 'test "$status" = 5; test -f note.txt; test ! -e Jenkinsfile; grep -q secrets holdfast.policy.json'
    run = world.holdfast("-exc", script, program="/bin/sh", env={"PATH": f"{PROGRAM.parent}:{os.environ['PATH']}"},
                         status=0, timeout=180)
    assert "swordfish" not in run.stdout


def sources(pattern):
    return [path for top in SOURCE.glob(pattern) for path in [top, *top.rglob("*")] if path.suffix in (".c", ".h")]


@pytest.mark.skipif(sys.platform != "linux", reason="it reads the maps of GNU's linker")
def test_the_architecture_page_places_every_file_and_gives_true_sizes():
    table, rest = (SOURCE / "docs/architecture.md").read_text().split("The rest holds no authority")
    table = table.split("## What is trusted")[1]
    gate = re.search(r"The gate links about ([\d,]+)", table)[1]
    assert code_lines(linked_sources("holdfast-gate")) == pytest.approx(int(gate.replace(",", "")), rel=0.05)
    placed = [path for name in re.findall(r"`(src/\S+)`", rest) for path in sources(name)]
    for names, size in re.findall(r"(?m)^\| (`src/.*?) \|.*\| ([\d,]+) \|$", table):
        files = [path for name in re.findall(r"`(\S+)`", names) for path in sources(name)]
        lines = sum(count_code(path.read_text()) for path in files)
        assert lines == pytest.approx(int(size.replace(",", "")), rel=0.1), names
        placed += files
    assert sorted(placed) == sorted(sources("src"))
