"""A decision gives a ruling on each of its effects: in the stream, the log, the report and the pack."""
import json

import pytest

from support import call, say
from test_evidence import decision, export, first, forge, verify
from test_report import column, report
from test_watch import attach

pytestmark = pytest.mark.sandbox


def rulings(record):
    """In the log, an effect without a verdict has the ruling of the one before it."""
    found, ruling = {}, None
    for effect in record["effects"]:
        ruling = (effect["verdict"], effect["rule"], effect["layer"]) if "verdict" in effect else ruling
        found[effect["path"]] = ruling
    return found


def shell(world, model, command, mode="review", status=0):
    world.commit({"a": "a", ".gitignore": "ignored/\n"})
    world.write("ignored/old", "old")
    return world.run(model.script(call("shell", command=command), say("Done.")), "--mode", mode, status=status)


def test_each_effect_is_recorded_with_the_rule_that_allowed_it(world, model):
    run = shell(world, model, "touch a; echo x > ignored/new")

    logged = decision(world.audit(), "write")
    assert rulings(logged) == {"a": ("allow", "only a new time", "built-in"),
                               "ignored": ("allow", "stays in the draft", "built-in")}
    streamed = run.one("decision", action=logged["action"])
    assert set(streamed["rule"].split("; ")) == {"only a new time", "stays in the draft"}
    assert sorted(column(streamed["rulings"], "rule", "count")) == [("only a new time", 1), ("stays in the draft", 1)]
    assert column(report(world)["changed"], "path", "allowed_by") == [("a", "only a new time")]
    assert column(report(world)["drafted"], "path", "allowed_by") == [("ignored", "stays in the draft")]
    export(world, "--html", world.root / "pack.html")
    assert "1: allow by stays in the draft" in (world.root / "pack.html").read_text()


def test_an_approval_is_credited_only_with_the_effects_that_asked(world, model):
    world.commit({".gitignore": "*.o\n"})
    model.script(call("shell", command="echo x > main.c; echo x > main.o"), say("Done."))
    run = world.start_run(model, "--mode", "review", "--wait-for-approver")
    request = run.wait_for("approval_request")
    answer = {"type": "answer", "request": request["request"], "hash": request["hash"], "answer": "once"}
    with attach(world, {"type": "attach", "approve": True}, answer) as client:
        client.makefile("rb").read()
    run.wait(0)

    assert rulings(decision(world.audit(), "write", "ask")) == {"main.c": ("ask", "mode: review", "built-in"),
                                                                "main.o": ("allow", "stays in the draft", "built-in")}
    assert column(report(world)["changed"], "path", "allowed_by") == [("main.c", "approval (watch)")]
    assert column(report(world)["drafted"], "path", "allowed_by") == [("main.o", "stays in the draft")]


def test_a_ruling_that_many_effects_share_is_logged_once(world, model):
    shell(world, model, "for n in $(seq 300); do echo x > $n; done", mode="draft")

    logged = decision(world.audit(), "write")
    assert len(logged["effects"]) == 300 and json.dumps(logged["effects"]).count("stays in the draft") == 1


def effect_on(records, path):
    return next(effect for each in records for effect in each.get("effects", []) if effect.get("path") == path)


def test_the_verifier_judges_each_effect_by_its_own_ruling(world, model):
    world.policy({"paths": {"deny": ["one", "two"]}})
    world.commit({"a": "a", ".gitignore": "ignored/\n"})
    world.write("ignored/old", "old")
    model.script(call("shell", command="touch a; echo x > ignored/new"), call("shell", command="touch one two"),
                 say("Done."))
    world.run(model, "--mode", "review", status=0)
    assert rulings(decision(world.audit(), "write", "deny")) == {"one": ("deny", "paths.deny: one", "repository"),
                                                                 "two": ("deny", "paths.deny: two", "repository")}
    statement = export(world)
    forge(world, statement, lambda records: None)
    verify(world)

    for change, cause in [
        (lambda records: effect_on(records, "a").update(rule="stays in the draft"), "no earlier decision"),
        (lambda records: first(records, "file_change", path="a").pop("touched"), "and changed more"),
        (lambda records: first(records, "file_change", path="a")["after"].update(sha256="0" * 64), "and changed more"),
        (lambda records: effect_on(records, "ignored").update(verdict="ask"), "one of its effects"),
        (lambda records: effect_on(records, "two").update(verdict="allow"), "against the policy"),
        (lambda records: effect_on(records, "two").update(rule="paths.deny: one"), "does not follow"),
        (lambda records: decision(records, "write")["effects"][0].pop("verdict"), "no ruling"),
    ]:
        forge(world, statement, change)
        assert cause in verify(world, status=5).stderr
