"""What a tree holds, and how two differ."""
import collections
import hashlib
import os
import stat

# A time before this was set on purpose, and must be kept exactly.
NOW_AFTER = 1_700_000_000

Node = collections.namedtuple("Node", "kind mode special content mtime inode xattrs blocks")


def examine(path):
    status = os.lstat(path)
    kind = {stat.S_IFLNK: "link", stat.S_IFDIR: "folder"}.get(stat.S_IFMT(status.st_mode), "file")
    content = os.readlink(path) if kind == "link" else None
    if kind == "file":
        with open(path, "rb") as file:
            content = hashlib.sha1(file.read()).hexdigest()
    xattrs = {name: os.getxattr(path, name) for name in os.listxattr(path)} if kind != "link" else {}
    mtime = int(status.st_mtime) if status.st_mtime < NOW_AFTER else "now"
    return Node(kind, status.st_mode & 0o777, status.st_mode & 0o7000, content, mtime, status.st_ino, xattrs,
                status.st_blocks)


def snapshot(root):
    nodes = {}
    for folder, folders, files in os.walk(root):
        folders[:] = [name for name in folders if name != ".git"]
        for name in folders + files:
            path = os.path.join(folder, name)
            nodes[os.path.relpath(path, root)] = examine(path)
    return nodes


def without_earlier_times(nodes, before):
    """A file that has only been given an earlier time keeps the one that it had."""
    def moved_back(new, old):
        same = old and new.kind == "file" and (new.kind, new.mode, new.content) == (old.kind, old.mode, old.content)
        return same and new.mtime != "now" and (old.mtime == "now" or new.mtime < old.mtime)
    return {path: node._replace(mtime=before[path].mtime) if moved_back(node, before.get(path)) else node
            for path, node in nodes.items()}


def names_of(nodes, path):
    return sorted(name for name, node in nodes.items() if node.inode == nodes[path].inode)


def differences(wanted, found, undone=False):
    """Yields a class and a detail for each. Undo gives files new times, and may fill holes."""
    for path in sorted({*wanted, *found}):
        old, new = wanted.get(path), found.get(path)
        if not old or not new:
            yield "missing" if old else "extra", repr(path)
            continue
        pairs = {"kind": (old.kind, new.kind), "content": (old.content, new.content),
                 "mode": (oct(old.mode), oct(new.mode)), "special bits": (old.special, new.special),
                 "attributes": (old.xattrs, new.xattrs), "hard links": (names_of(wanted, path), names_of(found, path))}
        if not undone:
            pairs[f"{old.kind} time"] = (old.mtime, new.mtime)
            # The kernel copies up in pieces of 1 MiB.
            pairs["holes"] = (True, new.blocks <= old.blocks + 4096)
        for name, (left, right) in pairs.items():
            if left != right:
                yield name, f"{path!r:.80}: {left!r:.60} became {right!r:.60}"
