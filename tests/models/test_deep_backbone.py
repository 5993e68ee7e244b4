"""Getting the backbone with the hub's own client, from a stand-in for the hub on this machine."""

import errno
import hashlib
import os
import socket
import ssl
import struct
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from unittest.mock import Mock

import huggingface_hub
import PIL.Image
import pytest
from huggingface_hub import constants, file_download
from studies import spot_picture

from foveate.cli import main
from foveate.models.deep import BackboneOffline, BackboneUnavailable, backbone
from foveate.models.deep.backbone import FILE, REVISION, checkpoint, named_checkpoint

CONTENT = bytes(range(256)) * 100
CUT_AT = 10_000


class Hub(BaseHTTPRequestHandler):
    """`faults` holds, by method, what becomes of the next requests for the backbone's file."""

    def do_GET(self):
        server = self.server
        server.requests.append((self.command, self.path, self.headers))
        faults = server.faults.get(self.command) if self.path.endswith(FILE) else None
        fault = faults.pop(0) if faults else server.lasting
        if server.token and self.headers["Authorization"] != f"Bearer {server.token}":
            fault = 401
        if fault == "silent":
            server.closing.wait()
            return
        content = CONTENT[::-1] if fault == "altered" else CONTENT
        start = int(self.headers.get("Range", "bytes=0-").removeprefix("bytes=").rstrip("-"))
        self.send_response(fault if isinstance(fault, int) else 206 if start else 200)
        if fault != "login page":
            self.send_header("X-Repo-Commit", REVISION)
        self.send_header("ETag", hashlib.sha256(content).hexdigest())
        self.send_header("Content-Length", str(len(content) - start))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(content[start : CUT_AT if fault in ("cut", "reset") else None])
        if fault == "reset":
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            os.close(self.connection.detach())

    do_HEAD = do_CONNECT = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(monkeypatch, tmp_path):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    server.faults, server.lasting, server.token, server.requests = {}, None, None, []
    server.closing, server.address = threading.Event(), f"127.0.0.1:{server.server_port}"
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    # The client reads its environment when it is imported.
    use_endpoint(monkeypatch, f"http://{server.address}")
    for name, value in {
        "HF_HUB_CACHE": str(tmp_path / "hub"),
        "HF_TOKEN_PATH": str(tmp_path / "token"),
        "HF_HUB_OFFLINE": False,
        "HF_HUB_DISABLE_TELEMETRY": False,
        "HF_HUB_DISABLE_IMPLICIT_TOKEN": False,
        "DOWNLOAD_CHUNK_SIZE": 1000,
    }.items():
        monkeypatch.setattr(constants, name, value)
    for client in file_download, huggingface_hub.utils._http:
        monkeypatch.setattr(client, "time", Mock(wraps=time, sleep=Mock()))
    monkeypatch.setattr(backbone, "SHA256", hashlib.sha256(CONTENT).hexdigest())
    monkeypatch.setattr(backbone, "SIZE_BYTES", len(CONTENT))
    for name in list(os.environ):
        if name in ("FOVEATE_BACKBONE", "HF_TOKEN") or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("FOVEATE_CACHE", str(tmp_path / "cache"))
    huggingface_hub.close_session()
    yield server
    server.closing.set()
    server.shutdown()
    server.server_close()
    huggingface_hub.close_session()


@pytest.fixture
def closed_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return f"http://127.0.0.1:{listener.getsockname()[1]}"


def use_endpoint(monkeypatch, endpoint):
    template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, endpoint)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr(constants, "ENDPOINT", endpoint)


def downloads(hub):
    """The range that each download asked for."""
    return [headers["Range"] for method, _, headers in hub.requests if method == "GET"]


def copies(folder):
    files = [path for path in folder.rglob("*") if path.is_file() and not path.is_symlink()]
    return [path for path in files if path.stat().st_size >= CUT_AT]


def assert_error(words):
    """One line with the cause and the ways out, and not the kind that allows a weaker model."""
    with pytest.raises(BackboneUnavailable, match=f"^.*{words}.*FOVEATE_BACKBONE.*$") as caught:
        checkpoint()
    assert not isinstance(caught.value, BackboneOffline)


def test_it_is_stored_once_and_then_needs_no_network(hub, tmp_path, capsys):
    assert checkpoint() == CONTENT
    assert not capsys.readouterr().out
    (copy,) = copies(tmp_path)
    assert copy.is_relative_to(tmp_path / "hub")
    hub.requests.clear()
    assert checkpoint() == CONTENT
    assert not hub.requests


def test_a_damaged_copy_is_replaced(hub, tmp_path):
    checkpoint()
    (copy,) = copies(tmp_path)
    copy.write_bytes(CONTENT[::-1])
    assert checkpoint() == copy.read_bytes() == CONTENT


def test_a_copy_in_foveates_cache_is_used(hub, tmp_path):
    (tmp_path / "cache/deep").mkdir(parents=True)
    (tmp_path / "cache/deep/dinov2-small.safetensors").write_bytes(CONTENT)
    assert checkpoint() == CONTENT
    assert not hub.requests


@pytest.mark.parametrize(("method", "status"), [("HEAD", 429), ("GET", 429), ("HEAD", 503)])
def test_a_busy_server_is_asked_again(hub, method, status):
    hub.faults[method] = [status, status]
    assert checkpoint() == CONTENT
    assert not hub.faults[method]


def test_a_cut_download_resumes(hub):
    hub.faults["GET"] = ["cut"]
    assert checkpoint() == CONTENT
    assert downloads(hub) == [None, f"bytes={CUT_AT}-"]


def test_a_reset_connection_is_made_again(hub):
    hub.faults["GET"] = ["reset"]
    assert checkpoint() == CONTENT
    assert len(downloads(hub)) == 2


def test_an_answer_too_slow_for_the_client_is_asked_for_again(hub, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", 0.2)
    hub.faults["HEAD"] = ["silent"]
    assert checkpoint() == CONTENT
    assert not hub.faults["HEAD"]


def test_a_mirror_gets_the_token(hub, monkeypatch):
    hub.token = "made-up"
    assert_error("answered 401.*HF_TOKEN")
    monkeypatch.setenv("HF_TOKEN", hub.token)
    assert checkpoint() == CONTENT


def test_no_telemetry_is_sent(hub, monkeypatch):
    monkeypatch.setattr("huggingface_hub.utils._headers.is_torch_available", lambda: True)
    checkpoint()
    for _, path, headers in hub.requests:
        assert path.startswith("/facebook/dinov2-small/resolve/")
        assert "torch" not in headers["User-Agent"]


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (403, "answered 403.*HF_TOKEN"),
        (404, "answered 404.*HF_ENDPOINT"),
        (429, "answered 429.*later"),
        (503, "answered 503.*later"),
        ("cut", "peer closed connection.*Try again"),
        ("altered", "wrong checksum"),
        ("login page", "X-Repo-Commit.*proxy"),
    ],
)
def test_a_lasting_fault_is_an_error_and_spoils_no_later_try(hub, tmp_path, fault, words):
    hub.lasting = fault
    assert_error(words)
    assert not copies(tmp_path)
    hub.lasting = None
    assert checkpoint() == CONTENT


def test_silence_is_an_error_that_says_how_to_go_offline(hub, monkeypatch):
    monkeypatch.setattr(backbone, "ANSWER_S", 0.2)
    hub.lasting = "silent"
    assert_error("no answer.*HF_HUB_OFFLINE=1")
    assert not [path for _, path, _ in hub.requests if path.endswith(FILE)]


def test_a_cache_that_cannot_be_written_is_an_error(hub, tmp_path):
    (tmp_path / "hub").write_text("a file, so nothing can be made under it")
    assert_error("hub: .*HF_HUB_CACHE")


def test_a_full_disk_is_an_error(hub, monkeypatch):
    full = OSError(errno.ENOSPC, "No space left on device")
    monkeypatch.setattr(file_download, "http_get", Mock(side_effect=full))
    assert_error("hub: No space left.*Make room")


def test_a_failure_of_tls_is_an_error(hub, monkeypatch):
    use_endpoint(monkeypatch, f"https://{hub.address}")
    untrusted = ssl.SSLCertVerificationError(1, "certificate verify failed")
    monkeypatch.setattr(ssl.SSLSocket, "do_handshake", Mock(side_effect=untrusted))
    assert_error("certificate verify failed.*SSL_CERT_FILE")


def test_a_proxy_is_used_and_its_faults_are_errors(hub, monkeypatch, closed_port):
    def use(endpoint, proxy):
        use_endpoint(monkeypatch, endpoint)
        monkeypatch.setenv("all_proxy", proxy)
        huggingface_hub.close_session()

    monkeypatch.delenv("no_proxy")
    use(f"http://{hub.address}", proxy=closed_port)
    assert_error("proxy is out of reach.*HF_HUB_OFFLINE=1")
    hub.lasting = 407
    use(closed_port.replace("http", "https"), proxy=f"http://{hub.address}")
    assert_error("407.*proxy")
    hub.lasting = None
    use(closed_port, proxy=f"http://{hub.address}")
    assert checkpoint() == CONTENT


def test_offline_mode_is_respected(hub, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(BackboneOffline, match="HF_HUB_OFFLINE"):
        checkpoint()
    assert not hub.requests


@pytest.mark.parametrize(
    "error",
    [
        socket.gaierror(socket.EAI_NONAME, "Name or service not known"),
        socket.gaierror(socket.EAI_AGAIN, "Temporary failure in name resolution"),
        OSError(errno.ENETUNREACH, "Network is unreachable"),
        OSError(errno.EHOSTUNREACH, "No route to host"),
    ],
    ids=lambda error: error.strerror,
)
def test_a_machine_without_a_network_is_offline_at_the_first_try(hub, monkeypatch, error):
    monkeypatch.setattr(socket, "getaddrinfo", look_up := Mock(side_effect=error))
    with pytest.raises(BackboneOffline, match=f"{error.strerror}.*FOVEATE_BACKBONE"):
        checkpoint()
    assert look_up.call_count == 1


def test_a_named_folder_is_checked_and_never_replaced(hub, tmp_path, monkeypatch):
    monkeypatch.setenv("FOVEATE_BACKBONE", str(tmp_path))
    with pytest.raises(BackboneUnavailable, match="is not at"):
        named_checkpoint(None)
    file = tmp_path / "model.safetensors"
    file.write_bytes(CONTENT[::-1])
    with pytest.raises(BackboneUnavailable, match="checksum"):
        checkpoint(named_checkpoint(None))
    assert file.exists()
    file.write_bytes(CONTENT)
    assert checkpoint(named_checkpoint(None)) == checkpoint(named_checkpoint(file)) == CONTENT
    assert not hub.requests


@pytest.fixture
def predict(hub, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    PIL.Image.fromarray(spot_picture(40, 50)).save("a.png")
    return lambda *options: main(["predict", "a.png", "--out", "out", *options])


def test_offline_the_papers_models_answer_and_say_so(predict, monkeypatch, closed_port, capsys):
    use_endpoint(monkeypatch, closed_port)
    assert predict() == 0
    assert "Using kubota and lee in place of deep" in capsys.readouterr().err
    assert ",kubota," in Path("out/summary.csv").read_text("utf-8")
    assert "deep, could not be loaded" in Path("out/index.html").read_text("utf-8")
    assert predict("--model", "deep") == 1
    assert predict("--model", "kubota") == 0
    assert "could not be loaded" not in Path("out/index.html").read_text("utf-8")


def test_no_other_failure_brings_a_weaker_model(predict, hub, monkeypatch, capsys):
    hub.lasting = 403
    assert predict() == 1
    assert "answered 403" in capsys.readouterr().err
    monkeypatch.setenv("FOVEATE_BACKBONE", "absent")
    assert predict() == 1
    assert "is not at absent" in capsys.readouterr().err
    assert not Path("out").exists()
