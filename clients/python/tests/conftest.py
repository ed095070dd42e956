import asyncio
import http.server
import inspect
import json
import os
import subprocess
import threading
from pathlib import Path

import pytest

import handrail
from handrail.testing import serve

ROOT = Path(__file__).parents[3]

os.environ.update(OPENAI_AGENTS_DISABLE_TRACING="1", LANGSMITH_TRACING="false", LANGCHAIN_TRACING_V2="false")

POLICY = """
roles:
  reader: {classes: [read]}
conditions:
  - {name: dear, tools: [restock], require: args.count <= 10, otherwise: ask}
  - {name: never, tools: [demolish], require: "false"}
limits:
  - {name: once, tools: [ring_bell], max: 1}
"""


@pytest.fixture(scope="session", autouse=True)
def program(tmp_path_factory):
    """Build the server, unless HANDRAIL_BIN names one, and keep the developer's own settings out."""
    path = os.environ.get("HANDRAIL_BIN")
    if not path:
        path = str(tmp_path_factory.mktemp("bin") / "handrail.exe")
        subprocess.run(["go", "build", "-o", path, "./cmd/handrail"], cwd=ROOT, check=True)
    for name in [name for name in os.environ if name.startswith("HANDRAIL_")]:
        del os.environ[name]
    os.environ.update(HANDRAIL_BIN=path, HANDRAIL_HOME=str(tmp_path_factory.mktemp("home")))
    return path


@pytest.fixture(scope="session")
def server(program, tmp_path_factory):
    policy = tmp_path_factory.mktemp("policy") / "policy.yaml"
    policy.write_text(POLICY)
    with serve(policy) as server:
        yield server


@pytest.fixture
def client(server):
    with server.client() as client:
        yield client


@pytest.fixture
def approver(server):
    with server.client("approver") as client:
        yield client


@pytest.fixture(params=["sync", "async"])
def either(request, server):
    """A client of either kind, and a function that finishes a call of its methods."""
    if request.param == "sync":
        with server.client() as client:
            yield client, lambda value: value
        return
    with asyncio.Runner() as runner:
        client = handrail.AsyncClient(server.url, token=server.token())

        def done(value):
            assert inspect.iscoroutine(value)
            return runner.run(value)

        yield client, done
        done(client.close())


@pytest.fixture
def fake():
    """Start servers that answer with reply(event) -> (status, body, headers), or hang up if that is None."""
    servers = []

    def start(reply):
        class Handler(http.server.BaseHTTPRequestHandler):
            def do_POST(self):
                event = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                server.seen.append(event)
                server.tokens.append(self.headers["Authorization"])
                if (answer := reply(event)) is None:
                    return
                status, body, headers = answer
                body = body if isinstance(body, bytes) else json.dumps(body).encode()
                self.send_response(status)
                for name, value in {"Content-Length": len(body), **headers}.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_):
                pass

        server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        server.seen, server.tokens, server.url = [], [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        servers.append(server)
        return server

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()
