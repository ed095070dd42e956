import asyncio
import socket
import subprocess
import time

import httpx
import pytest

import handrail
from handrail._settings import Settings
from handrail.testing import serve


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr("handrail._link.PAUSES", (0.0, 0.0))


def decided(event, **fields):
    return {"session": event["session"], "id": event["id"], "verdict": "allow", **fields}


def assert_nothing_runs(url, **options):
    async def later():
        pytest.fail("it ran")

    with handrail.Client(url, token="secret-token", **options) as client, client.session():
        for call in handrail.tool(name="a")(lambda: pytest.fail("it ran")), lambda: asyncio.run(handrail.tool(later)()):
            with pytest.raises(handrail.ServerError) as failure:
                call()
            assert "secret-token" not in str(failure.value)


FAULTS = {
    "hangs up": lambda e: None,
    "no content": lambda e: (204, b"", {}),
    "a page": lambda e: (200, b"<html>allow</html>", {}),
    "an array": lambda e: (200, [decided(e)], {}),
    "no verdict": lambda e: (200, decided(e, verdict=None), {}),
    "unknown verdict": lambda e: (200, decided(e, verdict="ALLOW"), {}),
    "another action": lambda e: (200, decided(e, id="other"), {}),
    "another session": lambda e: (200, decided(e, session="other"), {}),
    "bad reasons": lambda e: (200, decided(e, reasons=[1]), {}),
    "an allow in an error": lambda e: (500, decided(e), {}),
    "busy": lambda e: (503, {"error": "busy"}, {}),
    "cut short": lambda e: (200, decided(e), {"Content-Length": 999}),
    "late": lambda e: time.sleep(0.4),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_faulty_server_allows_nothing(fake, fault):
    assert_nothing_runs(fake(FAULTS[fault]).url, timeout=0.1 if fault == "late" else 30)


def test_no_server_allows_nothing():
    with socket.socket() as unlistened:
        unlistened.bind(("127.0.0.1", 0))
        assert_nothing_runs(f"http://127.0.0.1:{unlistened.getsockname()[1]}")


def test_an_unrecorded_result_is_withheld(fake):
    server = fake(lambda e: (200, decided(e), {}) if e["type"] == "action" else (503, {"error": "full"}, {}))
    with handrail.Client(server.url, token="t").session(), pytest.raises(handrail.HandrailError, match="ran, but"):
        handrail.tool(name="get_page")(lambda: "unread")()


def test_a_lost_reply_spends_nothing_twice(fake, server):
    def lossy(event):
        headers = {"Authorization": f"Bearer {server.token()}"}
        reply = httpx.post(f"{server.url}/v1/events", json=event, headers=headers, trust_env=False)
        return (reply.status_code, reply.content, {}) if len(front.seen) > 2 else None

    front = fake(lossy)
    session = handrail.Client(front.url, token="t").session()
    assert session.check("ring_bell")
    assert front.seen == [front.seen[0]] * 3
    assert session.check("ring_bell").reasons[0].rule == "limit:once"


def test_the_token_follows_no_redirect_or_proxy(fake, monkeypatch):
    elsewhere = fake(lambda e: (200, decided(e), {}))
    for name in "http_proxy", "all_proxy":
        monkeypatch.setenv(name, elsewhere.url)
    monkeypatch.setenv("no_proxy", "")
    server = fake(lambda e: (307, b"", {"Location": f"{elsewhere.url}/v1/events"}))
    assert_nothing_runs(server.url)
    assert len(server.seen) == 2 and not elsewhere.seen


@pytest.mark.parametrize(
    "url", ["http://guard.invalid", "localhost:7878", "https://me:pw@guard.invalid", "http://[", "/"]
)
def test_an_unsafe_address_is_refused(url):
    with pytest.raises(handrail.HandrailError, match="address"):
        handrail.Client(url)


def test_the_local_token_is_found_and_follows_rotation(program, monkeypatch):
    with serve() as server:
        monkeypatch.setenv("HANDRAIL_HOME", str(server.home))
        monkeypatch.setattr("handrail._settings.LOCAL", server.url)
        (server.home / "token").write_text("for-another-server")
        session = handrail.Client().session()
        assert session.check("get_report")
        subprocess.run([program, "tokens", "agent", "--rotate"], check=True, capture_output=True)
        time.sleep(1.1)
        assert session.check("get_report")


def test_the_local_token_is_not_for_other_machines(server, monkeypatch):
    monkeypatch.setenv("HANDRAIL_HOME", str(server.home))
    with pytest.raises(handrail.HandrailError, match="no token for"):
        Settings("https://guard.invalid", None).token()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_token_file_as_people_save_it(server, monkeypatch, tmp_path, encoding):
    monkeypatch.setenv("HANDRAIL_SERVER", server.url + "/")
    monkeypatch.setenv("HANDRAIL_TOKEN_FILE", str(tmp_path / "token"))
    with pytest.raises(handrail.HandrailError, match="no token in"):
        handrail.Client().session().check("get_report")
    (tmp_path / "token").write_text(server.token() + "\r\n", encoding)
    assert handrail.Client().session().check("get_report")


def test_tls_needs_a_trusted_certificate(tmp_path):
    cert, key = str(tmp_path / "cert.pem"), str(tmp_path / "key.pem")
    make = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*make.split(), "-out", cert, "-keyout", key], check=True, capture_output=True)
    with serve(None, "--tls-cert", cert, "--tls-key", key) as server:
        assert_nothing_runs(server.url)
        with handrail.Client(server.url, token=server.token(), ca_file=cert) as client:
            assert client.session().check("get_report")
