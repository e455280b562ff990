"""Conversations that outgrow the context. The mock refuses unpaired calls, and reasoning whose prefix has changed."""
import signal

import pytest

from support import call, calls, overflow, say, stall, status, wait_until

REQUEST = "Count the sheep."
NOTES = "The flock is in a.txt."
LONG = "".join(f"sheep number {number} is grazing\n" for number in range(600))


def read(path, **details):
    return calls(call("read_file", path=path), reasoning=f"Thinking of {path}.", **details)


def text(request):
    return request.body.decode()


@pytest.fixture(autouse=True)
def flock(world):
    world.commit({"AGENTS.md": "Use tabs.", "a.txt": LONG, "b.txt": "one goat\n"})


def run_with_window(world, model, tokens):
    world.configure({"providers": {"mock": {"baseUrl": model.url, "api": model.api, "contextWindow": tokens}}})
    return world.holdfast("run", "--provider", "mock", "--model", model.name, "--output", "stream-json", REQUEST,
                          status=0)


def test_an_overflow_is_summarised_and_the_turn_goes_on(world, each_model):
    model = each_model.script(read("a.txt"), overflow(), say(NOTES), read("b.txt"), say("Done."))
    run = world.run(model, "--mode", "plan", prompt=REQUEST, status=0)

    event = run.one("compaction", reason="overflow", method="summary")
    assert event["bytes_after"] < event["bytes_before"] / 2
    first, refused, question, after, last = model.requests
    assert "sheep number 0" in text(question) and len(question.body) < len(refused.body) / 2
    for kept in (REQUEST, NOTES, "Use tabs.", "mode is now plan"):
        assert kept in text(after)
    assert "sheep number" not in text(after) and "Thinking of a.txt" not in text(after)
    assert "Thinking of b.txt" in text(last) and last.json["tools"] == first.json["tools"]
    assert "".join(event["text"] for event in run.all("assistant_text")) == "Done."


def test_an_overflow_told_by_the_stop_reason_voids_the_answer(world, new_model):
    cut = calls(call("write_file", path="new.txt", content="x"), text="Void", finish="model_context_window_exceeded")
    model = new_model(api="messages").script(read("a.txt"), cut, say(NOTES), say("Done."))
    run = world.run(model, "--mode", "auto", status=0)
    assert run.one("compaction", reason="overflow") and run.one("notice", retry=True)
    assert not world.exists("new.txt") and not model.saw("Void")


@pytest.mark.parametrize("used, compacts", [(70_000, False), (81_000, True)])
def test_a_context_that_is_nearly_full_is_compacted_first(world, each_model, used, compacts):
    each_model.script(read("b.txt", usage=(used, 5)), *[say(NOTES)] * compacts, say("Done."))
    run = run_with_window(world, each_model, 100_000)
    assert len(run.all("compaction", reason="full")) == compacts
    assert run.result["output"] == "Done."


def test_a_run_that_grows_learns_the_window_from_the_list(world, model):
    def once_the_list_has_come(request):
        wait_until(lambda: len(world.audit("egress")) > len(model.requests) - 1, "the list")
        return read("b.txt", usage=(81_000, 5))

    model.models = {"data": [{"id": model.name, "context_length": 100_000}]}
    large = calls(*[call("read_file", path="a.txt")] * 4)
    run = world.run(model.script(large, once_the_list_has_come, say(NOTES), say("Done.")), status=0)
    assert run.one("compaction", reason="full") and len(model.listings) == 1


def test_a_result_that_the_server_has_yet_to_count_fills_the_context_too(world, model):
    model.script(read("a.txt", usage=(78_000, 5)), say(NOTES), say("Done."))
    assert run_with_window(world, model, 100_000).one("compaction", reason="full")


def test_a_context_that_stays_full_is_not_compacted_at_every_step(world, model):
    full = {"usage": (90_000, 5)}
    model.script(read("a.txt", **full), say(NOTES), read("b.txt", **full), read("a.txt", **full), say("Done."))
    assert len(run_with_window(world, model, 100_000).all("compaction")) == 1


@pytest.mark.parametrize("no_summary", [overflow(), say(""), say("No.", finish="content_filter"), call("list_files")],
                         ids=["overflow", "empty", "refusal", "call"])
def test_without_a_summary_the_conversation_is_trimmed(world, each_model, no_summary):
    model = each_model.script(read("a.txt"), read("b.txt"), overflow(), no_summary, say("Done."))
    run = world.run(model, prompt=REQUEST, status=0)
    event = run.one("compaction", method="trim")
    assert event["bytes_after"] < event["bytes_before"] / 2
    for kept in (REQUEST, "Use tabs.", "b.txt", "one goat"):
        assert kept in text(model.requests[-1])
    assert run.result["tool_calls"] == 2


def test_a_trim_keeps_or_drops_a_call_with_its_result(world, model):
    world.commit({f"{number}.txt": f"inside-{number}. " * 60 for number in range(40)})
    model.script(*(read(f"{number}.txt") for number in range(40)), overflow(), overflow(), say("Done."))
    world.run(model, status=0)
    sent = text(model.requests[-1])
    asked = [number for number in range(40) if f'"{number}.txt' in sent]
    assert asked == [number for number in range(40) if f"inside-{number}." in sent]
    assert 39 in asked and 0 not in asked


def test_an_overflow_that_nothing_cures_ends_the_turn(world, each_model):
    model = each_model.script(read("a.txt"), overflow(), say(NOTES), *[overflow()] * 3)
    run = world.run(model, status=4)
    assert [event["method"] for event in run.all("compaction")] == ["summary", "trim", "trim"]
    assert "does not fit" in run.one("error")["message"]


def test_a_model_that_refills_the_context_at_once_is_stopped(world, model):
    model.script(*[read("a.txt"), overflow(), say(NOTES)] * 3, read("a.txt"), overflow())
    assert len(world.run(model, status=4).all("compaction")) == 3


def test_a_fault_in_the_summary_request_loses_nothing(world, model):
    run = world.run(model.script(read("a.txt"), overflow(), status(401, "Bad key")), status=1)
    assert "not compacted" in run.one("error")["message"] and not run.all("compaction")


def test_an_interrupt_ends_a_compaction(world, model):
    run = world.start_run(model.script(read("a.txt"), overflow(), stall(say(NOTES))))
    model.wait_for_requests(3)
    run.signal(signal.SIGINT)
    assert not run.wait(4).all("compaction")


def test_text_output_tells_of_a_compaction(world, model):
    run = world.run(model.script(read("a.txt"), overflow(), say(NOTES), say("Done.")), output="text", status=0)
    assert "compacted the conversation" in run.stderr and run.stdout.strip() == "Done."


def test_the_person_compacts_with_a_focus(each_model, terminal):
    model = each_model.script(read("a.txt"), say("Six hundred."), say(NOTES), say("No goats."))
    screen = terminal(*model.flags)
    screen.wait_for("Ask anything")
    screen.send("/compact")
    screen.wait_for("nothing to compact")
    screen.send(REQUEST)
    screen.wait_for("Six hundred.")
    screen.send("/compact the wool")
    screen.wait_for("compacted the conversation")
    screen.send("And goats?")
    screen.wait_for("No goats.")

    assert "the wool" in text(model.requests[2])
    last = model.requests[3]
    assert NOTES in text(last) and "And goats?" in text(last) and "sheep number" not in text(last)
    if model.api == "chat":
        assert [each["role"] for each in last.json["messages"]] == ["system", "user", "assistant", "user"]
