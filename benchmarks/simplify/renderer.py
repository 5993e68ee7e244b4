"""Runs viewer.js in Chromium, with a loopback server to carry files in and arrays out."""

import atexit
import secrets
import shutil
import threading
from functools import cache
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import quote

import numpy as np
from playwright.sync_api import sync_playwright

SIZE = 512
"""As in viewer.js."""
CHROMIUMS = "chromium", "chromium-browser", "google-chrome"


class _Handler(SimpleHTTPRequestHandler):
    def translate_path(self, path):
        # Each asset has a new prefix, so that the browser never shows an earlier file of its name.
        prefix, folder = self.server.asset
        self.directory = str(folder if path.startswith(f"{prefix}/") else Path(__file__).parent)
        return super().translate_path(path.removeprefix(prefix))

    def do_PUT(self):
        self.server.array = self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(204)
        self.end_headers()

    def log_message(self, *_):
        pass


class Renderer:
    def __init__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.asset = "/none", None
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        playwright = sync_playwright().start()
        atexit.register(playwright.stop)
        self._browser = playwright.chromium.launch(
            executable_path=next(filter(None, map(shutil.which, CHROMIUMS)), None),
            # Software WebGL gives the same pixels with or without a graphics card.
            args=["--use-angle=swiftshader", "--enable-unsafe-swiftshader"],
        )
        self._page = self._browser.new_page()
        self._page.goto(f"http://127.0.0.1:{self._server.server_port}/viewer.html", timeout=120_000)
        self._page.wait_for_function("window.viewer", timeout=120_000)

    def load(self, path: Path) -> list[dict]:
        """Make this the file that is drawn, and give the name and duration of each animation."""
        prefix = f"/{secrets.token_hex(8)}"
        self._server.asset = prefix, path.resolve().parent
        return self._call("load", f"{prefix}/{quote(path.resolve().name)}")

    def triangles(self, moment: dict | None = None):
        """(triangles, 3, 3) corners, at rest or at a moment of an animation."""
        self._call("triangles", moment)
        return np.frombuffer(self._server.array, np.float64).reshape(-1, 3, 3)

    def pictures(self, shots: list[dict]):
        """(shots, SIZE, SIZE, 4) bytes, premultiplied."""
        self._call("pictures", shots)
        return self._pixels(np.uint8)

    def vertex_values(self, shots: list[dict], values):
        self._call("vertexValues", {"shots": shots, "values": values.tolist()})
        return self._pixels(np.float32)[..., 0]

    def _call(self, name, argument):
        return self._page.evaluate(f"argument => viewer.{name}(argument)", argument)

    def _pixels(self, dtype):
        return np.frombuffer(self._server.array, dtype).reshape(-1, SIZE, SIZE, 4)[:, ::-1]


@cache
def renderer() -> Renderer:
    """One for the process, since starting it and compiling shaders take seconds."""
    return Renderer()
