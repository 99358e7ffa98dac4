"""Certificate chains with the keys that Let's Encrypt uses. Verifying one is much of a handshake's cost."""
import subprocess
from dataclasses import dataclass
from pathlib import Path

_ROOT_KEY = "rsa:4096"
_KEYS = {  # of the intermediate, and of the site
    "RSA": ("rsa:2048", "rsa:2048"),
    "ECDSA": ("ec -pkeyopt ec_paramgen_curve:P-384", "ec -pkeyopt ec_paramgen_curve:P-256"),
}
_AUTHORITY = ["basicConstraints=critical,CA:TRUE", "keyUsage=critical,keyCertSign"]
_SITE = ["basicConstraints=critical,CA:FALSE", "extendedKeyUsage=serverAuth",
         "subjectAltName=DNS:*.sites.localhost,IP:127.0.0.1"]


@dataclass
class Chain:
    """`cert` holds what a site sends: its own certificate, and then the intermediate."""
    cert: Path
    key: Path
    root: Path


def _issue(cert: Path, key: str, extensions: list[str], issuer: Path | None = None) -> Path:
    signing = ["-CA", str(issuer), "-CAkey", str(issuer.with_suffix(".key"))] if issuer else []
    subprocess.run(["openssl", "req", "-config", "/dev/null", "-x509", "-newkey", *key.split(), "-nodes",
                    "-days", "3650", "-subj", f"/CN={cert.stem}", *signing,
                    *(word for extension in extensions for word in ("-addext", extension)),
                    "-out", cert, "-keyout", cert.with_suffix(".key")], check=True, capture_output=True)
    return cert


def issue(folder: Path) -> dict[str, Chain]:
    """An RSA and an ECDSA chain, under the same root."""
    root, chains = _issue(folder / "root.crt", _ROOT_KEY, _AUTHORITY), {}
    for kind, (intermediate_key, site_key) in _KEYS.items():
        intermediate = _issue(folder / f"{kind}-intermediate.crt", intermediate_key, _AUTHORITY, root)
        site = _issue(folder / f"{kind}-site.crt", site_key, _SITE, intermediate)
        site.write_text(site.read_text() + intermediate.read_text())
        chains[kind] = Chain(site, site.with_suffix(".key"), root)
    return chains
