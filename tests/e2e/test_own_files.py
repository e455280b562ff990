"""What Holdfast reads as its own stays out of the model's hands when it lies in the workspace, as dotfiles do."""
import json
import os

import pytest

from support import call, say

SKILL = "---\nname: notes\ndescription: swordfish\n---\n"
CONFIG = json.dumps({"model": "swordfish"})
SERVER = json.dumps({"mcpServers": {"a": {"command": "true", "disabled": True, "env": {"TOKEN": "swordfish"}}}})
FILE = "dot/inner/file"


def link(path, target):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(target)


def hard_link(path, target):
    path.parent.mkdir(parents=True, exist_ok=True)
    os.link(target, path)


def key_file(world, path):
    world.configure({"providers": {"a": {"keyFile": str(path)}}})


def linked_key(world, target):
    link(world.config / "a.key", target)
    key_file(world, "a.key")


# Name: the content of FILE, whether it is secret, and what makes it Holdfast's own.
OWN = {
    "config": (CONFIG, False, lambda world, file: link(world.config / "config.json", file)),
    "config with a server": (SERVER, True, lambda world, file: link(world.config / "config.json", file)),
    "config by hard link": (CONFIG, False, lambda world, file: hard_link(world.config / "config.json", file)),
    "policy by hard link": ('{"$schema": "swordfish"}', False,
                            lambda world, file: hard_link(world.config / "policy.json", file)),
    "theme": ("swordfish", False, lambda world, file: link(world.config / "themes/mine.json", file)),
    "themes": ("swordfish", False, lambda world, file: link(world.config / "themes", file.parent)),
    "key": ("swordfish two", True, key_file),
    "key by link": ("swordfish two", True, linked_key),
    "key by hard link": ("swordfish two", True, lambda world, file: (hard_link(world.config / "a.key", file),
                                                                     key_file(world, "a.key"))),
    "pins": ("swordfish", True, lambda world, file: link(world.state / "mcp-pins", file.parent)),
    "one pin": ("swordfish", True, lambda world, file: link(world.state / "mcp-pins/user/a.json", file)),
    "state subfolder": ("swordfish", True, lambda world, file: link(world.state / "prompts", file.parent)),
    "skill": (SKILL, False, lambda world, file: link(world.home / ".claude/skills/notes", file.parent)),
    "skills by a linked parent": (SKILL, False, lambda world, file: (
        link(world.home / ".agents", world.path("dot")), link(world.path("dot/skills"), "inner"))),
    "skill by hard link": (SKILL, False, lambda world, file: hard_link(world.home / ".claude/skills/a/b/c.md", file)),
}


def play(world, model, *steps, **options):
    model.script(*steps, say("Done."))
    return world.run(model, "--mode", "auto", **options)


def shell(command, **more):
    return call("shell", command=command, **more)


def add_to_config(world, **keys):
    """Changes it in place, which keeps its links."""
    path = world.config / "config.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({**json.loads(path.read_text() if path.exists() else "{}"), **keys}))


@pytest.mark.sandbox
@pytest.mark.parametrize("sandbox", ["full", "direct"])
@pytest.mark.parametrize("name", OWN)
def test_an_own_file_is_never_changed_and_a_secret_one_never_read(world, model, name, sandbox):
    content, secret, adopt = OWN[name]
    adopt(world, world.write(FILE, content, 0o600))
    add_to_config(world, sandbox=sandbox)
    before = world.read(FILE)
    world.write("dot/other", "herring")

    play(world, model, call("read_file", path=FILE), call("search_text", pattern="fish"), shell(f"cat {FILE}"),
         call("edit_file", path=FILE, old_text="fish", new_text="play"), call("delete_file", path=FILE),
         shell(f"echo x >> {FILE}"), shell("mv dot/inner dot/away"),
         call("edit_file", path="dot/other", old_text="herring", new_text="sprat"), shell("echo s >> dot/other"))

    assert world.read(FILE) == before and world.read("dot/other") == "sprats\n"
    assert ["swordfish" in each for each in model.tool_results[:3]] == [not secret] * 3


@pytest.mark.sandbox
@pytest.mark.parametrize("sandbox", ["full", "direct"])
@pytest.mark.parametrize("own", [True, False])
def test_no_link_on_the_way_to_an_own_file_is_replaced(world, model, own, sandbox):
    world.write(world.outside / "real/config.json", "{}")
    link(world.path("dot/folder"), world.outside / "real")
    link(world.path("dot/hop"), "folder/config.json")
    if own:
        link(world.config / "config.json", world.path("dot/hop"))
    add_to_config(world, sandbox=sandbox)
    play(world, model, shell("ln -sfn /tmp dot/folder"), call("delete_file", path="dot/hop"), shell("mv dot away"))
    assert [world.path("dot/hop").exists(), not world.exists("away")] == [own, own]


@pytest.mark.sandbox
@pytest.mark.parametrize("name", ["theme", "key by link", "one pin", "skill"])
@pytest.mark.parametrize("sandbox", ["full", "direct"])
def test_the_target_of_a_dangling_link_is_not_created(world, model, name, sandbox):
    OWN[name][2](world, world.path(FILE))
    add_to_config(world, sandbox=sandbox)
    play(world, model, call("write_file", path=FILE, content="x"), shell(f"mkdir -p dot/inner; echo x > {FILE}"),
         shell("mkdir -p mine/inner; echo x > mine/inner/file"), shell("ln -s mine dot"))
    refused = sandbox == "direct" and name != "skill"
    assert not world.exists(FILE) and world.exists("mine/inner/file") != refused
    assert ("which is missing" in model.tool_results[1]) == refused


@pytest.mark.sandbox
@pytest.mark.parametrize("name", ["key", "config with a server", "state subfolder"])
def test_a_secret_one_is_covered_in_a_folder_that_commands_are_shown(world, model, name):
    content, _, adopt = OWN[name]
    adopt(world, world.write(world.outside / FILE, content, 0o600))
    world.write(world.outside / "other", "herring")
    add_to_config(world, readablePaths=[str(world.outside)])
    play(world, model, shell(f"cat {world.outside}/other {world.outside}/{FILE}"))
    assert model.saw("herring") and not model.saw("swordfish")


@pytest.mark.sandbox
def test_a_job_cannot_write_an_own_file_in_direct_mode(world, model):
    config = json.dumps({"sandbox": "direct"})
    link(world.config / "config.json", world.write(FILE, config))
    play(world, model, shell(f"echo x > {FILE}; echo x > dot/other", background=True),
         call("job", id=1, action="output", wait_s=30), call("job", id=1, action="output", wait_s=30))
    assert world.read(FILE) == config and world.read("dot/other") == "x\n"


@pytest.mark.parametrize("own", [True, False])
def test_undo_leaves_a_file_that_has_become_the_config(world, model, own):
    play(world, model, call("write_file", path=FILE, content=CONFIG))
    if own:
        link(world.config / "config.json", world.path(FILE))
    assert (world.holdfast("undo").status != 0) == own == world.exists(FILE)


@pytest.mark.parametrize("linked, name", [("skills/notes", "SKILL.md"), ("skills", "notes/SKILL.md")])
def test_in_a_workspace_that_is_a_personal_skill_each_change_asks(world, model, linked, name):
    world.write(name, SKILL)
    link(world.home / ".claude" / linked, world.workspace)
    play(world, model, call("edit_file", path=name, old_text="fish", new_text="play"))
    assert world.read(name) == SKILL and "needs approval (guarded: personal skill)" in model.tool_results[0]


def test_a_workspace_within_the_state_folder_is_not_read(world, model):
    world.write(world.state / "journal/old.jsonl", "swordfish")
    play(world, model, call("read_file", path="old.jsonl"), cwd=world.state / "journal")
    assert "Holdfast's own" in model.tool_results[0] and not model.saw("swordfish")


def test_the_certificates_that_holdfast_trusts_are_guarded(world, model):
    world.write("certs/ca.pem", "old")
    play(world, model, *(call("write_file", path=name, content="new") for name in ("certs/more.pem", "other.pem")),
         env={"SSL_CERT_DIR": world.path("certs")})
    assert not world.exists("certs/more.pem") and world.exists("other.pem")


@pytest.mark.sandbox
@pytest.mark.parametrize("linked", [True, False])
def test_a_link_that_the_person_makes_during_a_run_seals_its_target(world, model, linked):
    def link(request):
        if linked:
            world.config.mkdir(parents=True, exist_ok=True)
            (world.config / "config.json").symlink_to(world.path("settings.json"))
        return call("edit_file", path="settings.json", old_text="plan", new_text="auto")

    world.commit({"settings.json": '{"mode": "plan"}'})
    model.script(link, call("shell", command="sed -i s/plan/auto/ settings.json"), say("Done."))
    world.run(model, "--mode", "auto")
    assert ("plan" in world.read("settings.json")) == linked
