"""A pack's controls and sentences rest on what its runs had, whatever the exporting machine has now."""
import pytest

from support import say
from test_evidence import backed, export, sign_pack, verify
from test_report import Page, report

TRANSACTIONS, NETWORK, FILES_AND_NETWORK, ISOLATION, BUDGET = "LLM10:2026", "SC-7", "LLM02:2026", "SC-39", "LLM06:2026"


def command_under(world, config):
    world.configure(config)
    run = world.exec("echo x >> file", "--output", "json", status=0)
    world.configure({})
    return run.result["run_id"]


def claim(statement, control):
    next(each for each in statement["predicate"]["controls"] if each["id"] == control)["status"] = "backed"


@pytest.mark.sandbox
def test_transactions_back_a_control_only_if_every_command_had_one(world):
    direct, overlaid = command_under(world, {"sandbox": "direct"}), command_under(world, {})

    assert TRANSACTIONS not in backed(export(world, "--run", direct)) and NETWORK in backed(export(world))
    assert TRANSACTIONS not in backed(export(world))
    assert report(world, direct)["commands"] == "1 writing directly"
    assert all(words in verify(world).stdout for words in ("1 writing directly", "1 in a transaction"))
    world.configure({"sandbox": "direct"})
    assert TRANSACTIONS in backed(export(world, "--run", overlaid))


@pytest.mark.sandbox
def test_the_gaps_of_a_runs_mode_are_not_called_those_of_other_modes(world):
    def heading_over_the_gap(run):
        export(world, "--run", run, "--html", world.root / "pack.html")
        texts = Page((world.root / "pack.html").read_text()).texts
        at = next(index for index, text in enumerate(texts) if text.startswith("In direct mode the scan"))
        return [text for text in texts[:at] if text.startswith(("Of a system", "Of other", "Others that"))][-1]

    assert "a run in this pack" in heading_over_the_gap(command_under(world, {"sandbox": "direct"}))
    assert heading_over_the_gap(command_under(world, {})) == "Of other systems and modes"


@pytest.mark.sandbox
def test_the_sandbox_backs_nothing_without_a_command_nor_isolation_without_an_agent(world, model):
    talk = world.run(model.script(say("Done.")), status=0).result["run_id"]
    command = command_under(world, {})
    controls = {TRANSACTIONS, NETWORK, FILES_AND_NETWORK, ISOLATION}

    assert backed(export(world, "--run", talk)) & controls == {ISOLATION}
    assert backed(export(world, "--run", command)) & controls == controls - {ISOLATION}
    assert backed(export(world)) >= controls


def test_a_budget_backs_a_control_only_if_every_run_with_a_model_had_one(world, model):
    free = world.run(model.script(say("Done.")), status=0).result["run_id"]
    world.policy({"maxToolCalls": 5})
    limited = world.run(model.script(say("Done.")), status=0).result["run_id"]

    assert BUDGET not in backed(export(world, "--run", free)) | backed(export(world))
    world.policy({})
    assert BUDGET in backed(export(world, "--run", limited))


def test_a_run_is_shown_with_the_network_and_sinks_of_its_own_policy(world, model):
    world.policy({"network": "endpoint-only"})
    run = world.run(model.script(say("Done.")), status=0).result["run_id"]
    world.policy({})
    world.policy({"audit": {"sinks": [{"type": "syslog", "url": str(world.root / "absent")}]}}, "user")
    export(world)

    assert [run, "none", "endpoint-only", "none", "nothing"] in map(str.split, verify(world).stdout.splitlines())


@pytest.mark.sandbox
def test_a_claim_that_rests_on_the_export_is_refused_but_in_an_earlier_pack_it_is_corrected(world):
    command_under(world, {"sandbox": "direct"})
    statement = export(world)
    claim(statement, TRANSACTIONS)
    sign_pack(world, statement)
    assert TRANSACTIONS in verify(world, status=5).stderr

    del statement["predicate"]["revision"]
    sign_pack(world, statement)
    assert "called 1 more backed" in " ".join(verify(world).stdout.split())
    claim(statement, "SI-7")
    sign_pack(world, statement)
    assert "SI-7" in verify(world, status=5).stderr
