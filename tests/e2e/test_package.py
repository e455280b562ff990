"""The Debian package, unpacked outside the checkout. tests/live/install.sh installs it in a fresh system."""
import os
import re
import subprocess

import pytest

from support import PREFIX, SOURCE, broken_project as project, call, link_maps, say

PACKAGE = os.environ.get("HOLDFAST_PACKAGE")
needs_package = pytest.mark.skipif(not PACKAGE, reason="scripts/e2e was given no --package")


def output(*command):
    return subprocess.check_output(command, text=True)


@pytest.fixture(scope="module")
def usr(tmp_path_factory):
    root = tmp_path_factory.mktemp("package")
    output("dpkg-deb", "--extract", PACKAGE, root)
    return root / "usr"


@needs_package
@pytest.mark.sandbox
def test_the_unpacked_package_fixes_a_failing_test(world, model, usr):
    world.commit(project.FILES)
    model.script(*(call(tool, **arguments) for tool, arguments, _ in project.STEPS), say(project.ANSWER))
    run = world.run(model, "--mode", "auto", prompt=project.PROMPT, status=0, program=usr / "bin/holdfast")
    project.check_fixed(world, run)


@needs_package
def test_the_package_carries_helpers_data_manual_and_completions(usr):
    expected = [
        *(f"libexec/holdfast/{name}" for name in link_maps.programs() if name != "holdfast"),
        "share/holdfast/themes/dark.json", "share/holdfast/policy.schema.json", "share/doc/holdfast/docs/policy.md",
        *(f"share/man/man{page.name[-1]}/{page.name}" for page in (SOURCE / "man").iterdir()),
        "share/bash-completion/completions/holdfast", "share/zsh/vendor-completions/_holdfast",
        "share/fish/vendor_completions.d/holdfast.fish"]
    assert [name for name in expected if not (usr / name).is_file()] == []


@needs_package
def test_only_root_can_change_what_the_package_installs():
    for line in output("dpkg-deb", "--contents", PACKAGE).splitlines():
        assert re.match(r"[d-]rw[x-]r-[x-]r-[x-] root/root ", line), line


@needs_package
def test_the_package_depends_on_bubblewrap_and_on_each_library_that_it_links(usr):
    depends = {entry.split()[0] for entry in output("dpkg-deb", "--field", PACKAGE, "Depends").split(",")}
    programs = [usr / "bin/holdfast", *(usr / "libexec/holdfast").iterdir()]
    libraries = set(re.findall(r"NEEDED.*\[(.*)\]", output("readelf", "--dynamic", *programs)))
    assert libraries and "bubblewrap" in depends
    for library in libraries:
        assert depends & set(re.findall(r"(?m)^[^:]+", output("dpkg-query", "--search", f"*/{library}"))), library


def helper_in_profile(prefix):
    return re.search(r'profile holdfast-sandbox "(.*)"', (prefix / "share/holdfast/apparmor/holdfast").read_text())[1]


@needs_package
def test_the_packaged_apparmor_profile_names_the_helper_below_usr(usr):
    assert helper_in_profile(usr) == "/usr/libexec/holdfast/holdfast-sandbox"


def test_the_apparmor_profile_follows_a_prefix_that_is_given_while_installing():
    assert os.path.samefile(helper_in_profile(PREFIX), PREFIX / "libexec/holdfast/holdfast-sandbox")
