"""The whole product once through, headless: see a test fail, read, edit, see it pass, and verify the log."""
import json

import pytest

from support import broken_project as project, call, calls, say

pytestmark = pytest.mark.sandbox


@pytest.fixture
def fix(world, model):
    world.commit(project.FILES)
    model.script(*(call(tool, **arguments) for tool, arguments, _ in project.STEPS), say(project.ANSWER))
    return lambda **options: world.run(model, "--mode", "auto", prompt=project.PROMPT, status=0, **options)


def test_a_headless_run_fixes_a_failing_test(world, each_model):
    world.commit(project.FILES)
    steps = [calls(call(tool, **arguments), reasoning=f"Next is {tool}.") for tool, arguments, _ in project.STEPS]
    model = each_model.script(*steps, say(project.ANSWER))
    project.check_fixed(world, world.run(model, "--mode", "auto", prompt=project.PROMPT, status=0))
    assert model.saw(project.PROMPT)
    assert len(model.tool_results) == len(project.STEPS)
    for result, (_, _, expected) in zip(model.tool_results, project.STEPS):
        assert expected in result


def test_an_edit_to_the_log_of_the_fix_is_detected(world, fix):
    run_id = fix().result["run_id"]
    log = world.audit_file(run_id)
    world.holdfast("report", "verify", status=0)
    log.write_bytes(log.read_bytes().replace(b'"exit_code":1', b'"exit_code":0'))
    world.holdfast("report", "verify", run_id, status=5)
    world.holdfast("report", "verify", status=5)


def test_text_output_has_the_answer(world, fix):
    assert project.ANSWER in fix(output="text").stdout
    assert project.MENDED in world.read("cart.py")


def test_json_output_is_the_result_alone(fix):
    result = json.loads(fix(output="json").stdout)
    assert (result["type"], result["output"]) == ("result", project.ANSWER)
