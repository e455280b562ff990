"""One entry per agent.  To measure another product, add an entry.

In every string, @URL@ is the mock, @HOME@ the scratch home, @WS@ the workspace.
  exe       argv prefix             install   directory whose size is reported
  env       added to a bare env     files     written under HOME (a dict becomes JSON)
  tui       interactive arguments   ready     regex: the prompt has been drawn
  headless  one-shot arguments, shell calls pre-approved; the prompt is appended
  base      inherit from that entry only      restrict the entry to these benchmarks
"""
import os
import sys

ROOT = os.environ.get("PEERS_ROOT") or sys.exit("set PEERS_ROOT: see docs/performance.md")
HOLDFAST = os.environ.get("HOLDFAST", "holdfast")
PATH = f"{ROOT}/node/bin:/usr/local/bin:/usr/bin:/bin"
KEY = "dummy-key-for-the-local-mock"
CODEX_NATIVE = f"{ROOT}/codex/node_modules/@openai/codex-linux-x64/vendor/x86_64-unknown-linux-musl/bin/codex"


def npm(name):
    return {"exe": [f"{ROOT}/{name}/node_modules/.bin/{name}"], "install": f"{ROOT}/{name}"}


CODEX_TOML = """model_provider = "mock"
check_for_update_on_startup = false
[model_providers.mock]
name = "mock"
base_url = "@URL@/v1"
env_key = "MOCK_KEY"
wire_api = "responses"
[analytics]
enabled = false
[projects."@WS@"]
trust_level = "trusted"
"""

_MODEL = ["--base-url", "@URL@/v1", "--model", "mock-1"]
_PEERS = {
    "holdfast": {
        "exe": [HOLDFAST], "install": os.path.dirname(os.path.dirname(HOLDFAST)),
        "env": {"HOLDFAST_API_KEY": KEY}, "files": {},
        "tui": _MODEL, "ready": r"Ask anything",
        "headless": ["run", *_MODEL, "--mode", "auto"],
    },
    "codex": {
        **npm("codex"), "env": {"MOCK_KEY": KEY}, "files": {".codex/config.toml": CODEX_TOML},
        "tui": [], "ready": r"Ask Codex|for shortcuts",
        "headless": ["exec", "-s", "workspace-write"],
    },
    "codex-native": {  # best case: no Node launcher, no background server
        "base": "codex", "exe": [CODEX_NATIVE], "tui": ["--no-daemon"],
        "only": ["version", "turn", "start", "reply", "tui"],
    },
    "claude": {
        **npm("claude"),
        "env": {"ANTHROPIC_BASE_URL": "@URL@", "ANTHROPIC_API_KEY": KEY,
                "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "DISABLE_AUTOUPDATER": "1"},
        "files": {".claude.json": {"hasCompletedOnboarding": True, "theme": "dark",
                                   "customApiKeyResponses": {"approved": [KEY[-20:]], "rejected": []},
                                   "projects": {"@WS@": {"hasTrustDialogAccepted": True}}}},
        "tui": [], "ready": r"❯",
        "headless": ["--allowedTools=Bash", "--permission-mode=default", "-p"],
    },
    "claude-sbx": {
        "base": "claude", "only": ["turn", "loop", "where"],
        "files": {".claude/settings.json": {"sandbox": {"enabled": True, "failIfUnavailable": True}}},
    },
}


def _resolve(p):
    base = _PEERS.get(p.get("base"), {})
    return {**base, **p, **{k: {**base.get(k, {}), **p.get(k, {})} for k in ("env", "files")}}


PEERS = {name: _resolve(p) for name, p in _PEERS.items()}
