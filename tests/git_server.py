"""Serves git repositories on loopback with `git http-backend`, and plain files beside them."""

import base64
import hashlib
import os
import ssl
import subprocess
import threading
from collections.abc import Mapping
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Self

from tests.registry import PASSWORD, USERNAME

# Keeps the settings of whoever runs the tests out of them.
GIT_ENVIRONMENT = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
AUTHOR = ["-c", "user.name=tests", "-c", "user.email=tests@example.org"]


class GitServer(ThreadingHTTPServer):
    """Serves `folder`: what is under /files/ as it is, and the rest as repositories.

    With `tls`, a folder of ca.crt, tls.crt and tls.key, it speaks TLS. While `password` is set, it asks
    for USERNAME and that.
    """

    def __init__(self, folder: Path, tls: Path | None = None) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.folder = folder
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"{'https' if tls else 'http'}://{self.host}"
        self.flags = [f"--registry-ca={tls / 'ca.crt'}" if tls else f"--plain-http-registry={self.host}"]
        self.password = PASSWORD if tls else None
        self.speaks_version_2 = True
        self.is_down = False
        self.gives_packs = True
        # Paths that begin with a key are sent to where its value begins.
        self.moved: dict[str, str] = {}
        self.downloads: list[str] = []
        self.logins: list[str] = []
        if tls:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(tls / "tls.crt", tls / "tls.key")
            self.socket = context.wrap_socket(self.socket, server_side=True)

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    def git(self, repository: str, *arguments: str) -> str:
        command = ["git", *AUTHOR, "-C", str(self.folder / repository), *arguments]
        return subprocess.check_output(command, env=GIT_ENVIRONMENT, text=True).strip()

    def commit(self, repository: str, files: Mapping[str, str]) -> str:
        """Commits these files, to a repository that is made if it is new, and gives the commit."""
        for name, text in files.items():
            (self.folder / repository / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / repository / name).write_text(text)
        if not (self.folder / repository / ".git").exists():
            self.git(repository, "init", "--quiet", "--initial-branch=main")
        self.git(repository, "add", "--all")
        self.git(repository, "commit", "--quiet", "--message=change")
        return self.git(repository, "rev-parse", "HEAD")

    def publish(self, name: str, content: bytes) -> str:
        """Serves a plain file, and gives its URL."""
        (self.folder / "files").mkdir(exist_ok=True)
        (self.folder / "files" / name).write_bytes(content)
        return f"{self.url}/files/{name}"


class Handler(BaseHTTPRequestHandler):
    server: GitServer

    def do_GET(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        path, _, query = self.path.partition("?")
        login = base64.b64decode(self.headers.get("Authorization", "").removeprefix("Basic ")).decode()
        if login:
            self.server.logins.append(login)
        moved = next((old for old in self.server.moved if path.startswith(old)), None)
        if self.server.is_down:
            self.answer(503, {})
        elif self.server.password and login != f"{USERNAME}:{self.server.password}":
            self.answer(401, {"WWW-Authenticate": 'Basic realm="tests"'})
        elif b"want " in body and not self.server.gives_packs:
            self.answer(200, {}, b"0011ERR try again")
        elif moved:
            self.answer(301, {"Location": self.server.moved[moved] + self.path.removeprefix(moved)})
        elif path.startswith("/files/"):
            self.send_file(self.server.folder / "files" / Path(path).name)
        else:
            self.run_git(path, query, body)

    def do_POST(self) -> None:
        self.do_GET()

    def send_file(self, file: Path) -> None:
        if not file.is_file():
            return self.answer(404, {})
        etag = f'"{hashlib.sha256(file.read_bytes()).hexdigest()}"'
        if self.headers.get("If-None-Match") == etag:
            return self.answer(304, {})
        self.server.downloads.append(self.path)
        return self.answer(200, {"ETag": etag}, file.read_bytes())

    def run_git(self, path: str, query: str, body: bytes) -> None:
        if b"want " in body:
            self.server.downloads.append(path)
        variables = GIT_ENVIRONMENT | {
            "GIT_PROJECT_ROOT": str(self.server.folder),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", "") if self.server.speaks_version_2 else "",
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
        }
        ran = subprocess.run(
            ["git", "http-backend"], env=variables, input=body, capture_output=True, check=False
        )
        head, _, content = ran.stdout.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        self.answer(int(headers.pop("Status", "200")[:3]), headers, content)

    def answer(self, status: int, headers: Mapping[str, str], content: bytes = b"") -> None:
        self.send_response(status)
        for name, value in {**headers, "Content-Length": str(len(content))}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_: object, **__: object) -> None:
        pass
