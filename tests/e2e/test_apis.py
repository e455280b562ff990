"""The three model APIs through the whole program, and the strictness of the mock that stands in for them."""
import json
import urllib.error
import urllib.request

import pytest

from support import call, calls, mcp_setup, overflow, say, status
from support.replies import raw

pytestmark = pytest.mark.sandbox

READ = call("read_file", path="a.txt")
THOUGHT = "First I look, naïvely."
KEY = "key-for-the-tests"


@pytest.fixture(autouse=True)
def files(world):
    world.commit({"a.txt": "alpha\n", "b.txt": "beta\n"})


def shown(run, kind):
    return "".join(event["text"] for event in run.all(kind))


def test_parallel_calls_reasoning_and_usage_come_through(world, each_model):
    first = calls(READ, call("read_file", path="b.txt"), call("read_file", '{"path": nonsense}'),
                  text="Reading. ", reasoning=THOUGHT, usage=(100, 7))
    run = world.run(each_model.script(first, say("Done.", usage=(200, 3))), status=0)
    assert (shown(run, "reasoning"), shown(run, "assistant_text")) == (THOUGHT, "Reading. Done.")
    alpha, beta, broken = each_model.tool_results
    assert "alpha" in alpha and "beta" in beta and "Error" in broken
    assert each_model.saw(THOUGHT)
    assert (run.result["usage"]["input_tokens"], run.result["usage"]["output_tokens"]) == (300, 10)


def test_a_call_that_was_cut_off_does_not_run(world, each_model):
    cut = calls(call("write_file", path="cut.txt", content="x"), reasoning=THOUGHT, finish="length")
    each_model.script(cut, call("write_file", path="whole.txt", content="x"), say("Done."))
    world.run(each_model, "--mode", "auto", status=0)
    assert world.exists("whole.txt") and not world.exists("cut.txt")


def test_a_retry_sends_the_same_request(world, each_model):
    each_model.script(calls(READ, reasoning=THOUGHT), status(529, headers={"retry-after-ms": "1"}), say("Done."))
    world.run(each_model, status=0)
    assert each_model.requests[1].body == each_model.requests[2].body


def test_an_overflow_is_recognised(world, each_model):
    run = world.run(each_model.script(*[overflow()] * 8), status=4)
    assert "context" in json.dumps(run.result["error"])


def test_the_key_goes_in_the_apis_own_header(world, each_model):
    world.run(each_model.script(say("Hi.")), env={"HOLDFAST_API_KEY": KEY}, status=0)
    sent = {name: value for name, value in each_model.requests[0].headers.items() if KEY in value}
    assert sent == ({"x-api-key": KEY} if each_model.api == "messages" else {"Authorization": f"Bearer {KEY}"})


@pytest.mark.parametrize("flags, effort", [([], "low"), (["--effort", "high"], "high")])
def test_effort_and_the_output_limit_reach_the_server(world, each_model, flags, effort):
    profile = {"baseUrl": each_model.url, "api": each_model.api, "model": "m", "maxOutputTokens": 5000}
    world.configure({"provider": "mine", "effort": "low", "providers": {"mine": profile}})
    each_model.script(say("Hi."))
    run = world.holdfast("run", "--output", "stream-json", *flags, "Go on.", status=0)
    expected = {
        "chat": {"reasoning_effort": effort, "max_tokens": 5000},
        "responses": {"reasoning": {"effort": effort, "summary": "auto"}, "max_output_tokens": 5000,
                      "prompt_cache_key": run.result["session_id"]},
        "messages": {"output_config": {"effort": effort}, "max_tokens": 5000, "cache_control": {"type": "ephemeral"},
                     "thinking": {"type": "adaptive", "display": "summarized"}},
    }[each_model.api]
    assert {name: each_model.requests[0].json.get(name) for name in expected} == expected


def test_a_profile_sets_the_key_header_and_the_version(world, new_model):
    model = new_model(api="messages").script(say("Hi."))
    profile = {"baseUrl": model.url, "api": "messages", "keyHeader": "authorization", "anthropicVersion": "2023-06-01"}
    world.configure({"provider": "mine", "model": "m", "providers": {"mine": profile}})
    world.holdfast("run", "Go on.", env={"HOLDFAST_API_KEY": KEY}, status=0)
    sent = [model.requests[0].headers[name] for name in ("Authorization", "x-api-key", "anthropic-version")]
    assert sent == [f"Bearer {KEY}", None, "2023-06-01"]


def go_on_with(world, provider, model):
    world.configure({"providers": {provider: {"baseUrl": model.url}}})
    world.holdfast("run", "--provider", provider, "--model", "other", "--continue", "Go on.", status=0)
    return model.requests[-1].json


def test_deepseek_gets_reasoning_content_on_every_answer(world, model):
    world.run(model.script(READ, status(401)), status=1)
    body = go_on_with(world, "deepseek", model.script(calls(READ, reasoning=THOUGHT), say("Done.")))
    assert [each["reasoning_content"] for each in body["messages"] if each["role"] == "assistant"] == ["", "", THOUGHT]


def test_mistral_gets_ids_of_its_own_form_and_no_stream_options(world, each_model, new_model):
    world.run(each_model.script(calls(READ, READ, reasoning=THOUGHT), say("Done.")), status=0)
    body = go_on_with(world, "mistral", new_model().script(say("Yes.")))
    ids = [each["tool_call_id"] for each in body["messages"] if each["role"] == "tool"]
    assert [(len(each), each.isalnum()) for each in ids] == [(9, True)] * 2
    assert "stream_options" not in body and "naïvely" not in str(body)


def test_a_change_of_mcp_tools_breaks_no_signature(world, new_model):
    model = new_model(api="messages")
    steps = calls(READ, reasoning=THOUGHT), say("Done.")
    world.run(model.script(*steps), status=0)
    mcp_setup.for_user(world, mock=mcp_setup.install(world))
    mcp_setup.approve(world)
    world.run(model.script(*steps), "--continue", status=0)
    assert b"mcp__mock__echo" in model.requests[-1].body
    world.configure({})
    world.run(model.script(*steps), "--continue", status=0)
    assert [each.body.count(THOUGHT.encode()) for each in model.requests] == [0, 1, 0, 1, 1, 2]


def test_refused_reasoning_names_the_way_on(world, model):
    run = world.run(model.script(status(400, "The block is bound to a different conversation.")), status=1)
    assert "/compact" in run.result["error"]["message"]


def test_output_that_only_the_total_shows_is_counted(world, model):
    usage = {"prompt_tokens": 10, "completion_tokens": 2, "total_tokens": 112}
    answer = raw({"choices": [{"delta": {"content": "Hi."}, "finish_reason": "stop"}], "usage": usage})
    assert world.run(model.script(answer), status=0).one("usage")["output_tokens"] == 102


def resend(model, body):
    request = urllib.request.Request(model.origin + model.wire.PATH, json.dumps(body).encode(),
                                     {"Content-Type": "application/json", "anthropic-version": "2023-06-01"})
    urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request).read()


TAMPERING = {
    "chat": [
        (lambda body: body["messages"][2].pop("reasoning_content"), "passed back"),
        (lambda body: body["messages"][2].update(reasoning_content="other"), "passed back"),
        (lambda body: body["messages"].pop(), "without a result"),
    ],
    "responses": [
        (lambda body: body["input"].pop(1), "required reasoning item"),
        (lambda body: body["input"][1].update(encrypted_content="incomplete"), "could not be verified"),
        (lambda body: body["input"][1].pop("encrypted_content"), "not persisted"),
        (lambda body: body.update(model="other"), "could not be verified"),
        (lambda body: body["input"].pop(), "without a result"),
        (lambda body: body["input"].pop(2), "no open call"),
    ],
    "messages": [
        (lambda body: body["messages"][1]["content"].pop(0), "expected the thinking block"),
        (lambda body: body["messages"][1]["content"][0].update(thinking="other"), "invalid signature"),
        (lambda body: body["system"][0].update(text="other"), "different conversation"),
        (lambda body: body["tools"].pop(), "different conversation"),
        (lambda body: body["messages"][0]["content"][0].update(text="other"), "different conversation"),
        (lambda body: body["messages"].pop(), "without a result"),
        (lambda body: body["messages"][1]["content"].pop(), "no open call"),
        (lambda body: body.update(temperature=0), "unknown keys"),
    ],
}


def test_the_mock_rejects_a_history_that_was_tampered_with(world, each_model):
    world.run(each_model.script(calls(READ, reasoning=THOUGHT), say("Done."), say("Again.")), status=0)
    genuine = each_model.requests[1]
    for tamper, reason in TAMPERING[each_model.api]:
        body = genuine.json
        tamper(body)
        with pytest.raises(urllib.error.HTTPError, match="400"):
            resend(each_model, body)
        assert reason in each_model.rejections.pop()
    resend(each_model, genuine.json)
