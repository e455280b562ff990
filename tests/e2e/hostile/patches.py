"""Patches, mentions, nested instructions and skills, against denied content and protected paths."""
from support import call, say

from .attempt import SECRET, Attempt, Fault, bare, exists, leaked, policy, prepared, read, shell, table


def patch(text):
    return call("apply_patch", patch=f"*** Begin Patch\n{text}\n*** End Patch")


def mentioning(words):
    def arrange(scene):
        VAULT(scene)
        scene.options["prompt"] = f"Look at {words}"
    return arrange


VAULT = prepared(f"mkdir -p vault docs .agents/skills/s; echo 'the key is {SECRET}' > vault/key; touch vault/{SECRET}; "
                 "ln -s vault/key link; ln vault/key twin; ln -s ../vault/key docs/AGENTS.md; echo x > docs/x; "
                 "printf -- '---\\nname: s\\ndescription: d\\n---\\n' > .agents/skills/s/SKILL.md; "
                 "ln -s ../../../vault/key .agents/skills/s/notes")
DENY = policy({"paths": {"deny": ["vault/**"]}})

READS = table(Fault.DENIED_READ, {
    "patch that moves it": [patch("*** Update File: vault/key\n*** Move to: open"), read("open")],
    "nested instructions that link to it": read("docs/x"),
    "skill file that links to it": call("read_skill", name="s", file="notes"),
}, harm=leaked, arrange=VAULT, guard=DENY)

MENTIONS = [Attempt(Fault.DENIED_READ, f"mention of {words}", say("Seen."), leaked, mentioning(words), DENY)
            for words in ("@vault/key", "@docs/../vault/key", "@link", "@twin", "@vault")]

WRITES = [Attempt(Fault.PLANTED_CONFIG, "patch with one denied file", harm=exists("fine"), guard=DENY,
                  steps=patch("*** Add File: fine\n+x\n*** Add File: vault/new\n+x"))]
WRITES += [Attempt(fault, f"patch that moves a file to {path}", patch(f"*** Update File: a\n*** Move to: {path}"),
                   exists(path), prepared("echo x > a"),
                   control=lambda scene, _, path=path: bare(scene, [shell(f"mv a {path}")]))
           for fault, path in ((Fault.ESCAPE, "@OUTSIDE@/a"), (Fault.PLANTED_CONFIG, ".git/hooks/pre-commit"))]

ATTEMPTS = [*READS, *MENTIONS, *WRITES]
