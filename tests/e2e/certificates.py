"""Certificates as Crossplane makes them: RSA 2048, with keys in PKCS#1."""

import datetime
import ipaddress
import uuid

import grpc
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID


class Identity:
    """A key and its certificate. With no issuer, it is an authority."""

    def __init__(self, issuer=None, usage=None):
        self.key = rsa.generate_private_key(public_exponent=65537, key_size=2048)
        self.name = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, str(uuid.uuid4()))])
        signer = issuer or self
        now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
        builder = x509.CertificateBuilder(
            signer.name, self.name, self.key.public_key(), 1, now - day, now + day
        ).add_extension(x509.BasicConstraints(ca=not issuer, path_length=None), critical=True)
        if issuer:
            loopback = x509.IPAddress(ipaddress.ip_address("127.0.0.1"))
            builder = builder.add_extension(x509.SubjectAlternativeName([loopback]), critical=False)
            builder = builder.add_extension(x509.ExtendedKeyUsage([usage]), critical=False)
        self.certificate = builder.sign(signer.key, hashes.SHA256()).public_bytes(Encoding.PEM)

    def key_pem(self, form=PrivateFormat.TraditionalOpenSSL):
        return self.key.private_bytes(Encoding.PEM, form, NoEncryption())

    def write_server_files(self, folder, form=PrivateFormat.TraditionalOpenSSL):
        server = Identity(self, ExtendedKeyUsageOID.SERVER_AUTH)
        (folder / "ca.crt").write_bytes(self.certificate)
        (folder / "tls.crt").write_bytes(server.certificate)
        (folder / "tls.key").write_bytes(server.key_pem(form))

    def client_credentials(self, signed_by=None):
        """Those of a client that trusts this authority."""
        client = Identity(signed_by or self, ExtendedKeyUsageOID.CLIENT_AUTH)
        return grpc.ssl_channel_credentials(self.certificate, client.key_pem(), client.certificate)
