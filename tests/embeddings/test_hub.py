"""Fetching a transformer's files, from a stand-in for the hub."""

import hashlib
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
from safetensors.numpy import save

REVISION = "ab" * 20
SAFE = ["README.md", "config.json", "model.safetensors", "modules.json", "tokenizer.json"]
FILES = [*SAFE, "modeling.py", "pytorch_model.bin", "onnx/model.safetensors"]
BODIES = {
    "README.md": b"---\nlicense: mit\n---\n# A model",
    "model.safetensors": save({"embeddings.table": np.zeros(1)}),
}
FETCH = f"""
published.configuration(published.PublishedModel("a/b", "{REVISION}", 0, ""))
folder = published.files_of("a/b", "{REVISION}", published.Path())
print(*sorted(path.name for path in folder.iterdir()))
"""


class Hub(BaseHTTPRequestHandler):
    """Like some mirrors, it describes a model and serves its files, but lists no tree."""

    def do_GET(self):
        name = self.path.rpartition("/")[2]
        body = BODIES.get(name, b"{}")
        if self.path.startswith("/api/models/a/b") and self.server.files:
            listed = [{"rfilename": file} for file in FILES]
            body = json.dumps({"id": "a/b", "sha": REVISION, "siblings": listed}).encode()
        elif name not in self.server.files:
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Length", len(body))
        self.send_header("ETag", hashlib.sha1(body).hexdigest())
        self.send_header("X-Repo-Commit", REVISION)
        self.end_headers()
        self.wfile.write(body if self.command == "GET" else b"")

    do_HEAD = do_GET


@pytest.fixture
def ask(tmp_path):
    """Runs code against a hub that has those files. The client reads its settings on import."""

    def run(code, files, offline="0"):
        hub.files = files
        own = {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "HF_HUB_OFFLINE": offline}
        own |= {"HF_HOME": str(tmp_path), "NO_PROXY": "127.0.0.1"}
        start = "from unrolled.embeddings.transformer import published\n"
        command = [sys.executable, "-c", start + code]
        return subprocess.run(command, env=os.environ | own, capture_output=True, text=True)

    with HTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        yield run
        hub.shutdown()


@pytest.mark.parametrize(("offline", "advice"), [("0", "Check the spelling"), ("1", "Go online")])
def test_a_wrong_name_or_no_network_says_what_to_do(ask, offline, advice):
    done = ask("published.look_up('a/b', None)", [], offline)
    assert advice in done.stderr.partition("unrolled.errors.UserError: 'a/b'")[2]


def test_a_broken_download_is_an_error_and_the_next_one_completes_it(ask):
    broken = ask(FETCH, [file for file in FILES if file != "tokenizer.json"])
    assert "unrolled.errors.UserError: 'a/b'" in broken.stderr
    assert ask(FETCH, FILES).stdout.split() == SAFE
    assert ask(FETCH, [], offline="1").stdout.split() == SAFE


def test_a_downloaded_model_is_found_offline_by_any_of_its_names_with_its_licence(ask):
    code = "for revision in {}:\n    found = published.look_up('a/b', revision)\n"
    code += "    print(published.download(found).name, found.licence)"
    assert not ask(code.format(["v1"]), FILES).returncode
    found = ask(code.format([None, "v1", REVISION, "v2"]), [], offline="1")
    assert found.stdout.splitlines() == [f"{REVISION} mit"] * 3
    assert "Go online" in found.stderr


def test_a_copy_that_may_lack_a_sentence_encoders_modules_is_completed_first(ask):
    bare = ["config.json", "model.safetensors", "tokenizer.json"]
    ask(f"for file in {bare}: published.hf_hub_download('a/b', file)", FILES)
    code = "print(*sorted(published.download(published.look_up('a/b', None)).iterdir()))"
    assert "Go online" in ask(code, [], offline="1").stderr
    assert "modules.json" in ask(code, FILES).stdout
