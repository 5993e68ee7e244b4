"""Getting DINOv2's weights: from a folder, a cache or Hugging Face, and always by checksum."""

import errno
import hashlib
import logging
import os
import socket
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from foveate.core.errors import FoveateError
from foveate.runtime.cache import cache_folder

REPOSITORY = "facebook/dinov2-small"
REVISION = "ed25f3a31f01632728cabb09d1542f84ab7b0056"
FILE = "model.safetensors"
SHA256 = "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"
SIZE_BYTES = 88_249_960

ANSWER_S = 30.0
"""How long the hub has to answer at all."""

_BY_HAND = f"FOVEATE_BACKBONE to a folder with {FILE} from huggingface.co/{REPOSITORY}"
# EADDRNOTAVAIL is what an IPv6 address gives where there is no IPv6.
_NO_CONNECTION = {
    errno.ECONNREFUSED,
    errno.ENETDOWN,
    errno.ENETUNREACH,
    errno.EHOSTUNREACH,
    errno.EADDRNOTAVAIL,
}


class BackboneUnavailable(FoveateError):
    """The deep model's backbone can be neither found nor downloaded."""


class BackboneOffline(BackboneUnavailable):
    """The backbone is not on this machine, and the machine is offline."""


def named_checkpoint(backbone: str | os.PathLike[str] | None) -> Path | None:
    """The file that the user names, by itself or by its folder, here or in FOVEATE_BACKBONE."""
    if not (named := backbone or os.environ.get("FOVEATE_BACKBONE")):
        return None
    path = Path(named).expanduser()
    path = path if os.path.isfile(path) else path / FILE  # noqa: PTH113 (Path.is_file can raise)
    if not os.path.isfile(path):  # noqa: PTH113
        raise BackboneUnavailable(f"The deep model's backbone is not at {path}. Set {_BY_HAND}.")
    return path


def checkpoint(named: Path | None = None) -> bytes:
    """The verified content of the backbone's file. A named file is never replaced by a download."""
    if named:
        if content := _verified(named):
            return content
        raise BackboneUnavailable(
            f"{named} is unreadable or is not the deep model's backbone: its checksum does not "
            f"match. Set {_BY_HAND}."
        )
    # Version 0.2.0 kept its download here.
    return _verified(cache_folder() / "deep" / "dinov2-small.safetensors") or _from_hub()


def _verified(path: Path) -> bytes | None:
    with suppress(OSError):
        if path.stat().st_size == SIZE_BYTES:
            content = path.read_bytes()
            return content if hashlib.sha256(content).hexdigest() == SHA256 else None
    return None


def _from_hub() -> bytes:
    from huggingface_hub import constants, hf_hub_download, try_to_load_from_cache

    # Otherwise the client tells the hub what else is installed, and how each transfer went.
    constants.HF_HUB_DISABLE_TELEMETRY = True
    try:
        cached = try_to_load_from_cache(REPOSITORY, FILE, revision=REVISION)
        if isinstance(cached, str) and (content := _verified_or_deleted(Path(cached))):
            return content
        _require_network()
        logging.getLogger("foveate").info(f"Downloading {REPOSITORY} (88 MB), once.")
        downloaded = hf_hub_download(REPOSITORY, FILE, revision=REVISION)
        if content := _verified_or_deleted(Path(downloaded)):
            return content
    except BackboneUnavailable:
        raise
    except Exception as error:  # The client's errors share no base.
        raise BackboneUnavailable(_message(*_diagnosis(error))) from error
    raise BackboneUnavailable(
        _message("it arrived with the wrong checksum", "Try again, and check HF_ENDPOINT if set.")
    )


def _verified_or_deleted(link: Path) -> bytes | None:
    """The hub's client checks no checksum, and would hand out a damaged file for ever."""
    if not (content := _verified(link)):
        link.resolve().unlink()
        link.unlink(missing_ok=True)
    return content


def _require_network() -> None:
    """Ask once, since the client retries for 23 s offline, and for minutes if packets are dropped.

    Any answer or other fault is left to the client.
    """
    from urllib.request import getproxies, proxy_bypass

    from huggingface_hub import get_session, hf_hub_url, is_offline_mode

    if is_offline_mode():
        raise BackboneOffline(_message("HF_HUB_OFFLINE is set", "Unset it."))
    url, session = hf_hub_url(REPOSITORY, "config.json", revision=REVISION), get_session()
    fault: Future[Exception | None] = Future()

    def ask() -> None:
        try:
            session.head(url, follow_redirects=False, timeout=2 * ANSWER_S)
            fault.set_result(None)
        except Exception as error:
            fault.set_result(error)

    # In a thread that can be left behind: timeouts apply to each address, and not to the look-up.
    threading.Thread(target=ask, daemon=True).start()
    hub, if_offline = urlsplit(url), "If this machine is offline, set HF_HUB_OFFLINE=1."
    try:
        causes = _causes(fault.result(ANSWER_S))
    except TimeoutError:
        # Silence may be a firewall or a slow link, and only the user knows which.
        cause = f"{hub.hostname} gave no answer in {ANSWER_S:g} s"
        raise BackboneUnavailable(_message(cause, f"Try again. {if_offline}")) from None
    for error in causes:
        if isinstance(error, socket.gaierror) or getattr(error, "errno", None) in _NO_CONNECTION:
            if {hub.scheme, "all"} & getproxies().keys() and not proxy_bypass(hub.netloc):
                advice = f"Check the proxy settings, such as HTTPS_PROXY. {if_offline}"
                raise BackboneUnavailable(_message(f"the proxy is out of reach: {error}", advice))
            cause = f"{hub.hostname} is out of reach: {error}"
            raise BackboneOffline(_message(cause, "Connect to the internet."))


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__ or error.__context__


def _diagnosis(error: Exception) -> tuple[str, str]:
    """The cause and the way out. The client's own message blames the connection for nearly all."""
    import ssl

    from huggingface_hub import constants
    from huggingface_hub.errors import HfHubHTTPError, LocalEntryNotFoundError

    if isinstance(error, LocalEntryNotFoundError) and isinstance(error.__cause__, Exception):
        error = error.__cause__
    if isinstance(error, HfHubHTTPError):
        status = error.response.status_code
        is_busy = status == 429 or status >= 500
        advice = "Try again later." if is_busy else "Check HF_TOKEN and HF_ENDPOINT."
        return f"the server answered {status}", advice
    if isinstance(error, OSError) and error.strerror:
        cause = f"{constants.HF_HUB_CACHE}: {error.strerror}"
        return cause, "Make room there, or set HF_HUB_CACHE to a folder that you can write to."
    cause = f"{type(error).__name__}: {' '.join(str(error).split())}"
    if any(isinstance(each, ssl.SSLCertVerificationError) for each in _causes(error)):
        return cause, "If your network has its own certificates, name them in SSL_CERT_FILE."
    return cause, "Try again, and check HF_ENDPOINT and the proxy settings."


def _message(cause: str, advice: str) -> str:
    return f"The deep model's backbone cannot be downloaded ({cause}). {advice} Or set {_BY_HAND}."
