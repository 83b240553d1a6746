"""Downloading weights from a mock of the hub on the loopback interface."""

import base64
import hashlib
import json
import os
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import onnx
import pytest
from helpers import NETWORKS, fovea, needs
from support import network_runs, small_networks

pytestmark = needs("onnx")

MAIN_COMMIT, OTHER_COMMIT = "a" * 40, "b" * 40
LOGIN_PAGE = b"<!DOCTYPE html>\n<html><body>Sign in</body></html>"


def compute_sha256(content):
    return hashlib.sha256(content).hexdigest()


def read_weights():
    return (NETWORKS / "model.safetensors").read_bytes()


class HubHandler(BaseHTTPRequestHandler):
    """Like the real hub, it sends JSON itself and redirects to a storage server for other files."""

    def do_GET(self):
        hub = self.server.hub
        self.server.requests.append((self.path, self.headers))
        if hub.statuses:
            return self.respond(hub.statuses.pop(0))
        if self.server is not hub:
            return self.send_stored_file(hub, hub.blobs[self.path[1:]])
        if self.path.startswith("/owner/renamed/"):
            return self.respond(307, {"Location": self.path.replace("renamed", "net")})
        revision, _, name = self.path.removeprefix("/owner/net/resolve/").partition("/")
        commit = hub.refs.get(revision, revision)
        content = hub.commits.get(commit, {}).get(name)
        if content is None:
            return self.respond(404)
        headers = {"X-Repo-Commit": commit}
        if hub.is_mirror:
            headers["ETag"] = compute_sha256(content)
            return self.respond(
                200, headers if self.command == "HEAD" else {}, hub.change_blob(content)
            )
        if name.endswith(".json"):
            headers["ETag"] = hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()
            return self.respond(200, headers, hub.change_json(content))
        digest = compute_sha256(content)
        hub.blobs[digest] = content
        headers["Location"] = f"http://127.0.0.1:{hub.storage.server_port}/{digest}"
        if hub.sends_digest:
            headers["X-Linked-ETag"] = f'"{digest}"'
        return self.respond(302, headers)

    def do_HEAD(self):
        self.do_GET()

    def send_stored_file(self, hub, content):
        content = hub.change_blob(content)
        # The real storage server's ETag has the length of a SHA-256, and is another hash.
        headers = {"ETag": f'"{"c" * 64}"'} if hub.sends_digest else {}
        offset = int(self.headers.get("Range", "bytes=0-")[6:-1]) if hub.supports_ranges else 0
        if offset:
            headers["Content-Range"] = f"bytes {offset}-{len(content) - 1}/{len(content)}"
        byte_limit = hub.byte_limits.pop(0) if hub.byte_limits else None
        self.respond(206 if offset else 200, headers, content[offset:], byte_limit)

    def respond(self, status, headers=None, body=b"", byte_limit=None):
        self.send_response(status)
        for name, value in {
            "Content-Length": len(body),
            "Retry-After": 0,
            **(headers or {}),
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body[:byte_limit])

    def log_message(self, *_):
        pass


def stop_server(server):
    server.shutdown()
    server.server_close()


@pytest.fixture
def hub(monkeypatch):
    hub, storage = (ThreadingHTTPServer(("127.0.0.1", 0), HubHandler) for _ in range(2))
    hub.storage, hub.blobs, hub.statuses, hub.byte_limits = storage, {}, [], []
    hub.files = {"model.safetensors": read_weights()}
    hub.commits, hub.refs = {MAIN_COMMIT: hub.files}, {"main": MAIN_COMMIT}
    hub.change_blob = hub.change_json = lambda content: content
    hub.sends_digest, hub.supports_ranges, hub.is_mirror = True, True, False
    for server in [hub, storage]:
        server.hub, server.requests = hub, []
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
    for name in list(os.environ):
        if name.startswith(("HF_", "HUGGING_FACE_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{hub.server_port}/")
    monkeypatch.setenv("XDG_CACHE_HOME", os.path.abspath("cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield hub
    stop_server(hub)
    stop_server(storage)


def train(weights="owner/net", status=0, node="onnx.resnet"):
    return network_runs.train(node, f"weights: '{weights}'", status=status).stderr


def list_cached_files():
    return [file for file in Path("cache").rglob("*") if file.is_file()]


def read_source(node="net"):
    return np.load("m.fovea")[f"states/{node}/source"].tobytes().decode().rstrip("\0")


def list_header_values(server, name):
    return [headers.get(name) for _, headers in server.requests]


def write_file(path, content):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(content)


def test_weights_are_downloaded_once_and_again_if_damaged(hub, monkeypatch):
    assert "downloading owner/net" in train()
    first_model, request_count = Path("m.fovea").read_bytes(), len(hub.requests)
    assert "downloading" not in train() and len(hub.requests) == request_count
    (file,) = Path("cache/fovea/weights").rglob(compute_sha256(read_weights()))
    file.write_bytes(file.read_bytes()[:-1] + b"x")
    assert "is damaged" in train() and Path("m.fovea").read_bytes() == first_model
    file.unlink()
    fovea("predict m.fovea in")
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    assert "HF_HUB_OFFLINE is set" in train(status=1) and len(hub.requests) == request_count + 1
    file.write_bytes(read_weights())
    train()


@pytest.mark.parametrize(
    "name, sends_digest, change_blob, cause",
    [
        ("net", True, lambda content: content[:-1] + b"x", "does not match its checksum"),
        ("renamed", True, lambda content: content[:-1] + b"x", "does not match its checksum"),
        ("net", False, lambda content: LOGIN_PAGE, "sends an HTML page"),
        ("net", False, lambda content: b'{"error": "quota"}', "not a safetensors file"),
    ],
)
def test_a_bad_download_is_not_cached(hub, name, sends_digest, change_blob, cause):
    hub.sends_digest, hub.change_blob = sends_digest, change_blob
    assert cause in train(f"owner/{name}", status=1) and not list_cached_files()


def test_a_mirror_may_send_the_metadata_for_head_requests_only(hub):
    hub.is_mirror, hub.change_blob = True, lambda content: content[:-1] + b"x"
    assert "does not match its checksum" in train(status=1)
    hub.change_blob = lambda content: content
    train()
    assert read_source() == f"owner/net@{MAIN_COMMIT}/model.safetensors"


def test_the_config_is_downloaded_and_verified(hub):
    hub.files["config.json"] = b'{"architecture": "resnetblur50"}'
    hub.change_json = lambda content: content.replace(b"blur", b"")
    assert "does not match its checksum" in train(status=1)
    hub.change_json = lambda content: content
    assert "its architecture is resnetblur50" in train(status=1)


@pytest.mark.parametrize("supports_ranges, last_range", [(True, "2000"), (False, "1000")])
def test_a_download_is_retried_and_resumed(hub, supports_ranges, last_range):
    hub.statuses, hub.byte_limits, hub.supports_ranges = [503, 429], [1000, 1000], supports_ranges
    train()
    assert list_header_values(hub.storage, "Range") == [None, "bytes=1000-", f"bytes={last_range}-"]


def test_retries_end_if_there_is_no_progress(hub):
    hub.byte_limits, hub.supports_ranges = [99] * 20, False
    assert "cannot download" in train(status=1) and not list_cached_files()
    assert len(hub.storage.requests) == 6


@pytest.mark.parametrize("variable, value", [("HF_TOKEN", "hf_test"), ("HF_HOME", "home")])
def test_the_token_goes_to_the_endpoint_only(hub, monkeypatch, variable, value):
    write_file("home/token", b"hf_test\n")
    monkeypatch.setenv(variable, value)
    assert "hf_test" not in train("owner/renamed")
    assert set(list_header_values(hub, "Authorization")) == {"Bearer hf_test"}
    assert list_header_values(hub.storage, "Authorization") == [None]
    assert b"hf_test" not in Path("m.fovea").read_bytes()


def test_the_endpoint_password_is_sent_and_never_printed(hub, monkeypatch):
    monkeypatch.setenv("HF_ENDPOINT", f"http://user:s3cret%21@127.0.0.1:{hub.server_port}")
    stderr = train() + train("owner/other", status=1)
    credentials = base64.b64encode(b"user:s3cret!").decode()
    assert set(list_header_values(hub, "Authorization")) == {f"Basic {credentials}"}
    assert list_header_values(hub.storage, "Authorization") == [None]
    stop_server(hub)
    stderr += train("owner/other", status=1)
    assert "Without a network" in stderr
    # An unescaped slash turns the user and password into a host, a port and a path.
    monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{hub.server_port}/s3cret@127.0.0.1")
    stderr += train("owner/other", status=1)
    assert "HF_ENDPOINT is not a URL" in stderr and "s3cret" not in stderr


@pytest.mark.parametrize(
    "weights",
    [
        "owner/net@v2",
        f"owner/net@{OTHER_COMMIT}",
        "owner/net@refs/pr/1/model.safetensors",
        "owner/net/model.safetensors@v2",
    ],
)
def test_a_revision_is_selected_and_recorded(hub, weights):
    other_tensors = small_networks.resnet_tensors(bottleneck=True)
    hub.commits[OTHER_COMMIT] = {"model.safetensors": small_networks.safetensors(other_tensors)}
    hub.refs.update({"v2": OTHER_COMMIT, "refs%2Fpr%2F1": OTHER_COMMIT})
    train()
    assert read_source() == f"owner/net@{MAIN_COMMIT}/model.safetensors"
    train(weights)
    assert read_source() == f"owner/net@{OTHER_COMMIT}/model.safetensors"
    assert b"layer1.0.conv3" in Path("m.fovea").read_bytes()


@needs("torch")
def test_libtorch_nodes_record_the_revision(hub, photos):
    fovea(
        "train classify/finetune --set weights=owner/net --set net.size=64 --set model.epochs=1",
        "-o m.fovea --data",
        photos / "test",
    )
    assert read_source("model") == f"owner/net@{MAIN_COMMIT}/model.safetensors"
    train(node="torch.resnet")
    assert read_source() == f"owner/net@{MAIN_COMMIT}/model.safetensors"


def test_external_data_and_preprocessing_come_from_the_same_commit(hub):
    onnx.save(small_networks.onnx_model(), "net.onnx", save_as_external_data=True, location="a b")
    config = json.dumps({"size": 32, "image_mean": 0.5, "image_std": 0.5}).encode()
    write_file("preprocessor_config.json", config)
    train("net.onnx", node="onnx.model")
    expected = network_runs.export_port()
    hub.files["onnx/model.onnx"] = Path("net.onnx").read_bytes()
    hub.files["onnx/a%20b"] = Path("a b").read_bytes()
    hub.files["preprocessor_config.json"] = config
    train(node="onnx.model")
    assert np.array_equal(network_runs.export_port(), expected)
    assert all(MAIN_COMMIT in path for path, _ in hub.requests[1:])


def test_the_cache_of_huggingface_hub_is_read(hub, monkeypatch):
    repository, digest = Path("home/hub/models--owner--net"), compute_sha256(read_weights())
    write_file(repository / "refs/main", MAIN_COMMIT.encode())
    write_file(repository / "blobs" / digest, read_weights())
    snapshot = repository / "snapshots" / MAIN_COMMIT
    snapshot.mkdir(parents=True)
    (snapshot / "model.safetensors").symlink_to(f"../../blobs/{digest}")
    monkeypatch.setenv("HF_HOME", "home")
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    train()
    assert read_source() == f"owner/net@{MAIN_COMMIT}/model.safetensors" and not hub.requests


def test_unversioned_cache_entries_work_offline_unless_they_are_html(hub, monkeypatch):
    directory = Path("cache/fovea/weights/owner/net/model.safetensors")
    write_file(directory / compute_sha256(LOGIN_PAGE), LOGIN_PAGE)
    train()
    shutil.rmtree("cache")
    write_file(directory / compute_sha256(read_weights()), read_weights())
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    train()


def test_other_failures_name_their_cause(hub):
    assert "answers 404" in train("owner/other", status=1)
    hub.statuses = [401]
    assert "HF_TOKEN" in train(status=1)
    for path in ["models/net.safetensors", "../owner/net", "/owner/net", "owner/net@../x"]:
        assert "No such file" in train(path, status=1)
    assert len(hub.requests) == 2


def test_a_cache_that_cannot_be_written_is_only_a_warning(hub):
    Path("cache").write_text("a file")
    assert "cannot keep the download" in train()
