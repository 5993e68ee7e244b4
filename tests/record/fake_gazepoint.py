"""An Open Gaze server on loopback, with a simulated eye behind it."""

import re
import socket
import threading
import time
from contextlib import suppress

import numpy as np

CALIBRATION_POINTS = (0.5, 0.5), (0.85, 0.15), (0.85, 0.85), (0.15, 0.85), (0.15, 0.15)
FIELDS = {
    "COUNTER": 'CNT="{count}"',
    "TIME": 'TIME="{time:.5f}"',
    "POG_LEFT": 'LPOGX="{x:.5f}" LPOGY="{y:.5f}" LPOGV="{valid}"',
    "POG_RIGHT": 'RPOGX="{x:.5f}" RPOGY="{y:.5f}" RPOGV="{valid}"',
    "POG_BEST": 'BPOGX="{x:.5f}" BPOGY="{y:.5f}" BPOGV="{valid}"',
    # The pupil counts the samples, so that a lost one shows.
    "PUPILMM": 'LPMM="{count}" LPMMV="1" RPMM="3.5" RPMMV="1"',
    "BLINK": 'BKID="0" BKDUR="0.00000" BKPMIN="12"',
}


class FakeGazepoint:
    """`eye(seconds since 1970)` gives fractions of the screen, or None when the eye is shut."""

    def __init__(self, rate_hz=150, distort=lambda x, y: (x, y), noise=0.0, refused=()):
        self.eye = lambda _: (0.5, 0.5)
        self.rate_hz, self.distort, self.noise, self.refused = rate_hz, distort, noise, refused
        self.sent, self.is_silent, self.commands = 0, False, []
        self.unseen_points = ()
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._listener.settimeout(0.05)
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        self._is_closed = self._is_dropped = False
        self._rng = np.random.default_rng(0)
        self._thread = threading.Thread(target=self._accept, daemon=True)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._is_closed = True
        self._thread.join()
        self._listener.close()

    def drop(self):
        self._is_dropped = True

    def _accept(self):
        while not self._is_closed:
            with suppress(OSError), self._listener.accept()[0] as client:
                self._is_dropped = False
                self.serve(client)

    def serve(self, client):
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        client.settimeout(max(1 / self.rate_hz, 0.002))
        self._enabled, self._zero_s = set(), time.time() - 700
        unread, due_s = b"", time.time()
        while not (self._is_closed or self._is_dropped):
            with suppress(TimeoutError):
                if not (received := client.recv(4096)):
                    return
                *lines, unread = (unread + received).split(b"\r\n")
                client.sendall("".join(self._answer(line.decode()) for line in lines).encode())
            records = []
            while due_s <= time.time():
                if "DATA" in self._enabled and not self.is_silent:
                    records.append(self._record(due_s))
                due_s += 1 / self.rate_hz
            client.sendall("".join(records).encode())

    def _answer(self, line):
        name, state = re.fullmatch(r'<SET ID="(\w+)"(?: STATE="([01])")? />', line).groups()
        self.commands.append((name, state))
        if name in self.refused:
            return f'<NACK ID="{name}" />\r\n'
        if name == "CALIBRATE_RESET":
            return '<ACK ID="CALIBRATE_RESET" PTS="5" />\r\n'
        (self._enabled.add if state == "1" else self._enabled.discard)(name.split("SEND_")[-1])
        lines = [f'<ACK ID="{name}" STATE="{state}" />']
        if name == "CALIBRATE_START":
            # TIME counts from the latest calibration.
            self._zero_s, results = time.time(), []
            for n, (x, y) in enumerate(CALIBRATION_POINTS, 1):
                for kind in "START", "RESULT":
                    lines.append(
                        f'<CAL ID="CALIB_{kind}_PT" PT="{n}" CALX="{x:.4f}" CALY="{y:.4f}" />'
                    )
                valid = int(n not in self.unseen_points)
                results.append(f'CALX{n}="{x:.5f}" CALY{n}="{y:.5f}"')
                results += [f'{e}X{n}="{x:.5f}" {e}Y{n}="{y:.5f}" {e}V{n}="{valid}"' for e in "LR"]
            lines.append(f'<CAL ID="CALIB_RESULT" {" ".join(results)} />')
        return "".join(f"{line}\r\n" for line in lines)

    def _record(self, at_s):
        self.sent += 1
        gaze = self.eye(at_s)
        x, y = self.distort(*gaze or (0.5, 0.5))
        if self.noise:
            x, y = self._rng.normal((x, y), self.noise)
        fields = " ".join(text for name, text in FIELDS.items() if name in self._enabled)
        values = {"count": self.sent, "time": at_s - self._zero_s, "valid": int(bool(gaze))}
        return f"<REC {fields.format(x=x, y=y, **values)} />\r\n"
