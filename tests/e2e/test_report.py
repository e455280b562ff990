"""holdfast report: a run's account from its audit log."""
import base64
import hashlib
import html.parser
import json
import shutil

import pytest

from support import call, say
from test_approver import open_first_grant

MARKUP = "<img src=x onerror=alert(1)>&\"'\x1b[2J\u202e.txt"
SHOWN = "<img src=x onerror=alert(1)>&\"'\\x1b[2J\\u{202e}.txt"


def report(world, *arguments, status=0):
    return json.loads(world.holdfast("report", "--format", "json", *arguments, status=status).stdout)


def column(rows, *names):
    return [tuple(row.get(name) for name in names) for row in rows]


class Page(html.parser.HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.texts.append(data)

    def assert_inert(self):
        assert {tag for tag, _ in self.tags} <= set(
            "html head meta style title body nav a h1 h2 h3 p pre dl dt dd table tr th td".split())
        assert {name for _, each in self.tags for name in each} <= set(
            "lang charset http-equiv content name class scope id href".split())
        links, places = ([each[name] for _, each in self.tags if name in each] for name in ("href", "id"))
        assert links and links == [f"#{place}" for place in places]
        [policy] = [each["content"] for _, each in self.tags if each.get("http-equiv") == "Content-Security-Policy"]
        [style] = [text for text in self.texts if text.startswith(":root")]
        digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
        assert policy.startswith(f"default-src 'none'; style-src 'sha256-{digest}';")


@pytest.mark.sandbox
def test_the_log_alone_says_what_was_read_changed_run_contacted_and_refused(world, model):
    world.commit({"a.txt": "a", "secret.txt": "s"})
    world.policy({"paths": {"deny": ["secret.txt"]}})
    model.script(call("read_file", path="a.txt"), call("read_file", path="secret.txt"),
                 call("shell", command="printf b > b.txt; exit 7"), call("write_file", path=".envrc", content="x"),
                 say("Done."))
    run = world.run(model, "--mode", "auto", status=3)
    shutil.rmtree(world.state / "journal")

    found = report(world)

    assert found["run_id"] == run.result["run_id"] and found["chain"]["ok"] and found["chain"]["closed"]
    assert ("read", "a.txt") in column(found["read"], "kind", "path")
    assert ("secret.txt",) not in column(found["read"], "path")
    assert column(found["changed"], "path", "after") == [("b.txt", hashlib.sha256(b"b").hexdigest())]
    assert column(found["ran"], "exit_code", "digest") == [(7, world.audit("exec_start")[0]["command"]["digest"])]
    assert column(found["contacted"], "port", "count") == [(model.port, 5)]
    assert column(found["refused"], "what", "rule") == [("read secret.txt", "paths.deny: secret.txt"),
                                                        ("write .envrc", "no_approver")]
    text = world.holdfast("report", found["run_id"], status=0).stdout
    assert all(words in text for words in ("The chain verifies", "b.txt", "paths.deny: secret.txt", "Ran (1)"))
    assert "Allowed by" in text and "MCP server" not in text


def test_a_grant_is_listed_with_who_gave_it_and_its_revocation(world, model, terminal):
    model.script(call("write_file", path="new.txt", content="x"), say("All finished."))
    screen = terminal(*model.flags, "--mode", "ask", "Go on.")
    screen.wait_until(lambda _: list(world.state.glob("audit/*")) and world.audit("approval_request"))
    screen.wait_for("new.txt")
    screen.answer("a")
    screen.wait_for("All finished.", "Ready")
    open_first_grant(screen, "new.txt")
    screen.keys("Enter")
    screen.wait_for("Revoked the grant")

    found = report(world)

    assert column(found["approvals"], "answer", "client", "what") == [("grant", "ui", "write new.txt")]
    assert column(found["grants"], "change", "what") == [("give", "changes to new.txt, until Holdfast exits"),
                                                         ("revoke", "file new.txt")]
    assert found["chain"]["ok"] and not found["chain"]["closed"]


def test_a_hostile_name_stays_text_on_the_terminal_and_in_the_page(world, model):
    world.run(model.script(call("write_file", path=MARKUP, content="x"), say("Done.")), "--mode", "auto", status=0)

    text = world.holdfast("report", status=0).stdout
    page = Page(world.holdfast("report", "--format", "html", status=0).stdout)

    assert SHOWN in text and "\x1b" not in text and "\u202e" not in text
    assert SHOWN in page.texts and any(each.startswith("Timeline") for each in page.texts)
    page.assert_inert()
    assert report(world)["changed"][0]["path"] == MARKUP


def test_an_altered_log_is_reported_as_such(world, model):
    world.run(model.script(say("Done.")), status=0)
    world.audit_file().write_bytes(world.audit_file().read_bytes().replace(b"mock-model", b"some-model", 1))

    assert not report(world, status=5)["chain"]["ok"]
    assert "does NOT verify" in world.holdfast("report", status=5).stdout


def test_the_newest_run_is_the_default_and_a_missing_one_is_named(world, model):
    assert "no runs" in world.holdfast("report", status=1).stderr
    ids = [world.run(model.script(say("Done.")), status=0).result["run_id"] for _ in range(3)]

    assert report(world)["run_id"] == ids[-1] and report(world, ids[0])["run_id"] == ids[0]
    assert "no run verfy" in world.holdfast("report", "verfy", status=1).stderr
