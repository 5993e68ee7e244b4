"""Once a page's address is printed, Ctrl-C is the ordinary way out, however early it comes."""

import signal
import subprocess
import sys
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from record.lab import recording, small_study

INTERRUPTED = """
import signal
from foveate.cli import main, serve
from foveate.server import loopback

def interrupted(*arguments, step={0}):
    step(*arguments)
    signal.raise_signal(signal.SIGINT)

{0} = interrupted
raise SystemExit(main())
"""


def interrupted_after(step, *call):
    command = [sys.executable, "-c", INTERRUPTED.format(step), *map(str, call)]
    return subprocess.run(command, capture_output=True, text=True, timeout=90, check=False)


@pytest.mark.parametrize("step", ["serve.show", "loopback.has_desktop"])
def test_serve_ends_as_done(step):
    run = interrupted_after(step, "serve", "--port", 0, "--model", "centre")
    assert (run.returncode, run.stderr.removeprefix("Press Ctrl-C to stop.\n")) == (0, "")


def test_record_says_where_it_resumes(tmp_path):
    call = "record", small_study(tmp_path, ""), "--subject", "s01", "--tracker", "mouse"
    run = interrupted_after("loopback.has_desktop", *call)
    assert run.returncode == 130
    assert "resume at trial 1" in run.stdout
    assert "batch" not in run.stderr


@pytest.mark.skipif(sys.platform == "win32", reason="Ctrl-C cannot be sent to one process")
def test_the_viewers_page_is_told_why_the_recording_ended(tmp_path):
    with (
        recording(small_study(tmp_path, ""), "--tracker", "mouse") as command,
        closing(HTTPConnection(urlsplit(command.page).netloc, timeout=20)) as page,
    ):
        page.request("GET", urlsplit(command.page).path + "api/watch")
        events = page.getresponse()
        command.send_signal(signal.SIGINT)
        assert b"the command was stopped" in events.read()
        assert command.wait(20) == 130
