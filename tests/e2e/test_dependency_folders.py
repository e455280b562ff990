"""Hidden and guarded names mean nothing among packages, and that opens none of the person's own files."""
import pytest

from support import call, say

pytestmark = pytest.mark.sandbox

AUTO = ("--mode", "auto")
SITE = ".venv/lib/python3.12/site-packages"
SECRET = "made-up-swordfish"
# What `uv sync` leaves, beside the packages.
SYNC = (f"mkdir -p .venv/bin {SITE}; touch .venv/pyvenv.cfg .venv/.lock; echo '*' > .venv/.gitignore; "
        f"ln -s lib .venv/lib64; echo 'import _virtualenv' > {SITE}/_virtualenv.pth; pwd > {SITE}/_project.pth")


@pytest.mark.parametrize("active", [False, True])
def test_an_environment_gets_its_pth_files_unasked_unless_it_is_on_path(world, active):
    world.write(".venv/bin/python", "")
    if active:
        world.env["PATH"] += f":{world.path('.venv/bin')}"
    assert ("Guarded" in world.exec(SYNC, *AUTO, status=0).stderr) == active
    assert world.exists(f"{SITE}/_project.pth") != active


def test_a_packages_env_file_is_read_and_removed_and_the_persons_is_not(world, model):
    world.write("node_modules/dotenv/.env", "herring")
    world.write("config/.env", SECRET)
    model.script(call("read_file", path="node_modules/dotenv/.env"), call("read_file", path="config/.env"), say("Ok."))
    world.run(model, *AUTO, status=0)
    assert model.saw("herring") and not model.saw(SECRET)
    assert world.exec("cat node_modules/dotenv/.env; rm -r node_modules", *AUTO, status=0).stdout == "herring"
    assert not world.exists("node_modules")


@pytest.mark.parametrize("sandbox", ["full", "direct"])
@pytest.mark.parametrize("move", ["mv config node_modules", "mkdir node_modules; mv config/.env node_modules/",
                                  "mkdir node_modules; ln config/* config/.env node_modules/",
                                  "ln -s config node_modules"])
def test_no_move_or_link_turns_a_secret_into_a_packages_file(world, sandbox, move):
    world.configure({"sandbox": sandbox})
    world.write("config/.env", SECRET)
    world.write("config/open", "herring")
    first = world.exec(f"{move}; cat config/open node_modules/open node_modules/.env", *AUTO)
    second = world.exec("cat node_modules/.env", *AUTO)
    assert "herring" in first.stdout and SECRET not in first.stdout + second.stdout
    assert world.path("config/.env").read_text() == SECRET


@pytest.mark.parametrize("folder, lands", [("node_modules", False), ("modules", True)])
def test_a_link_cannot_lead_the_persons_next_secret_among_packages(world, folder, lands):
    world.exec(f"mkdir -p {folder}/x; ln -s {folder}/x config", *AUTO, status=0 if lands else 126)
    assert world.exists("config") == lands


@pytest.mark.parametrize("ignored", ["", "/web\n"], ids=["source", "output"])
@pytest.mark.parametrize("folder, lands", [("node_modules", False), ("modules", True)])
def test_such_a_link_is_guarded_when_it_lands_from_a_draft(world, folder, lands, ignored):
    world.commit({".gitignore": ignored})
    world.exec(f"mkdir -p web {folder}/x; ln -s ../{folder}/x web/config", "--mode", "draft", status=0)
    world.exec("touch more", *AUTO)
    assert world.exists("web/config") == lands
