"""Certificates, password hashes and web configs, and curl to try them with."""
import ctypes
import json
import subprocess

from harness.program import ENVIRONMENT, PATIENCE
from harness.servers import output_of

ELLIPTIC = ("ec", "-pkeyopt", "ec_paramgen_curve:P-256")


class Identity:
    """A key and its certificate, which `issuer` signs, or else it itself."""

    def __init__(self, folder, name, issuer=None, names="IP:127.0.0.1", kind=ELLIPTIC, extension=None):
        self.cert, self.key = folder / f"{name}.crt", folder / f"{name}.key"
        signing = ["-CA", issuer.cert, "-CAkey", issuer.key] if issuer else []
        output_of("openssl", "req", "-x509", "-newkey", *kind, "-nodes", "-subj", f"/CN={name}", "-keyout", self.key,
                  "-out", self.cert, "-addext", f"subjectAltName={names}", *signing,
                  *(["-addext", extension] if extension else []))
        self.files = {"cert_file": str(self.cert), "key_file": str(self.key)}
        self.flags = ["--cert", self.cert, "--key", self.key]


def bcrypt(password, cost=4, version="2y"):
    crypt = ctypes.CDLL("libcrypt.so.1").crypt
    crypt.restype = ctypes.c_char_p
    return crypt(password.encode(), f"${version}${cost:02}$abcdefghijklmnopqrstuu".encode()).decode()


def write_web_config(node, **sections):
    """Returns the daemon's config line for it."""
    draft = node.folder / "web.draft"
    draft.write_text(json.dumps(sections, indent=1))
    return f"web_config: {draft.replace(node.folder / 'web.yaml')}\n"


def curl(url, *flags):
    """The HTTP status, or 0 if there was no reply."""
    done = subprocess.run(["curl", "-s", "-o", "/dev/null", "-w", "%{http_code}", *map(str, flags), url],
                          env=ENVIRONMENT, capture_output=True, text=True, timeout=PATIENCE)
    return int(done.stdout)
