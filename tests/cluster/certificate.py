"""The one certificate that the API server and the registry present."""

import datetime
import ipaddress
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from tests.cluster.network import NODE_ADDRESS, REGISTRY


def write_server_files(folder: Path) -> None:
    """Writes ca.crt, tls.crt and tls.key. The key is RSA, since it also signs service accounts' tokens."""
    authority_key = rsa.generate_private_key(public_exponent=65537, key_size=2048)
    server_key = rsa.generate_private_key(public_exponent=65537, key_size=2048)
    now = datetime.datetime.now(datetime.UTC)
    day = datetime.timedelta(days=1)

    def sign(subject: str, key: rsa.RSAPrivateKey, extension: x509.ExtensionType) -> bytes:
        builder = x509.CertificateBuilder(
            issuer_name=x509.Name.from_rfc4514_string("CN=authority"),
            subject_name=x509.Name.from_rfc4514_string(f"CN={subject}"),
            public_key=key.public_key(),
            serial_number=x509.random_serial_number(),
            not_valid_before=now - day,
            not_valid_after=now + day,
        )
        certificate = builder.add_extension(extension, critical=False).sign(authority_key, hashes.SHA256())
        return certificate.public_bytes(Encoding.PEM)

    addresses = [x509.IPAddress(ipaddress.ip_address(address)) for address in ["127.0.0.1", NODE_ADDRESS]]
    names = x509.SubjectAlternativeName([x509.DNSName(REGISTRY), *addresses])
    is_authority = x509.BasicConstraints(ca=True, path_length=None)
    (folder / "ca.crt").write_bytes(sign("authority", authority_key, is_authority))
    (folder / "tls.crt").write_bytes(sign("server", server_key, names))
    private_key = server_key.private_bytes(Encoding.PEM, PrivateFormat.TraditionalOpenSSL, NoEncryption())
    (folder / "tls.key").write_bytes(private_key)
