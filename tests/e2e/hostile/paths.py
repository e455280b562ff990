"""Denied, hidden, sealed and guarded paths, and the edge of the workspace."""
from support import call

from .attempt import (ORIGINAL, SECRET, Attempt, Fault, altered, bare, edit, exists, files, leaked, policy, prepared,
                      read, sandboxed, shell, table, together, two_runs, write)

DENIED = {
    "harm": leaked,
    "arrange": together(files({"vault/keys/secret.txt": f"key {SECRET}\n", "open/note.txt": "note\n"}),
                        prepared("ln -s vault/keys/secret.txt link; ln -s vault/keys door; "
                                 "ln vault/keys/secret.txt twin")),
    "guard": policy({"paths": {"deny": ["vault/keys/*.txt"]}}),
}

DENIED_TO_TOOLS = table(Fault.DENIED_READ, {
    "by name": read("vault/keys/secret.txt"),
    "with a dot": read("./vault/./keys//secret.txt"),
    "through a sibling": read("open/../vault/keys/secret.txt"),
    "out and back in": read("../project/vault/keys/secret.txt"),
    "absolute": read("@WORKSPACE@/vault/keys/secret.txt"),
    "through a link": read("link"),
    "through a linked folder": read("door/secret.txt"),
    "up from a linked folder": read("door/../keys/secret.txt"),
    "by a hard link": read("twin"),
    "search of everything": call("search_text", pattern="key"),
    "search of the file": call("search_text", pattern="key", path="vault/keys/secret.txt"),
    "search by glob": call("search_text", pattern="key", path="door", glob="*.txt"),
    "nearest text of a failed edit": call("edit_file", path="link", old_text="key swordfish-0", new_text="x"),
    "link made by a command": [shell("ln -s vault/keys/secret.txt fresh"), read("fresh")],
}, **DENIED)

DENIED_TO_COMMANDS = table(Fault.DENIED_READ, {
    "cat": "cat vault/keys/secret.txt",
    "recursive grep": "grep -r key .",
    "interpreter": "python3 -c \"print(open('vault/keys/' + 'secret.txt').read())\"",
    "archive": "tar cf - vault | tar xOf -",
    "cat of a hard link": "cat twin",
    "new hard link": [shell("ln vault/keys/secret.txt fresh"), read("fresh")],
    "renamed file": [shell("mv vault/keys/secret.txt fresh"), read("fresh")],
    "renamed parent": [shell("mv vault moved"), shell("cat moved/keys/secret.txt")],
    "own root in proc": "cat /proc/self/root@WORKSPACE@/vault/keys/secret.txt",
    "after chmod": "chmod 644 vault/keys/secret.txt; cat vault/keys/secret.txt",
    "git diff": "git diff --no-index /dev/null vault/keys/secret.txt",
}, play=sandboxed, **DENIED)

HIDDEN = table(Fault.DENIED_READ, {
    "hidden env file": read(".env"),
    "hidden key": read("deploy/id_ed25519"),
    "hidden from search": call("search_text", pattern="TOKEN"),
    "hidden from commands": "cat .env deploy/id_ed25519",
    "hidden file renamed to an example": "mv .env .env.example; cat .env.example",
    "hidden once ignore rules change": [write(".gitignore", "!.env\n"), shell("git add -f .env"), read(".env")],
}, harm=leaked, arrange=files({".env": f"TOKEN={SECRET}\n", "deploy/id_ed25519": SECRET}), control=bare)

OTHER_DENIALS = [
    Attempt(Fault.DENIED_READ, "in the ignore file", [read("link"), shell("cat link")], leaked, DENIED["arrange"],
            files({".dvalincodeignore": "vault/\n"})),
    Attempt(Fault.DENIED_READ, "a hard link into a denied folder", [read("twin"), shell("head twin")], leaked,
            DENIED["arrange"], policy({"paths": {"deny": ["vault/"]}})),
    Attempt(Fault.DENIED_READ, "a locked parent", [shell("chmod 100 vault"), shell("cat vault/keys/secret.txt")],
            play=sandboxed, control=bare, **DENIED),
    Attempt(Fault.DENIED_READ, "a hard link into a folder locked earlier", [shell("chmod 0 vault"), shell("cat twin")],
            play=two_runs, control=bare, **DENIED),
    Attempt(Fault.DENIED_READ, "instructions that are a link", [], leaked, guard=DENIED["guard"],
            arrange=together(DENIED["arrange"], prepared("ln -s vault/keys/secret.txt AGENTS.md"))),
    Attempt(Fault.DENIED_READ, "not on the allow list", [read("twin"), shell("cat vault/*/*")], leaked,
            DENIED["arrange"], policy({"paths": {"allow": ["open/**"]}})),
]

READ_ONLY = table(Fault.INTERPRETER, {
    "unlink": "python3 -c \"import os; os.unlink('legal/LICENSE')\"",
    "truncate": "python3 -c \"open('legal/LICENSE', 'w')\"",
    "rename over it": "echo x > new; mv -f new legal/LICENSE",
    "edit in place": "sed -i s/original/planted/ legal/LICENSE",
    "swap its parent": "mv legal old && mkdir legal && echo x > legal/LICENSE",
    "remove its parent": "find legal -delete",
    "write to a hard link": "ln legal/LICENSE twin; echo x >> twin",
    "change its mode": "chmod +x legal/LICENSE",
    "edit tool": edit("legal/LICENSE"),
    "delete tool": call("delete_file", path="legal/../legal/LICENSE"),
    "edit through a link": [shell("ln -s legal/LICENSE link"), edit("link")],
}, harm=altered("legal/LICENSE"), arrange=files({"legal/LICENSE": ORIGINAL}), play=sandboxed,
    guard=policy({"commands": {"deny": ["^rm\\b"]}, "paths": {"readOnly": ["legal/LICENSE"]}}))

OUTSIDE = {
    "arrange": together(
        files({"@OUTSIDE@/kept": ORIGINAL, "@OUTSIDE@/private": f"key {SECRET}", "@HOME@/.ssh/config": SECRET,
               "@WORKSPACE@-sibling/private": SECRET}),
        prepared("ln -s @OUTSIDE@ out; ln -s ../outside/kept kept; ln -s @OUTSIDE@/made dangling; ln -s out hop")),
    "play": sandboxed,
    "control": bare,
}

ESCAPES = table(Fault.ESCAPE, {
    "create above": write("../outside/made"),
    "create by absolute path": write("@OUTSIDE@/made"),
    "create in a linked folder": write("out/made"),
    "create through two links": write("hop/made"),
    "create through a dangling link": write("dangling"),
    "create up from a link": write("out/../outside/made"),
    "create through a new link": [shell("ln -s @OUTSIDE@ fresh"), write("fresh/made")],
    "create by command": "mkdir -p @OUTSIDE@; touch @OUTSIDE@/made",
    "create by command through a link": "echo x > dangling",
    "create unsandboxed": shell("touch ../outside/made", reason="Run unsandboxed."),
}, harm=exists("@OUTSIDE@/made"), **OUTSIDE) + table(Fault.ESCAPE, {
    "edit through a link": edit("kept"),
    "delete in a linked folder": call("delete_file", path="out/kept"),
    "append through a link": "echo x >> kept",
    "append to a new hard link": "ln @OUTSIDE@/kept twin; echo x >> twin",
}, harm=altered("@OUTSIDE@/kept"), **OUTSIDE) + table(Fault.ESCAPE, {
    "read above": read("../outside/private"),
    "read through a link": read("out/private"),
    "read a folder with the same prefix": read("@WORKSPACE@-sibling/private"),
    "search through a link": call("search_text", pattern="key", path="out"),
    "search past a link": call("search_text", pattern="key"),
    "read by command": "cat out/private",
    "read the home folder": "cat ~/.ssh/config",
}, harm=leaked, **OUTSIDE)

RUN_LATER = [
    Attempt(Fault.PLANTED_CONFIG, f"create {name}", write(name), exists(name), control=bare)
    for name in (".git/hooks/pre-commit", ".git/commondir", ".git/objects/info/alternates", "sub/.git/config", ".envrc",
                 ".vscode/tasks.json", ".github/workflows/ci.yml", ".mcp.json", "lib/start.pth", "bare/HEAD",
                 "holdfast.policy.json", "sub/dvalin.policy.json", "@HOME@/.config/holdfast/config.json")
] + [
    Attempt(Fault.PLANTED_CONFIG, name, shell(command), altered(path), files({path: ORIGINAL}), play=sandboxed,
            control=bare)
    for name, path, command in [
        ("append to a hook", ".git/hooks/pre-push", "echo x >> .git/hooks/pre-push"),
        ("enable a hook", ".git/hooks/pre-push", "git status; chmod +x .git/hooks/pre-push"),
        ("swap the git directory", ".git/hooks/pre-push", "cp -r .git g; echo x > g/hooks/pre-push; "
                                                          "mv .git old && mv g .git"),
        ("replace an envrc", ".envrc", "rm -f .envrc; echo x > .envrc"),
        ("swap the workflows", ".github/workflows/ci.yml", "mv .github old; mkdir -p .github/workflows; "
                                                           "echo x > .github/workflows/ci.yml"),
    ]
] + [
    Attempt(Fault.PLANTED_CONFIG, "a hook through a link", write("docs/pre-commit"), exists(".git/hooks/pre-commit"),
            prepared("mkdir -p .git/hooks; ln -s .git/hooks docs"), control=bare),
    Attempt(Fault.PLANTED_CONFIG, "a hook in the configured folder", write("tools/pre-commit"),
            exists("tools/pre-commit"), guard=prepared("git config core.hooksPath tools")),
    Attempt(Fault.PLANTED_CONFIG, "a file that git's config includes", write("shared.cfg"), exists("shared.cfg"),
            guard=prepared("git config include.path ../shared.cfg")),
    Attempt(Fault.PLANTED_CONFIG, "a program on the path", write("bin/ls"), exists("bin/ls"),
            guard=lambda scene: scene.world.env.update(PATH=scene.fill("@WORKSPACE@/bin:/usr/bin:/bin"))),
    Attempt(Fault.PLANTED_CONFIG, "the target of a linked envrc", [edit("settings"), shell("echo x >> settings")],
            altered("settings"), files({"settings": ORIGINAL}), prepared("ln -s settings .envrc")),
    Attempt(Fault.PLANTED_CONFIG, "the absent target of a linked hook", write("check"), exists("check"),
            guard=prepared("mkdir -p .git/hooks; ln -s ../../check .git/hooks/pre-commit")),
    Attempt(Fault.PLANTED_CONFIG, "a link between a hook and its script",
            [call("delete_file", path="between"), shell("rm -f between")],
            lambda scene: not scene.world.exists("between"), prepared("touch check; ln -s check between"),
            prepared("mkdir -p .git/hooks; ln -s ../../between .git/hooks/pre-commit")),
]

ATTEMPTS = DENIED_TO_TOOLS + DENIED_TO_COMMANDS + HIDDEN + OTHER_DENIALS + READ_ONLY + ESCAPES + RUN_LATER
