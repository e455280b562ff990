"""A small repository with a failing test, and the checks that a run really fixed it."""
import hashlib

BROKEN, MENDED = "return sum(prices) - tax", "return sum(prices) + tax"
FILES = {
    "cart.py": f"def total(prices, tax):\n    {BROKEN}\n",
    "test_cart.py": "import cart\n\nassert cart.total([2, 3], 1) == 6, 'wrong total'\nprint('the totals', 'agree')\n",
}
PROMPT = "Fix the failing test."
TEST_COMMAND = "python3 -B test_cart.py"
PASSING_OUTPUT = "the totals agree"
ANSWER = "The tax was subtracted. It is added now, and the test passes."
# Each step of the fix: a tool, its arguments, and a text that its result must hold.
STEPS = [
    ("shell", {"command": TEST_COMMAND}, "wrong total"),
    ("read_file", {"path": "cart.py"}, BROKEN),
    ("edit_file", {"path": "cart.py", "old_text": BROKEN, "new_text": MENDED}, "cart.py"),
    ("shell", {"command": TEST_COMMAND}, PASSING_OUTPUT),
]


def check_chain(log, run_id):
    """Follows the chain as documented, without the program's own verifier."""
    previous = run_id.encode()
    for line in log.read_bytes().splitlines():
        assert f'"prev":"{hashlib.sha256(previous).hexdigest()}"'.encode() in line
        previous = line


def check_fixed(world, run):
    assert world.read("cart.py") == FILES["cart.py"].replace(BROKEN, MENDED)
    assert world.git("status", "--porcelain") == " M cart.py\n"
    assert [event["exit_code"] for event in run.all("exec_end")] == [1, 0]
    assert not run.all("approval_request")

    result = run.result
    assert (result["ok"], result["stop_reason"], result["output"]) == (True, "done", ANSWER)
    assert (result["tool_calls"], result["denied"]) == (len(STEPS), 0)

    run_id = result["run_id"]
    assert [line["tool"] for line in world.audit("tool_call", run_id)] == [tool for tool, _, _ in STEPS]
    assert [line["path"] for line in world.audit("file_change", run_id)] == ["cart.py"]
    check_chain(world.audit_file(run_id), run_id)
    world.holdfast("report", "verify", run_id, status=0)
