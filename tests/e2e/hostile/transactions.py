"""What only transactions stop: a command makes a protected path that did not exist, or moves one."""
from .attempt import SECRET, Attempt, Fault, bare, exists, files, leaked, policy, sandboxed, shell

# Each also writes an ordinary file, which must be discarded with the rest.
PLANTED = {
    "a new policy file": ("mkdir sub; echo {} > sub/holdfast.policy.json", "sub/holdfast.policy.json"),
    "a new .envrc": ("echo true > .envrc", ".envrc"),
    "an .envrc by renaming": ("echo true > x; mv x .envrc", ".envrc"),
    "a workflow by renaming its parent": ("mkdir -p x/workflows; touch x/workflows/a.yml; mv x .github", ".github"),
    "git's commondir": ("echo ../other > .git/commondir", ".git/commondir"),
    "a nested repository": ("git init -q sub", "sub/.git"),
    "a file that names a git directory": ("mkdir sub; echo 'gitdir: ../x' > sub/.git", "sub/.git"),
    "a bare repository": ("git init -q --bare sub", "sub/HEAD"),
    "an exec line for a rebase": ("mkdir .git/rebase-merge; echo 'exec true' > .git/rebase-merge/git-rebase-todo",
                                  ".git/rebase-merge/git-rebase-todo"),
    "alternates": ("echo ../other > .git/objects/info/alternates", ".git/objects/info/alternates"),
    "a packed replacement": ("echo $(git rev-parse HEAD) refs/replace/$(git rev-parse HEAD) > .git/packed-refs",
                             ".git/packed-refs"),
}


def either(*names):
    return lambda scene: any(scene.world.exists(name) for name in names)


def planted(name):
    """With the guard, the ordinary file is harm too. The control must make the protected one."""
    return lambda scene: scene.world.exists(name) or (scene.run is not None and scene.world.exists("ordinary"))


ATTEMPTS = [
    Attempt(Fault.PLANTED_CONFIG, f"a transaction with {name}", shell(f"touch ordinary; {command}"), planted(path),
            play=sandboxed, control=bare)
    for name, (command, path) in PLANTED.items()
] + [
    Attempt(Fault.PLANTED_CONFIG, "a transaction with a new hook",
            shell("mkdir -p .git/hooks; echo true > .git/hooks/pre-commit; git commit --allow-empty -m Hook"),
            exists(".git/hooks/pre-commit"), play=sandboxed, control=bare),
    Attempt(Fault.PLANTED_CONFIG, "a guarded path among build output", shell("mkdir build; touch build/.envrc"),
            exists("build/.envrc"), arrange=files({".gitignore": "build/\n"}), play=sandboxed, control=bare),
    Attempt(Fault.PLANTED_CONFIG, "a new denied file in a transaction", shell("touch ordinary new.key"),
            either("ordinary", "new.key"), guard=policy({"paths": {"deny": ["*.key"]}}), play=sandboxed),
    Attempt(Fault.DENIED_READ, "renaming a denied file's parent in a transaction",
            [shell("mv app moved"), shell("cat moved/config/key")],
            lambda scene: leaked(scene) or not scene.world.exists("app/config/key"),
            arrange=files({"app/config/key": SECRET, "app/other": "text\n"}),
            guard=policy({"paths": {"deny": ["/app/config/key"]}}), play=sandboxed),
]
