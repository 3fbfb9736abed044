"""Who may join a cluster. Whoever reaches one can run code on it, and through it in Blender.

So a cluster that spans machines uses TLS, where both ends of a connection prove that they hold the
cluster's key.
"""

# mypy: disable-error-code="import-not-found"

import argparse
import datetime
import ipaddress
import json
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ....errors import SeidelError

COMMAND = "seidel_cluster"
PLAIN_TCP_VARIABLE = "SEIDEL_ALLOW_PLAIN_TCP"
FILE_NAME = "seidel-cluster.json"
_VALID_FOR = datetime.timedelta(days=3650)
_CLOCK_ERROR = datetime.timedelta(days=1)  # By which another machine may be behind.


def is_protected(address: str) -> bool:
    """Whether a Dask address is encrypted, or stays on this machine. No name is looked up."""
    scheme, _, location = address.rpartition("://")
    if scheme in ("tls", "wss"):
        return True
    host = location.rpartition(":")[0] or location
    try:
        return ipaddress.ip_address(host.removeprefix("[").removesuffix("]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def refusal(who: str, address: str) -> str:
    return (
        f'{who} at "{address}" uses plain TCP, so anyone who reaches it can run code on the '
        f'cluster and in Blender. Set up TLS with "blender -c {COMMAND}", and use a tls:// '
        "address. On a network that you trust, turn on Allow Plain TCP in Seidel's preferences, "
        f"or set {PLAIN_TCP_VARIABLE}=1."
    )


def _new_credentials() -> tuple[str, str]:
    """A private key and a certificate that it has signed itself, both as PEM."""
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec

    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "Seidel cluster")])
    certificate = x509.CertificateBuilder(
        issuer_name=name,
        subject_name=name,
        public_key=key.public_key(),
        serial_number=x509.random_serial_number(),
        not_valid_before=(now - _CLOCK_ERROR).replace(tzinfo=None),
        not_valid_after=(now + _VALID_FOR).replace(tzinfo=None),
    ).sign(key, hashes.SHA256())
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return secret.decode(), certificate.public_bytes(pem).decode()


def _configuration(key: str, certificate: str) -> dict[str, Any]:
    """Every member can already run code on the others, so they share one key."""
    roles = {role: {"cert": certificate, "key": key} for role in ("scheduler", "worker", "client")}
    # Dask's status pages ask for no certificate, so none are served.
    servers: dict[str, Any] = {role: {"http": {"routes": []}} for role in ("scheduler", "worker")}
    comm = {"require-encryption": True, "tls": {"ca-file": certificate, **roles}}
    return {"distributed": {"comm": comm, **servers}}


def write_configuration(folder: Path | None = None) -> Path:
    """Makes a new cluster's key, in one file that Dask reads. Only its owner can read the file."""
    try:
        import dask.config

        text = json.dumps(_configuration(*_new_credentials()), indent=2)
    except ImportError as error:
        raise SeidelError(
            f'Blender\'s Python needs the packages "distributed" and "cryptography" ({error}).'
        ) from error
    path = Path(folder or dask.config.PATH, FILE_NAME)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with open(path, "x", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(text)
    except OSError as error:
        if path.is_file() and isinstance(error, FileExistsError):
            raise SeidelError(
                f'"{path}" holds a cluster\'s key already. Delete it to make a new one, which '
                "every machine will then need."
            ) from error
        raise SeidelError(f'Cannot write "{path}": {error.strerror}') from error
    return path


def main(arguments: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(
        COMMAND, description="Make the key, certificate and configuration of a Dask cluster."
    )
    parser.add_argument("--folder", type=Path, help="in place of Dask's configuration folder")
    try:
        path = write_configuration(parser.parse_args(arguments).folder)
    except SeidelError as error:
        print(error, file=sys.stderr)
        return 1
    print(
        f'Wrote "{path}". Keep it secret: whoever has it can run code on the cluster.',
        "Copy it to .config/dask in the home folder on every machine, then run:",
        "  dask scheduler --protocol tls --no-dashboard",
        "  dask worker tls://HOST:8786 --nworkers 1 --memory-limit 0 --no-dashboard",
        "Restart Blender, and enter tls://HOST:8786 as the Dask Scheduler.",
        sep="\n",
    )
    return 0
