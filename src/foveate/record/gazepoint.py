"""Gazepoint's trackers, through the Open Gaze protocol of Gazepoint Control."""

import socket
import threading
import time
from contextlib import suppress
from urllib.parse import urlsplit

from foveate.core.errors import FoveateError, UsageError
from foveate.io.trackers.gazepoint import attributes
from foveate.record.pause import CHECK_THE_EYES, Pause
from foveate.record.trackers import Sample, Tracker

HOST, PORT = "127.0.0.1", 4242
ANSWER_S, CALIBRATION_S = 5, 90
_LONGEST_MESSAGE = 2**20
_NEEDED = ("ENABLE_SEND_TIME", "ENABLE_SEND_POG_BEST", "ENABLE_SEND_DATA")
# Older servers lack some of these.
_WANTED = tuple(f"ENABLE_SEND_{name}" for name in ("POG_LEFT", "POG_RIGHT", "PUPILMM", "BLINK"))
_CALIBRATION = ("CALIBRATE_SHOW", "CALIBRATE_START")


class Gazepoint(Tracker):
    def __init__(self, address: str | None = None) -> None:
        host, port = host_and_port(address)
        self._unread, self._early = b"", list[Sample]()
        self._answers: dict[str, bool] = {}
        self._calibration_over, self._calibration = threading.Event(), dict[str, str]()
        advice = (
            "Start Gazepoint Control, or give its --address. With no eye tracker, use "
            "--tracker mouse."
        )
        try:
            self._socket = socket.create_connection((host, port), ANSWER_S)
        except OSError:
            raise FoveateError(f"No Gazepoint answers at {host}:{port}. {advice}") from None
        try:
            self._socket.settimeout(0.2)
            self._start()
        except (OSError, FoveateError) as error:
            self._socket.close()
            raise FoveateError(f"{host}:{port} sends no gaze: {error}. {advice}") from None

    def read(self) -> list[Sample]:
        samples, self._early = self._early, []
        return samples or self._receive()

    def calibrate(self) -> None:
        self._calibration_over.clear()
        self._calibration = {}
        self._socket.sendall(b'<SET ID="CALIBRATE_RESET" />\r\n')
        for name in _CALIBRATION:
            self._set(name, 1)
        is_over = self._calibration_over.wait(CALIBRATION_S)
        self._set("CALIBRATE_SHOW", 0)
        if not is_over or not all(self._answers.pop(name, True) for name in _CALIBRATION):
            raise FoveateError("Gazepoint did not finish its calibration. Check Gazepoint Control.")
        result = self._calibration
        points = [key.removeprefix("CALX") for key in result if key.startswith("CALX")]
        unseen = [n for n in points if "1" not in (result.get(f"LV{n}"), result.get(f"RV{n}"))]
        if unseen or not points:
            where = f"at {len(unseen)} of the {len(points)} points of" if points else "during"
            raise Pause(f"the tracker saw no eyes {where} its calibration", CHECK_THE_EYES)

    def close(self) -> None:
        self._calibration_over.set()
        with self._socket, suppress(OSError):
            self._set("ENABLE_SEND_DATA", 0)

    def _start(self) -> None:
        for name in *_WANTED, *_NEEDED:
            self._set(name, 1)
        deadline = time.monotonic() + ANSWER_S
        while waiting := [name for name in _NEEDED if not self._answers.get(name)]:
            if waiting[0] in self._answers or time.monotonic() > deadline:
                raise FoveateError(f"it did not accept {waiting[0]}")
            self._early += self._receive()

    def _set(self, name: str, state: int) -> None:
        self._socket.sendall(f'<SET ID="{name}" STATE="{state}" />\r\n'.encode())

    def _receive(self) -> list[Sample]:
        try:
            received = self._socket.recv(2**16)
        except TimeoutError:
            return []
        if not received:
            raise FoveateError("it closed the connection")
        *messages, self._unread = (self._unread + received).split(b"\r\n")
        if len(self._unread) > _LONGEST_MESSAGE:
            raise FoveateError("what it sends is not Open Gaze")
        samples = []
        for message in messages:
            tag, _, rest = message.decode(errors="replace").strip().partition(" ")
            fields = attributes(rest)
            name = fields.get("ID", "")
            if tag == "<REC" and "TIME" in fields:
                samples.append(_sample(fields))
            elif tag in ("<ACK", "<NACK"):
                self._answers[name] = tag == "<ACK"
            if name == "CALIB_RESULT" or (tag == "<NACK" and name in _CALIBRATION):
                self._calibration = fields
                self._calibration_over.set()
        return samples


def host_and_port(address: str | None) -> tuple[str, int]:
    """From "host", "host:port" or ":port"."""
    try:
        parts = urlsplit(f"//{(address or '').strip()}")
        if not (parts.path or parts.netloc.isdigit()):
            return parts.hostname or HOST, parts.port or PORT
    except ValueError:
        pass
    raise UsageError(f"--address is a host and a port, as in {HOST}:{PORT}, not {address!r}.")


def _sample(fields: dict[str, str]) -> Sample:
    is_blink = fields.get("BKID", "0") != "0"

    def valid(name: str, flag: str) -> float | None:
        # An invalid value is the last valid one, repeated.
        return float(fields[name]) if fields.get(flag) == "1" and not is_blink else None

    gaze = (valid(f"{eye}POG{axis}", f"{eye}POGV") for eye in "BLR" for axis in "XY")
    pupils = (valid(f"{eye}PMM", f"{eye}PMMV") for eye in "LR")
    return Sample(float(fields["TIME"]) * 1000, *gaze, *pupils)
