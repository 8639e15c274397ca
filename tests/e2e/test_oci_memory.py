"""What a registry sends stays within the memory budget."""

import http.server
import json
import threading

from tests.bench.calling import resident_megabytes
from tests.e2e.client import connect, fatal, request

PAGES = 99
PAGE = json.dumps({"tags": ["x" * 4000] * 1000}).encode()


class Tags(http.server.BaseHTTPRequestHandler):
    """Lists 4 MB of tags on each page, and has no manifest."""

    def do_GET(self) -> None:
        is_list = "/tags/list" in self.path
        self.send_response(200 if is_list else 404)
        page = int(self.path.partition("page=")[2] or 1)
        if is_list and page < PAGES:
            self.send_header("Link", f'</v2/m/tags/list?page={page + 1}>; rel="next"')
        self.end_headers()
        self.wfile.write(PAGE if is_list else b'{"errors": [{"code": "MANIFEST_UNKNOWN"}]}')

    do_HEAD = do_GET


def test_pages_of_tags_do_not_add_up(serve):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Tags) as registry:
        threading.Thread(target=registry.serve_forever, daemon=True).start()
        host = f"127.0.0.1:{registry.server_port}"
        flags = ["--memory-budget=256Mi", "--timeout=5m", f"--plain-http-registry={host}"]
        server = serve("--insecure", *flags)
        given = {"kind": "KCLInput", "spec": {"source": f"oci://{host}/m"}}
        sent = request(observed={"composite": {"resource": {"kind": "XR"}}}, input=given)
        assert "tag does not exist" in fatal(connect(server)(sent))
        assert resident_megabytes(server, "VmHWM") < 256
        registry.shutdown()
