"""What someone with the installation's key can do: rewrite a log and the ledger so that both verify."""
import base64
import hashlib
import json
import subprocess

ORDER = 0xFFFFFFFF00000000FFFFFFFFFFFFFFFFBCE6FAADA7179E84F3B9CAC2FC632551


def sha256(text):
    return hashlib.sha256(text.encode()).hexdigest()


def sign(world, text):
    """In DER and base64, with the lower s."""
    der = subprocess.run(["openssl", "dgst", "-sha256", "-sign", world.state / "signing-key.pem"], input=text.encode(),
                         check=True, capture_output=True).stdout
    r = der[2:4 + der[3]]
    s = int.from_bytes(der[4 + len(r):], "big")
    s = min(s, ORDER - s)
    s = s.to_bytes(s.bit_length() // 8 + 1, "big")
    return base64.b64encode(bytes([0x30, len(r) + 2 + len(s)]) + r + bytes([2, len(s)]) + s).decode()


def rechain(world, path, start, change):
    """Returns each old line's hash with its new one."""
    head, renamed, lines = sha256(start), {}, []
    for old in path.read_text().split("\n")[:-1]:
        line = change(old).replace(json.loads(old)["prev"], head)
        if line != old and "sig" in json.loads(old):
            signed = line[:line.index(',"sig":')]
            line = f'{signed},"sig":"{sign(world, signed)}"}}'
        head = renamed[sha256(old)] = sha256(line)
        lines.append(line + "\n")
    path.write_text("".join(lines))
    return renamed


def resign(world, run_id, change):
    renamed = rechain(world, world.audit_file(run_id), run_id, change)

    def follow(line):
        head = json.loads(line)["head"]
        return line.replace(head, renamed.get(head, head))

    rechain(world, world.state / "ledger.jsonl", "ledger", follow)
