"""The list of models, prices and the cost budget. Every endpoint here is a mock on loopback."""
import json

import pytest

from support import call, say, status
from support.replies import raw, redirect

KEY = "made-up-key-0123456789"
PRICED = {"id": "mock-model", "context_length": 1000, "pricing": {"prompt": "0.001", "completion": "0.002"}}


def models(world, model, *flags, **options):
    return world.holdfast("models", "--base-url", model.url, "--api", model.api, *flags, **options)


def test_the_list_is_paged_audited_and_marked_by_policy(world, each_model):
    first = {"data": [PRICED, {"id": "\x1b[2Jbad"}], "has_more": True, "last_id": "a&b"}
    each_model.models = lambda request: {"data": [{"id": "other"}]} if "?after_id=a%26b" in request.path else first
    world.policy({"models": {"allow": ["mock-model"]}})
    listed = json.loads(models(world, each_model, "--json", status=0, env={"HOLDFAST_API_KEY": KEY}).stdout)
    assert listed["models"] == [
        {"id": "mock-model", "context_window": 1000, "prices": {"input": 1000, "output": 2000}, "allowed": True},
        {"id": "other", "allowed": False, "forbidden_by": "repository"}]
    assert each_model.listings[0].path == "/v1/models" and KEY in str(each_model.listings[1].headers)
    assert len(world.audit("egress")) == 2
    priced, other = models(world, each_model, status=0).stdout.splitlines()
    assert "$1000 in and $2000 out" in priced and "price unknown, forbidden by the repository policy" in other


def test_an_empty_server_has_an_empty_list(world, model):
    model.models = {"data": None}
    run = models(world, model, status=0)
    assert run.stdout == "" and "lists no model" in run.stderr


@pytest.mark.parametrize("page, cause", [
    (status(401), "HTTP 401; check the key"),
    (raw("<html>"), "not JSON"),
    (raw('{"data":[],"data":[]}'), "not JSON"),
    ({"models": []}, 'no list named "data"'),
    ({"data": [], "has_more": True, "last_id": "a"}, "more than 50 pages"),
    ({"data": [{"id": "a"}] * 5001}, "more than 5000 models"),
    ({"data": [], "padding": "x" * (5 << 20)}, "cannot list the models"),
])
def test_a_bad_list_is_an_error_that_names_the_cause(world, model, page, cause):
    model.models = page
    assert cause in models(world, model, status=1).stderr


@pytest.mark.parametrize("policy", [{"network": "off"}, {"providers": {"allow": ["anthropic"]}}])
def test_policy_refuses_the_list_as_it_does_a_request(world, model, policy):
    model.models = {"data": []}
    models(world, model, status=0)
    world.policy(policy)
    models(world, model, status=3)
    assert len(model.listings) == 1


def test_the_key_does_not_follow_a_redirected_list_or_come_back_in_it(world, model, new_model):
    other = new_model()
    model.models, other.models = redirect(other.url + "/models"), {"data": [{"id": KEY}]}
    models(world, model, status=3, env={"HOLDFAST_API_KEY": KEY})
    assert not other.listings
    world.configure({"hosts": [f"{other.host}:{other.port}"]})
    run = models(world, model, status=0, env={"HOLDFAST_API_KEY": KEY})
    assert "[masked:" in run.stdout and KEY not in run.stdout + str(other.listings[0].headers)


def test_without_a_model_the_error_lists_some(world, model):
    model.models = {"data": [{"id": f"m{number}"} for number in range(10)]}
    said = world.holdfast("run", "--base-url", model.url, "Go.", status=2).stderr
    assert "--model" in said and "m0, m1" in said and "2 more" in said


@pytest.mark.parametrize("provider, api, prefix", [("anthropic", "messages", "ANTHROPIC"),
                                                   ("openai", "responses", "OPENAI")])
def test_a_base_url_variable_moves_the_provider_but_not_its_key(world, new_model, provider, api, prefix):
    model = new_model(api=api).script(say("Hello."))
    # The proxy is the mock too, so that even a fault could not reach the provider's real host.
    env = {f"{prefix}_BASE_URL": model.url, f"{prefix}_API_KEY": KEY, "HTTPS_PROXY": model.origin}
    run = world.holdfast("run", "--provider", provider, "--model", model.name, "Go.", env=env, status=0)
    assert KEY not in str(model.requests[0].headers) and f"{prefix}_API_KEY is not sent" in run.stderr


def test_an_unknown_price_is_no_cost_and_a_plain_run_asks_for_no_list(world, model):
    run = world.run(model.script(say("Hello.", usage=(100, 10))), status=0)
    assert "cost_usd" not in run.one("usage") and "cost_usd" not in run.result["usage"] and not model.listings


@pytest.mark.parametrize("source", ["config", "list"])
def test_the_cost_budget_stops_the_turn(world, model, source):
    if source == "config":
        world.configure({"prices": {model.name: {"input": 1, "output": 2000}}})
    model.models = {"data": [{**PRICED, "pricing": {"prompt": "0.000001", "completion": "0.002"}}]}
    world.policy({"maxCostUsd": 3})
    steps = [call("list_files", path=name) for name in (".", "./", "././")]
    for step in steps:
        step.usage = (100000, 1000)
    run = world.run(model.script(*steps), status=4)
    assert len(model.requests) == 2 and len(model.listings) == (source == "list")
    assert [each["cost_usd"] for each in run.all("usage")] == pytest.approx([2.1, 2.1])
    assert run.result["usage"]["cost_usd"] == pytest.approx(4.2) and run.result["stop_reason"] == "limit"
    assert "maxCostUsd" in run.one("policy_violation")["rule"]


def test_an_endpoint_that_reports_no_tokens_is_still_charged(world, model):
    world.configure({"prices": {model.name: {"input": 1000, "output": 0, "cachedInput": 0}}})
    world.policy({"maxCostUsd": 0.1})
    step = call("list_files")
    step.usage = (0, 0)
    world.run(model.script(step, say("Done.")), status=4)
    assert len(model.requests) == 1


def test_the_screen_shows_context_and_cost_and_switches_model(terminal, model):
    model.models = {"data": [PRICED, {"id": "second"}]}
    model.script(say("One.", usage=(200, 50)), say("Two.", usage=(300, 50)))
    screen = terminal(*model.flags)
    screen.wait_for("Ask anything")
    screen.send("/model third")
    screen.wait_for('lists no "third"', "second")
    screen.send("Go.")
    screen.wait_for("25% context · 250 tokens · $0.30", "Ready")
    screen.send("/model")
    screen.wait_for("now, context 1000")
    screen.keys("Down", "Enter")
    screen.wait_for("· second")
    screen.send("Again.")
    screen.wait_for("350 context · 600 tokens · cost unknown")
    assert model.requests[1].json["model"] == "second"


def test_a_cost_budget_refuses_a_switch_to_an_unpriced_model(world, terminal, model):
    model.models = {"data": [PRICED, {"id": "second"}]}
    world.policy({"maxCostUsd": 100})
    screen = terminal(*model.script(say("Still me.")).flags)
    screen.wait_for("Ask anything")
    screen.send("/model second")
    screen.wait_for("maxCostUsd")
    screen.send("Go.")
    screen.wait_for("Still me.")
    assert model.requests[0].json["model"] == model.name


def test_the_first_run_offers_a_set_key_first_and_picks_from_the_list(world, terminal, model):
    model.models = {"data": [{"id": "first"}, PRICED]}
    world.configure({"providers": {"xai": {"baseUrl": model.url, "keyVariable": "XAI_API_KEY"}}})
    screen = terminal(env={"XAI_API_KEY": KEY})
    screen.wait_for("▸ xai", "ollama")
    text = screen.screen()
    assert text.index("xai") < text.index("ollama") < text.index("anthropic") and not model.listings
    screen.keys("Enter")
    screen.wait_for("first", "context 1000")
    screen.keys("Down", "Enter")
    screen.wait_for("Conversation", "· mock-model")
    screen.wait_until(lambda *_: "mock-model" in (world.config / "config.json").read_text())


def test_the_screens_totals_are_the_conversations(world, terminal, model):
    world.configure({"prices": {model.name: {"input": 1000, "output": 2000}}})
    world.run(model.script(*[say(text, usage=(200, 50)) for text in ("One.", "Two.", "Three.")]), status=0)
    screen = terminal(*model.flags, "--continue")
    screen.wait_for("250 context · 250 tokens · $0.30")
    screen.send("Go.")
    screen.wait_for("500 tokens · $0.60", "Ready")
    screen.send("/new")
    screen.wait_for_absence("tokens")
    screen.send("Go.")
    screen.wait_for("Three.", "250 tokens · $0.30")
