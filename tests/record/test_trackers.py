import re
import socket
import time

import numpy as np
import pytest
from record.fake_gazepoint import FakeGazepoint
from record.lab import small_study
from record.sittings import seat

import foveate as fv
from foveate.core.errors import FoveateError, UsageError
from foveate.record.clock import GazeClock
from foveate.record.gazepoint import Gazepoint, host_and_port
from foveate.record.session import open_session
from foveate.record.trial_order import Plan


@pytest.fixture
def stream(data):
    return data / "exports/gazepoint/opengaze_server_stream.txt"


def test_a_real_servers_stream_is_read_however_it_is_cut_into_packets(stream):
    class Replay(FakeGazepoint):
        def serve(self, client):
            content = stream.read_bytes()
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            for first in range(0, len(content), 97):
                client.sendall(content[first : first + 97])
            while client.recv(4096):
                pass

    with Replay() as server:
        tracker, samples = Gazepoint(server.address), []
        # An empty read means half a message, not the end of the stream.
        deadline = time.monotonic() + 10
        while len(samples) < 312 and time.monotonic() < deadline:
            samples += tracker.read()
        samples += tracker.read()
        tracker.close()
    # PyOpenGaze's own log of the same exchange.
    logged = fv.read_recording(stream.with_name("opengaze_log.tsv")).samples
    assert len(samples) == 312
    expected = logged.select("time_ms", "x", "y", "left_x", "left_y", "right_x", "right_y")
    assert np.allclose(np.array(samples, float)[:, :7], expected.to_numpy(), equal_nan=True)


def test_the_fake_server_speaks_as_the_real_one_did(stream):
    def shapes(text):
        """Each message with its numbers reduced to their count of decimals."""
        lines = text.split("\r\n")[:-1]
        return [re.sub(r'"-?\d+(\.\d+)?"', lambda n: f"<{len(n[1] or '')}>", x) for x in lines]

    real = shapes(stream.read_bytes().decode())
    names = [f"ENABLE_SEND_{n}" for n in ("COUNTER", "TIME", "POG_LEFT", "POG_RIGHT", "POG_BEST")]
    names += ["CALIBRATE_RESET", "CALIBRATE_SHOW", "CALIBRATE_START", "ENABLE_SEND_DATA"]
    with FakeGazepoint() as server, socket.create_connection(host_and_port(server.address)) as link:
        link.sendall("".join(f'<SET ID="{name}" STATE="1" />\r\n' for name in names).encode())
        text = ""
        while text.count("<REC") < 3:
            text += link.recv(4096).decode()
    fake = shapes(text)
    assert {line for line in fake if not line.startswith("<REC")} <= set(real)
    ours, theirs = (
        next(x for x in lines if x.startswith("<REC")).split() for lines in (fake, real)
    )
    assert [field for field in theirs if field in ours] == ours
    assert list(dict.fromkeys(x for x in fake if x.startswith("<CAL"))) == list(
        dict.fromkeys(x for x in real if x.startswith("<CAL"))
    )


def test_stale_positions_are_lost_and_optional_fields_may_be_refused():
    with FakeGazepoint(refused=["ENABLE_SEND_PUPILMM"]) as server:
        server.eye = lambda _: None
        tracker = Gazepoint(server.address)
        while not (samples := tracker.read()):
            pass
        tracker.close()
    assert set(samples[0][1:]) == {None}


@pytest.mark.parametrize("unseen", [(1, 2, 3, 4, 5), (3,)])
def test_a_calibration_with_unseen_points_is_no_calibration(tmp_path, unseen):
    plan = Plan.of(small_study(tmp_path, 'preset = "kubota"'), "s01")
    with FakeGazepoint() as server, open_session(plan, address=server.address) as session:
        server.unseen_points = unseen
        with pytest.raises(FoveateError, match=f"no eyes at {len(unseen)} of the 5 points"):
            seat(session)
        server.unseen_points = ()
        seat(session)


@pytest.mark.parametrize("per_ms", [0.001, 1000])
def test_stamps_in_another_unit_are_refused(per_ms):
    clock = GazeClock()
    with pytest.raises(FoveateError, match=f"rise by {1000 * per_ms:,.0f} a second"):
        for true_ms in range(0, 3000, 10):
            clock.timestamps([true_ms * per_ms], true_ms)


def test_an_old_sample_at_the_start_is_not_taken_for_another_unit():
    clock = GazeClock()
    times_ms = [
        clock.timestamps([at_ms + 1e6 * (at_ms > 0)], at_ms)[0] for at_ms in range(0, 3000, 10)
    ]
    assert np.diff(times_ms)[1:] == pytest.approx(10, abs=0.01)


def test_a_server_that_refuses_to_send_gaze_is_named():
    with (
        FakeGazepoint(refused=["ENABLE_SEND_DATA"]) as server,
        pytest.raises(FoveateError, match="did not accept ENABLE_SEND_DATA"),
    ):
        Gazepoint(server.address)


def test_the_address_is_on_loopback_unless_given():
    assert host_and_port(None) == ("127.0.0.1", 4242)
    assert host_and_port(":5000") == ("127.0.0.1", 5000)
    assert host_and_port(" [::1]:7 ") == ("::1", 7)
    for typed in "4242", "localhost:port", "tcp://localhost":
        with pytest.raises(UsageError, match="a host and a port"):
            host_and_port(typed)


def test_a_gliding_pointer_is_not_one_fixation_half_way_along():
    # At rest, a glide of 20 degrees in a second, and at rest again.
    x = np.r_[np.zeros(30), np.linspace(0, 800, 60), np.full(30, 800)]
    found = fv.detect_fixations(
        np.arange(120) * 1000 / 60, x, 0 * x, px_per_deg=40, method="pointer"
    )
    assert found["x"].to_list() == pytest.approx([0, 800], abs=4)
    assert found["duration_ms"].to_list() == pytest.approx([500, 500], abs=60)


def test_the_clock_ignores_delays_and_follows_drift_and_a_restart():
    rng, clock, errors_ms, times_ms = np.random.default_rng(0), GazeClock(), [], []
    for true_ms in np.arange(0, 120_000, 10.0):
        stamp_ms = true_ms * (1 + 100e-6) + (7e5 if true_ms < 60_000 else -60_000)
        times_ms += clock.timestamps([stamp_ms], true_ms + rng.exponential(5))
        if true_ms % 60_000 > 1000:
            errors_ms.append(clock.at(true_ms) - times_ms[-1])
    assert np.abs(errors_ms).max() < 1.1
    assert np.diff(times_ms).min() > 0
