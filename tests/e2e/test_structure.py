"""Five folders, five privileges: what each program links, by the linker's own maps."""
import graphlib
import re
import subprocess
import sys
from collections import Counter

import pytest

from support import PREFIX, SOURCE
from support.layers import PURE, plain_name
from support.link_maps import (call_graph, code_lines, count_code, functions_behind, global_symbols, linked_sources,
                               programs)

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it reads the maps of GNU's linker")

# By the same count, what the gate and its backends linked at commit c37482d, when they were one process.
UNDIVIDED_GATE_LINES = 34_103

PROGRAMS_OF = {
    "core": "holdfast-gate holdfast-store",
    "sandbox": "holdfast-tree holdfast-launcher holdfast-sandbox holdfast-reader holdfast-git",
    "net": "holdfast-net holdfast-sinks",
    "tools": "holdfast-agent holdfast-mcp",
    "ui": "holdfast holdfast-screen holdfast-records holdfast-catalog holdfast-editor holdfast-probe",
}
FOLDER_OF = {program: folder for folder, names in PROGRAMS_OF.items() for program in names.split()}
# What every program may link.
SHARED = ("src/core/base/", "src/core/os/", "src/core/proto/")
# What only the gate may: whoever links these can make a permit or write an event.
AUTHORITY = ("src/core/gate/", "src/core/decide/action", "src/core/decide/approvals", "src/core/decide/events")


def shared_libraries(program):
    listing = subprocess.check_output(["ldd", PREFIX / "libexec/holdfast" / program], text=True)
    return set(re.findall(r"^\s*lib([\w+-]+?)(?:-\w+)?\.so", listing, re.MULTILINE))


def cycle_in(graph):
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        return error.args[1][::-1]
    return None


def test_every_program_has_a_folder():
    assert programs() == sorted(FOLDER_OF)


@pytest.mark.parametrize("program", FOLDER_OF)
def test_a_program_links_its_own_folder_and_core_and_nothing_else(program):
    folders = {source.split("/")[1] for source in linked_sources(program) if source.startswith("src/")}
    assert folders == {"core", FOLDER_OF[program]}


@pytest.mark.parametrize("program", FOLDER_OF)
def test_only_the_gate_links_what_decides_and_records(program):
    linked = {source for source in linked_sources(program) if source.startswith(AUTHORITY)}
    assert bool(linked) == (program == "holdfast-gate"), linked


def test_the_agent_links_only_the_shared_library_of_core():
    assert [source for source in linked_sources("holdfast-agent")
            if source.startswith("src/core/") and not source.startswith(SHARED)] == []


def test_the_gate_links_at_most_half_of_what_it_did_undivided():
    sources = linked_sources("holdfast-gate")
    assert {"src/core/decide/judge.c", "src/core/base/json.c", "src/core/gate/agent.c"} <= sources
    assert code_lines(sources) <= UNDIVIDED_GATE_LINES // 2


def test_the_count_leaves_out_comments_and_blank_lines_and_nothing_else():
    assert count_code('/* a\n * b */\n\nint a; /* c */\n// d\nchar *s = "/* e";\nchar c = \'"\';\nint f; /* "*/\n') == 4


def test_the_gate_maps_neither_curl_nor_git_nor_curses():
    heavy = {"curl", "git2", "ncursesw"}
    assert shared_libraries("holdfast-gate") & (heavy | {"tinfo", "ssl", "gnutls"}) == set()
    assert heavy <= shared_libraries("holdfast-net") | shared_libraries("holdfast-screen")


def impure_functions(function, folder):
    """Beyond those that only compute. Patterns and Unicode tables are matched in memory."""
    pure = re.compile("|".join([*PURE, r"pcre2_\w+", "utf8proc_map", "inet_pton", "inet_ntop"]))
    return {name for name in map(plain_name, functions_behind(function, folder)) if not pure.fullmatch(name)}


def test_the_judge_can_reach_no_system_call(tmp_path):
    assert impure_functions("judge_effect", tmp_path) == set()
    assert "write" in impure_functions("events_record", tmp_path)


def test_the_judge_calls_no_function_that_it_is_handed():
    """The linker cannot follow a pointer to a function, so the facts must hold none."""
    headers = ["decide/judge.h", "decide/grants.h", "decide/policy/paths.h", "decide/policy/layer.h", "proto/effect.h",
               "proto/change.h"]
    assert [name for name in headers if re.search(r"\(\*\w+\)\(", (SOURCE / "src/core" / name).read_text())] == []


def test_the_evidence_verifier_uses_the_gates_judge():
    assert "src/core/decide/judge.c" in call_graph()["src/ui/evidence/rejudge.c"]


def test_core_has_no_cycle():
    graph = {source: used for source, used in call_graph().items() if source.startswith("src/core/")}
    assert cycle_in(graph) is None
    assert cycle_in({**graph, "src/core/base/buf.c": {"src/core/decide/action.c"}})


def test_no_two_sources_define_one_name():
    """The unit tests and the fuzzers link every library, and the linker would silently take the first."""
    definitions = Counter(symbol for _, symbol, defined in global_symbols() if defined and not symbol.startswith("_"))
    assert [symbol for symbol, count in definitions.items() if count > 1] == []


def test_what_decides_knows_nothing_of_the_gate_or_the_store():
    used = {each for source, used in call_graph().items() if source.startswith("src/core/decide/") for each in used}
    assert [each for each in used if not each.startswith((*SHARED, "src/core/decide/"))] == []


def files_with(pattern):
    return sorted(path.relative_to(SOURCE / "src").as_posix() for path in (SOURCE / "src").rglob("*.[ch]")
                  if re.search(pattern, path.read_text()))


def test_only_the_action_path_can_make_a_permit():
    """C cannot make a struct whose members it has not seen."""
    assert files_with(r"struct permit \{|\(struct permit \*\)|->permit = ") == ["core/decide/action.c"]


@pytest.mark.parametrize("state, owners", [
    ("run", ["run_state.h"]), ("draft", ["draft.c"]), ("agent", ["agent.c"]), ("request", ["agent.c"]),
    ("client", ["client.c"])])
def test_the_gates_state_is_opaque(state, owners):
    assert [name for name in files_with(rf"(?m)^struct {state} \{{") if name.startswith("core/")] == [
        f"core/gate/{owner}" for owner in owners]
    assert files_with(r'#include "core/gate/run_state.h"') == ["core/gate/run.c", "core/gate/startup.c"]


def test_one_function_sends_to_an_agent():
    """Only agent.c can see an agent's channel."""
    text = (SOURCE / "src/core/gate/agent.c").read_text()
    senders = [body for body in re.split(r"(?m)^}\n", text) if re.search(r"peer_send\w*\(", body)]
    assert [body.split("(")[0].split()[-1] for body in senders] == ["agent_deliver"]
