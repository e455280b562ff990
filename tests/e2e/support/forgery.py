"""What someone with the installation's key can do: rewrite a log and the ledger so that both verify."""
import base64
import hashlib
import json
import subprocess

ORDER = 0xFFFFFFFF00000000FFFFFFFFFFFFFFFFBCE6FAADA7179E84F3B9CAC2FC632551


def sha256(text):
    return hashlib.sha256(text.encode()).hexdigest()


def sign(world, text):
    """Until openssl happens on the lower of the two values of s."""
    while True:
        der = subprocess.run(["openssl", "dgst", "-sha256", "-sign", world.state / "signing-key.pem"],
                             input=text.encode(), capture_output=True, check=True).stdout
        if int.from_bytes(der[4 + der[3] + 2:], "big") <= ORDER // 2:
            return base64.b64encode(der).decode()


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
