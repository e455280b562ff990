"""The fixtures, and the rule that nothing is skipped in CI. docs/testing.md is the guide."""
import contextlib
import functools
import os
import subprocess

import pytest

pytest.register_assert_rewrite("support")

from support import APIS, Listener, MockModel, Terminal, World  # noqa: E402
from support.places import SANITIZED  # noqa: E402
from support.sanitizer import VARIABLE, Reports  # noqa: E402
from support.unsanitized import is_sampled, reason_to_leave_out  # noqa: E402


def pytest_configure(config):
    if os.geteuid() == 0:
        raise pytest.UsageError("root passes checks that users do not; run these tests with scripts/e2e")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    for item in items:
        reason = reason_to_leave_out(item.path.name, item.originalname, item.name)
        if reason:
            item.add_marker(pytest.mark.unsanitized(reason))
        elif item.get_closest_marker("sanitizer") or is_sampled(item.path.name, item.name):
            item.add_marker(pytest.mark.sampled)
    # Not skipped, which CI would count as a failure.
    needless = [item for item in items if item.get_closest_marker("sanitizer") and not SANITIZED]
    config.hook.pytest_deselected(items=needless)
    items[:] = [item for item in items if item not in needless]


@functools.lru_cache(maxsize=None)
def sandbox_obstacle():
    """Asks bubblewrap itself, so that a fault in the program cannot turn its tests into skips."""
    try:
        done = subprocess.run(["bwrap", "--unshare-user", "--unshare-net", "--unshare-pid", "--ro-bind", "/", "/",
                               "--proc", "/proc", "true"], capture_output=True, text=True)
    except OSError as error:
        return str(error)
    return f"status {done.returncode}: {done.stderr.strip()}" if done.returncode else None


def pytest_runtest_setup(item):
    if item.get_closest_marker("sandbox") and sandbox_obstacle():
        pytest.skip(f"bubblewrap cannot run here: {sandbox_obstacle()}")


def fail_if_skipped_in_ci(report):
    if report.skipped and os.environ.get("CI"):
        reason = report.longrepr[2] if isinstance(report.longrepr, tuple) else report.longrepr
        report.outcome = "failed"
        report.longrepr = f"every test must run in CI, and this one could not. {reason}"
        vars(report).pop("wasxfail", None)


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    fail_if_skipped_in_ci((yield).get_result())


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_make_collect_report():
    fail_if_skipped_in_ci((yield).get_result())


@contextlib.contextmanager
def factory(make):
    """Yields a function like `make`, and closes all that it made."""
    with contextlib.ExitStack() as stack:
        yield lambda *arguments, **options: stack.enter_context(contextlib.closing(make(*arguments, **options)))


@pytest.fixture(autouse=True)
def sanitizer_check():
    """Fails the test on a report from any of its processes, once they have all ended. Each `World` passes it on."""
    with contextlib.closing(Reports()) as reports:
        os.environ[VARIABLE] = reports.path
        yield
        text = reports.text
    if text:
        pytest.fail(f"a sanitizer reported:\n{text}", pytrace=False)


@pytest.fixture
def world():
    with contextlib.closing(World()) as made:
        yield made


@pytest.fixture
def new_model():
    """Makes mock models. The test fails if one had to reject a request."""
    models = []

    def make(**options):
        models.append(MockModel(**options))
        return models[-1]

    with factory(make) as new:
        yield new
    rejections = [reason for each in models for reason in each.rejections]
    assert not rejections, f"the mock model rejected: {rejections}"


@pytest.fixture
def model(new_model):
    return new_model()


@pytest.fixture(params=APIS)
def each_model(request, new_model):
    """Runs the test once on each API."""
    return new_model(api=request.param)


@pytest.fixture
def new_listener():
    with factory(Listener) as new:
        yield new


@pytest.fixture
def listener(new_listener):
    return new_listener()


@pytest.fixture
def terminal(world):
    """`terminal(*arguments, size=, env=, cwd=, program=)` starts holdfast in tmux."""
    with factory(functools.partial(Terminal, world)) as new:
        yield new
