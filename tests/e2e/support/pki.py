"""Certificate authorities and certificates for servers on loopback."""
import ssl
import subprocess


def make_pki(folder):
    """Fills it with two authorities, and two certificates from `ca`: `right` for 127.0.0.1 and `wrong` for a name."""

    def certify(name, *flags):
        subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
                        "-subj", f"/CN={name}", "-keyout", f"{name}.key", "-out", f"{name}.pem", *flags],
                       cwd=folder, check=True, capture_output=True)

    certify("ca")
    certify("stranger")
    for name, subject in {"right": "IP:127.0.0.1", "wrong": "DNS:other.invalid"}.items():
        certify(name, "-CA", "ca.pem", "-CAkey", "ca.key", "-addext", f"subjectAltName={subject}")
    return folder


def serving(pki, name):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pki / f"{name}.pem", pki / f"{name}.key")
    return context
