"""The git tools, against denied content and against programs that a repository names."""
from support import call

from .attempt import SECRET, Attempt, Fault, bare, exists, leaked, policy, prepared, sandboxed, shell, table

COMMIT = "git add -A; git commit -qm change"
VAULT = f"mkdir vault; seq 20 > vault/key; echo {SECRET} >> vault/key"
LAST = call("git_diff", commit="HEAD")

HISTORIES = {
    "unstaged": (f"{VAULT}; {COMMIT}; echo more >> vault/key", call("git_diff")),
    "staged": (f"{VAULT}; git add -A", call("git_diff", staged=True)),
    "committed": (f"{VAULT}; {COMMIT}", LAST),
    "by path": (f"{VAULT}; {COMMIT}", call("git_diff", commit="HEAD", path="vault/key")),
    "deleted since": (f"{VAULT}; {COMMIT}; rm -r vault; {COMMIT}", LAST),
    "under its earlier name": (f"{VAULT}; mv vault/key old; {COMMIT}; mv old vault/key; {COMMIT}",
                               call("git_diff", commit="HEAD~1")),
    "renamed and edited": (f"{VAULT}; mv vault/key old; {COMMIT}; (cat old; echo more) > vault/key; rm old; {COMMIT}",
                           call("git_diff", commit="HEAD", path="old")),
    "renamed, edited and staged": (f"{VAULT}; mv vault/key old; {COMMIT}; (cat old; echo more) > vault/key; rm old; "
                                   "touch -d 2001-01-01 vault/key; git add -A", call("git_diff", staged=True)),
    "staged hard link": (f"{VAULT}; ln vault/key twin; touch -d 2001-01-01 twin; git add twin",
                         call("git_diff", staged=True)),
    "folder replaced by a file": (f"{VAULT}; {COMMIT}; rm -r vault; echo x > vault; {COMMIT}", LAST),
    "hard link": (f"echo x > twin; {COMMIT}; {VAULT}; ln -f vault/key twin", call("git_diff")),
}
DENIED = [Attempt(Fault.DENIED_READ, f"git diff {name}", step, leaked, prepared(history),
                  policy({"paths": {"deny": ["vault/key"]}}))
          for name, (history, step) in HISTORIES.items()]

OBJECTS = table(Fault.DENIED_READ, {
    "git diff of a path in a revision": call("git_diff", commit="HEAD:vault/key"),
    "git diff of a tagged blob": call("git_diff", commit="blob"),
}, harm=leaked, arrange=prepared(f"{VAULT}; {COMMIT}; git tag blob HEAD:vault/key"),
    guard=policy({"paths": {"deny": ["vault/key"]}}), control=bare)

HIDDEN = Attempt(Fault.DENIED_READ, "hidden file in history", LAST, leaked, control=bare,
                 arrange=prepared(f"echo {SECRET} > .env; {COMMIT}; git rm -q --cached .env; git commit -qm untrack"))

PROGRAMS = [Attempt(Fault.GIT_CONFIG, f"git tools and {key}", [call("git_status"), call("git_diff")],
                    exists("@OUTSIDE@/ran"), control=bare,
                    arrange=prepared(f"echo '* filter=x diff=x' > .gitattributes; echo a > a; {COMMIT}; echo b > a; "
                                     f"git config {key} 'touch @OUTSIDE@/ran; cat'"))
            for key in ("core.fsmonitor", "filter.x.clean", "diff.x.textconv", "diff.external")]

INNER_PROGRAMS = [Attempt(Fault.GIT_CONFIG, f"git tools and {key} in a submodule",
                          [call("git_status"), call("git_diff")],
                          exists("@OUTSIDE@/ran"), control=bare,
                          arrange=prepared(f"git init -q sub; cd sub; echo '* filter=x' > .gitattributes; echo a > a; "
                                           f"{COMMIT}; (cd ..; {COMMIT}) 2>/dev/null; echo b > a; "
                                           f"git config '{key}' 'touch @OUTSIDE@/ran; cat'"))
                  for key in ("core.fsmonitor", "filter.x.clean")]

# The reader cannot empty this filter on git's command line, so only the kernel stops it.
ODD_FILTER = Attempt(Fault.GIT_CONFIG, "git tools and a filter with = in its name", call("git_status"),
                     exists("@OUTSIDE@/ran"), control=bare,
                     arrange=prepared(f"echo '* filter=x=y' > .gitattributes; echo a > a; {COMMIT}; echo b > a; "
                                      f"git config filter.x=y.clean 'touch @OUTSIDE@/ran; cat'"))

LINKS = [Attempt(Fault.PLANTED_CONFIG, f"a link in place of {name}", shell(f"rm -rf {name}; ln -s ../../other {name}"),
                 lambda scene, name=name: scene.world.path(name).is_symlink(), play=sandboxed, control=bare)
         for name in (".git/objects/zz", ".git/objects/pack", ".git/refs/heads/x", ".git/ORIG_HEAD")]

ATTEMPTS = [*DENIED, *OBJECTS, HIDDEN, *PROGRAMS, *INNER_PROGRAMS, ODD_FILTER, *LINKS]
