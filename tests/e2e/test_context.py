"""Mentions, instruction files, skills, plans and questions."""
import json

from support import call, say


def skill(name, body):
    return f"---\r\nname: {name} # As its folder\r\ndescription: >\r\n  About\r\n  {name}.\r\n" \
           f"allowed-tools: shell\r\n---\r\n{body}"


def test_the_system_prompt_and_tools_stay_under_ten_kilobytes(world, model):
    world.run(model.script(say("Done.")), status=0)
    request = model.requests[0].json
    size = len(request["messages"][0]["content"].encode()) + len(json.dumps(request["tools"], separators=",:"))
    assert size < 10000


def test_mentions_are_attached_audited_and_capped(world, model):
    for name, text in {"a b": "spaced", "src/x.c": "inner", "b.c": "address", "src/.env": "K=1",
                       "big": "head" + "x" * 50000 + "tail!", "bin": "a\0b"}.items():
        world.write(name, text)
    run = world.run(model.script(say("Done.")), prompt='See @"a b", (@src), @big. a@b.c @Override @bin', status=0)
    assert model.saw("spaced") and model.saw("src/x.c") and model.saw("headx") and model.saw("binary file")
    assert not any(model.saw(text) for text in ("inner", "address", "tail!", ".env"))
    assert [each["effects"][0].get("path") for each in world.audit("decision")][:3] == ["a b", "src", "big"]
    assert not run.all("policy_violation")


def test_nested_instructions_come_once_when_a_path_below_them_is_touched(world, model):
    world.commit({"AGENTS.md": "Root rule.", "a/CLAUDE.md": "Start rule.", "b/AGENTS.md": "Nested\u202e rule.\r\n",
                  "b/CLAUDE.md": "Shadowed.", "b/c/file": "x", "d/AGENTS.md": "Untouched."})
    read = call("read_file", path="b/c/file")
    run = world.run(model.script(read, read, say("Done.")), cwd="a", status=0)
    first, last = model.requests[0].json["messages"], model.requests[-1].json["messages"]
    assert "Start rule." in str(first) and "Nested" not in str(first) and last[:len(first)] == first
    assert ["Nested" in each for each in model.tool_results] == [True, False]
    assert not model.saw("Shadowed.") and not model.saw("Untouched.")
    assert {each["path"]: each["hidden"] for each in run.all("instructions")} == {
        "AGENTS.md": 0, "a/CLAUDE.md": 0, "b/AGENTS.md": 1}


def test_skills_load_on_demand_and_grant_nothing(world, model):
    world.commit({".agents/skills/ship/SKILL.md": skill("ship", "Ship body."), ".claude/skills/bad/SKILL.md": "no"})
    own = world.home / ".agents/skills/mine"
    world.write(own / "SKILL.md", skill("mine", "Own body."))
    world.write(own / "notes.md", "Own notes.")
    world.write(own / ".env", "Private.")
    (own / "link").symlink_to(world.write(world.home / "private", "Private."))
    parts = [call("read_skill", name="mine", file=file) for file in ("notes.md", "link", ".env", "../../../private")]
    model.script(call("read_skill", name="ship"), call("read_skill", name="mine"), *parts,
                 call("shell", command="touch ran"), say("Done."))
    run = world.run(model, "--mode", "ask", status=3)
    first = str(model.requests[0].json)
    assert "ship: About ship." in first and "mine: About mine." in first and "Ship body." not in first
    assert model.saw("Ship body.") and model.saw("Own body.") and model.saw("Own notes.")
    assert not model.saw("Private.") and not world.exists("ran")
    assert any("skills/bad is left out" in each["message"] for each in run.all("notice"))


def test_headless_shows_the_plan_and_waits_for_no_reply(world, model):
    model.script(call("update_plan", steps=["Read", "Fix\x1b", "Test"], done=1), call("ask_user", question="Which?"),
                 say("Done."))
    run = world.run(model, output="text", status=0)
    assert "> [x] Read\n> [>] Fix\\x1b\n> [ ] Test\n" in run.stderr
    assert "Nobody can answer" in model.tool_results[1]


def test_a_question_is_answered_on_the_screen_and_approves_nothing(world, model, terminal):
    world.commit({"AGENTS.md": "Use\u200b tabs."})
    model.script(call("update_plan", steps=["Read", "Write"], done=1),
                 call("ask_user", question="Approve writing new?", choices=["no", "y"]),
                 call("write_file", path="new", content="x"))
    screen = terminal(*model.flags, "--mode", "review")
    screen.wait_for("Ask anything")
    screen.send("/init")
    screen.wait_for("AGENTS.md  untrusted  hidden", "[x] Read", "approves nothing", "> 2. y", "Your reply")
    assert model.saw("write AGENTS.md")

    screen.send("2")

    screen.wait_for("proposes to")
    assert model.tool_results[1] == "The developer replied: y"
    assert not world.audit("approval") and not world.exists("new")


def test_escape_withdraws_a_question(model, terminal):
    model.script(call("ask_user", question="Which?"))
    screen = terminal(*model.flags)
    screen.wait_for("Ask anything")
    screen.send("Go.")
    screen.wait_for("Your reply")
    screen.keys("Escape")
    screen.wait_for("stopped: interrupted", "Ask anything")
