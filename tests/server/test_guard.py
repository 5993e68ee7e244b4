import http.client
import json
from urllib.parse import urlsplit

import pytest
from fastapi import Request

from foveate.core.errors import FoveateError, UsageError
from foveate.server.app import local_app
from foveate.server.loopback import serving


@pytest.fixture(scope="module")
def address():
    app = local_app({"/small": 100})

    @app.api_route("/", methods=["GET", "POST"])
    @app.api_route("/small", methods=["GET", "POST"])
    async def measure(request: Request):
        return {"bytes": len(await request.body())}

    @app.get("/wrong")
    def wrong(expected: bool):
        raise FoveateError("Try another.") if expected else KeyError("k")

    with serving(app) as address:
        assert urlsplit(address).hostname == "127.0.0.1"
        yield urlsplit(address)


def ask(address, path="/small", body=None, **headers):
    connection = http.client.HTTPConnection(address.netloc)
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    connection.request("GET" if body is None else "POST", address.path + path[1:], body, headers)
    answer = connection.getresponse()
    content = json.loads(answer.read())
    connection.close()
    return answer.status, content


def test_the_pages_own_requests_pass(address):
    own = {"origin": f"http://{address.netloc}", "sec_fetch_site": "same-origin"}
    assert ask(address, body=b"abc", **own) == (200, {"bytes": 3})
    assert ask(address, host="localhost:9000", origin="http://localhost:9000")[0] == 200
    assert ask(address, "/", sec_fetch_site="cross-site")[0] == 200


@pytest.mark.parametrize(
    "headers",
    [
        {"host": "other.example"},
        {"host": "localhost.other.example"},
        {"origin": "http://other.example"},
        {"origin": "http://127.0.0.1:1"},
        {"origin": "null"},
        {"sec_fetch_site": "cross-site"},
        {"sec_fetch_site": "same-site"},
    ],
)
def test_other_sites_and_host_names_are_refused(address, headers):
    assert ask(address, **headers)[0] == 403


def test_bodies_are_limited_whether_or_not_their_length_is_declared(address):
    assert ask(address, body=bytes(100))[0] == 200
    assert ask(address, body=bytes(101))[0] == 413
    assert ask(address, body=iter([bytes(101)]))[0] == 413
    assert ask(address, "/", body=bytes(101))[0] == 200


def test_errors_are_sentences(address):
    assert ask(address, "/wrong?expected=1") == (400, {"error": "Try another."})
    assert ask(address, "/wrong?expected=0")[1]["error"].startswith("An unexpected fault (KeyError")
    assert ask(address, "/wrong") == (422, {"error": "Field required: expected."})


def test_a_busy_port_is_an_error_only_when_asked_for(address):
    with pytest.raises(UsageError, match="in use"), serving(local_app(), address.port):
        pass
    with serving(local_app(), usual_port=address.port) as other:
        assert urlsplit(other).port != address.port
