"""Random trees and operations, in the form that operations.py takes."""
import os

OLD = 1_500_000_000
NAMES = ["a", "b", "c", "d", "e", "a.b", "a-b", "a b", "A", "-x", "é", "e\u0301", "x\ny", "q\udcff", "%41", "n" * 250,
         "*", "\\"]
# Without the two settings, what git rewrites depends on inodes and change times, which differ between the trees.
GIT_START = ["init -qb main", "config core.trustctime false", "config core.checkStat minimal", "add -A", "commit -qm 0"]


def choose_features(rng):
    return [name for name, share in (("git", .3), ("links", .2), ("extras", .2)) if rng.random() < share]


def choose_tree(rng, features):
    made, folders = {}, ["."]
    for number in range(24):
        path = os.path.normpath(os.path.join(rng.choice(folders), rng.choice(NAMES)))
        if path in made:
            continue
        kind = rng.choices(["mkdir", "write", "symlink"], [3, 6, 1])[0]
        folders += [path] * (kind == "mkdir")
        made[path] = {"mkdir": [kind, path], "write": [kind, path, f"file {number % 9}\n"],
                      "symlink": [kind, "a", path]}[kind]
    operations = list(made.values())
    files = [path for path, operation in made.items() if operation[0] == "write"]
    if "ignored" in features:
        operations.append(["write", ".gitignore", "b\nc/\na.b\n"])
    if "links" in features:
        operations.append(["link", files[0], "twin"])
    if "extras" in features:
        operations.append(["xattr", files[-1], "old"])
    operations += [["utime", path, OLD - age] for age, path in enumerate(made)]
    if "git" in features:
        operations += [["git", *words.split()] for words in GIT_START]
    return operations


def choose_operation(rng, nodes, features):
    """One that is likely to succeed on the tree as the step found it."""
    def some(*kinds):
        return rng.choice([path for path, node in sorted(nodes.items()) if node.kind in kinds] or ["a"])

    def fresh():
        return os.path.normpath(os.path.join(rng.choice([".", some("folder"), some("folder")]), rng.choice(NAMES)))

    text = rng.choice(["", "same\n", f"{rng.random()}\n", f"{rng.random()}\n" * 40])
    anything, file, folder = some("file", "folder", "link"), some("file"), some("folder")
    table = [
        ["write", fresh(), text], ["write", file, text], ["append", file, text], ["save", file, text],
        ["truncate", file, rng.choice([0, 3, 70000])], ["chmod", file, rng.choice([0o600, 0o644, 0o755, 0o444])],
        ["chmod", folder, rng.choice([0o700, 0o755, 0o555, 0o775])], ["symlink", rng.choice(NAMES), fresh()],
        ["rename", file, fresh()], ["rename", file, some("file")], ["rename", folder, fresh()],
        ["rename", anything, fresh()], ["rename", folder, some("folder")],
        ["exchange", anything, some("file", "folder", "link")], ["remove", anything], ["mkdir", fresh()],
        ["rmdir", folder], ["sparse", fresh(), 3 << 20], ["poke", file, text or "z"], ["sneak", file, text or "z"],
        ["utime", anything, OLD + rng.randrange(10 ** 6)], ["open", file], ["to_folder", anything, text],
        ["to_file", anything, text], ["to_link", anything, rng.choice(NAMES)], ["while_open", file, fresh(), text],
    ]
    if "links" in features:
        table += [["link", file, fresh()]] * 2
    if "extras" in features:
        table += [["xattr", some("file", "folder"), "v"], ["chmod", folder, rng.choice([0o2775, 0o1777])],
                  ["from_inside", folder, fresh(), "in"]]
    if "git" in features:
        table += [["git", *words] for words in (
            ["add", "-A"], ["add", "-A"], ["commit", "-qam", "c"], ["commit", "-qam", "d"], ["stash", "-u"],
            ["stash", "pop"], ["checkout", "-qB", rng.choice("xyz")], ["checkout", "-q", "main"],
            ["reset", "-q", "--hard"], ["clean", "-fdq"], ["mv", "--", anything, fresh()], ["gc", "-q"],
            ["merge", "-q", "--no-edit", "x"], ["tag", rng.choice("tuv")])]
    return rng.choice(table)
