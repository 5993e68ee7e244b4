"""Only the printed address lets anyone in, and foveate gives it to nobody else."""

import sys
import webbrowser
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import pytest
from starlette.responses import HTMLResponse

from foveate.server import loopback
from foveate.server.app import local_app
from foveate.server.browser import opened_privately
from foveate.server.loopback import serving


@pytest.fixture
def app():
    app = local_app()
    app.get("/")(lambda: HTMLResponse("<h1>Private</h1>"))
    return app


def get(address, path):
    with closing(HTTPConnection(urlsplit(address).netloc)) as connection:
        connection.request("GET", path)
        answer = connection.getresponse()
        return answer.status, dict(answer.getheaders()), answer.read().decode()


def test_only_the_whole_token_of_this_run_is_admitted(app):
    with serving(app) as address, serving(app) as other:
        token = urlsplit(address).path.strip("/")
        status, headers, text = get(address, f"/{token}/")
        assert (status, text, len(token)) == (200, "<h1>Private</h1>", 32)
        assert "set-cookie" not in headers
        wrong = "/", f"/{token[:-1]}/", f"/{token}0/", f"//{token}/", "/%C3%A9/", "/%FF/"
        for path in *wrong, urlsplit(other).path:
            status, headers, text = get(address, path)
            assert status == 403
            assert "Each run prints a new one" in text
            assert token not in f"{headers}{text}"


def test_the_address_works_without_its_last_slash_and_after_a_reload(app, page):
    with serving(app) as address:
        page.goto(address.removesuffix("/"))
        page.reload()
        assert (page.url, page.inner_text("h1")) == (address, "Private")
    with serving(app, urlsplit(address).port):
        page.reload()
        assert "from an earlier run" in page.inner_text("p")


def test_the_browser_is_given_a_private_file_in_place_of_the_address(
    app, page, tmp_path, monkeypatch
):
    launched = []
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr(loopback, "has_desktop", lambda: True)
    monkeypatch.setattr(webbrowser, "open", launched.append)
    with serving(app) as address, opened_privately(address):
        [given] = launched
        assert urlsplit(address).path.strip("/") not in given
        path = Path(url2pathname(urlsplit(given).path))
        if sys.platform == "linux":
            assert path.stat().st_mode & 0o077 == 0
            # Where a browser installed as a snap may read.
            assert path.parent == tmp_path and not path.name.startswith(".")
        page.goto(given)
        page.wait_for_url(address)
        assert page.inner_text("h1") == "Private"
    assert not path.exists()
