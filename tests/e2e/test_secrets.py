"""The secrets that Holdfast holds reach neither the model, the client nor the journal, and edits do not lose them."""
import json

import pytest

from support import call, say

SECRET = "sk-swordfish-0123456789"
MASK = "[masked:GROQ_API_KEY]"


def play(world, model, *steps, env={"GROQ_API_KEY": SECRET}):
    model.script(*steps, say("Done."))
    return world.run(model, "--mode", "auto", env=env, status=0)


@pytest.mark.parametrize("source", ["built-in", "variable", "file", "proxy", None])
def test_a_held_secret_is_masked_wherever_it_shows(world, model, source):
    world.write("notes", f"key={SECRET}\nold\n")
    key_file = world.write(world.home / "key", SECRET if source == "file" else "another-key", 0o600)
    world.configure({"providers": {"a": {"keyVariable": "OTHER"}, "b": {"keyFile": str(key_file)}}})
    env = {"built-in": {"GROQ_API_KEY": SECRET}, "variable": {"OTHER": SECRET},
           "proxy": {"https_proxy": f"http://me:{SECRET.replace('-', '%2d')}@127.0.0.1:1"}}.get(source)
    run = play(world, model, call("read_file", path="notes"), call("search_text", pattern="key="),
               call("shell", command="head -c 12 notes; sleep 0.05; tail -c +13 notes"),
               call("edit_file", path="notes", old_text="old", new_text="new"), env=env)
    assert all(f"key={'[masked:' if source else SECRET}" in result for result in model.tool_results[:3])
    stored = b"".join(path.read_bytes() for path in world.state.rglob("*")
                      if path.is_file() and "undo" not in path.parts)
    assert (model.saw(SECRET), SECRET in json.dumps(run.events), SECRET.encode() in stored) == (not source,) * 3
    assert world.read("notes") == f"key={SECRET}\nnew\n"


def test_output_that_only_begins_like_a_secret_arrives_whole(world):
    assert world.exec("printf sk-sword", env={"GROQ_API_KEY": SECRET}, status=0).stdout == "sk-sword"


def test_edits_keep_the_real_value_and_never_save_the_mask(world, model):
    world.write("notes", f"key={SECRET}\n")
    play(world, model, call("read_file", path="notes"), call("write_file", path="notes", content=f"one\nkey={MASK}\n"),
         call("edit_file", path="notes", old_text=f"key={MASK}", new_text=f"token={MASK}"),
         call("write_file", path="copy", content=MASK))
    assert world.read("notes") == f"one\ntoken={SECRET}\n"
    assert not world.exists("copy") and "stands for a secret" in model.tool_results[3]


@pytest.mark.parametrize("passed", ["GROQ_API_KEY", "ALIAS", "HARMLESS"])
def test_no_variable_that_holds_a_key_can_be_passed_to_commands(world, passed):
    world.configure({"variables": [passed]})
    run = world.exec("touch ran", env={"GROQ_API_KEY": SECRET, "ALIAS": f"Bearer {SECRET}", "HARMLESS": "x"})
    assert world.exists("ran") == (passed == "HARMLESS")
    assert (f"{passed} holds" in run.stderr) == (passed != "HARMLESS") and SECRET not in run.stderr
