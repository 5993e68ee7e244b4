"""Getting DINOv2's weights: from a folder, a cache or Hugging Face, and always by checksum."""

import hashlib
import logging
import os
import threading
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path

from foveate.core.cache import cache_folder
from foveate.core.errors import FoveateError
from foveate.core.files import write_bytes

REPOSITORY = "facebook/dinov2-small"
REVISION = "ed25f3a31f01632728cabb09d1542f84ab7b0056"
FILE = "model.safetensors"
SHA256 = "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"
SIZE_BYTES = 88_249_960

ANSWER_S = 4.0
"""How long Hugging Face has to answer at all."""
STALL_S = 30.0
"""How long a download may then go without a byte. A mirror may first have to fetch the file."""

_WAY_OUT = f"Set FOVEATE_BACKBONE to a folder with {FILE} from huggingface.co/{REPOSITORY}."


class BackboneUnavailable(FoveateError):
    """The deep model's backbone can be neither found nor downloaded."""


def named_checkpoint(backbone: str | os.PathLike[str] | None) -> Path | None:
    """The file that the user names, by itself or by its folder, here or in FOVEATE_BACKBONE."""
    if not (named := backbone or os.environ.get("FOVEATE_BACKBONE")):
        return None
    path = Path(named).expanduser()
    path = path if os.path.isfile(path) else path / FILE  # noqa: PTH113 (Path.is_file can raise)
    if not os.path.isfile(path):  # noqa: PTH113
        raise BackboneUnavailable(f"The deep model's backbone is not at {path}. {_WAY_OUT}")
    return path


def checkpoint(named: Path | None = None) -> bytes:
    """The verified content of the backbone's file. A named file is never replaced by a download."""
    if named:
        if content := _verified(named):
            return content
        raise BackboneUnavailable(
            f"{named} is unreadable or is not the deep model's backbone: its checksum does not "
            f"match. {_WAY_OUT}"
        )
    kept = cache_folder() / "deep" / "dinov2-small.safetensors"
    if content := _verified(kept) or _verified(_in_hub_cache()):
        return content
    content = _download()
    if hashlib.sha256(content).hexdigest() != SHA256:
        raise BackboneUnavailable(
            f"The deep model's backbone arrived with the wrong checksum. Try again. {_WAY_OUT}"
        )
    try:
        write_bytes(kept, content)
    except OSError as error:
        logging.getLogger("foveate").warning(
            f"The download cannot be kept in {cache_folder()} ({error.strerror}), so every run "
            "repeats it. Set FOVEATE_CACHE to a folder that you can write to."
        )
    return content


def _verified(path: Path | None) -> bytes | None:
    with suppress(OSError):
        if path and path.stat().st_size == SIZE_BYTES:
            content = path.read_bytes()
            return content if hashlib.sha256(content).hexdigest() == SHA256 else None
    return None


def _in_hub_cache() -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    with suppress(OSError):
        if isinstance(found := try_to_load_from_cache(REPOSITORY, FILE, revision=REVISION), str):
            return Path(found)
    return None


def _download() -> bytes:
    """Through the hub's client, for its mirror, proxy and offline settings, but with our timeouts.

    Its own `hf_hub_download` retries for minutes where the network hangs.
    """
    from huggingface_hub import get_session, hf_hub_url
    from rich.console import Console
    from rich.progress import DownloadColumn, Progress

    columns = (*Progress.get_default_columns(), DownloadColumn())
    try:
        _require_answer(hf_hub_url(REPOSITORY, "config.json", revision=REVISION))
        url = hf_hub_url(REPOSITORY, FILE, revision=REVISION)
        with get_session().stream("GET", url, follow_redirects=True, timeout=STALL_S) as response:
            response.raise_for_status()
            content = bytearray()
            with Progress(*columns, console=Console(stderr=True), redirect_stdout=False) as bar:
                task = bar.add_task(f"Downloading {REPOSITORY}", total=SIZE_BYTES)
                for chunk in response.iter_bytes():
                    content += chunk
                    bar.advance(task, len(chunk))
                    if len(content) > SIZE_BYTES:
                        break
        return bytes(content)
    except Exception as error:  # The client's errors share no base, and differ between versions.
        raise BackboneUnavailable(
            f"The deep model's backbone cannot be downloaded ({_cause(error)}). {_WAY_OUT}"
        ) from None


def _require_answer(url: str) -> None:
    """Ask in a thread that can be left behind, since no timeout covers looking up a name."""
    from huggingface_hub import get_session

    answer: Future[object] = Future()

    def ask() -> None:
        try:
            answer.set_result(get_session().head(url, timeout=2 * ANSWER_S))
        except Exception as error:
            answer.set_exception(error)

    threading.Thread(target=ask, daemon=True).start()
    answer.result(ANSWER_S)


def _cause(error: Exception) -> str:
    from huggingface_hub.errors import OfflineModeIsEnabled

    if isinstance(error, OfflineModeIsEnabled):
        return "HF_HUB_OFFLINE is set"
    if (response := getattr(error, "response", None)) is not None:
        return f"the server answered {response.status_code}"
    return " ".join(str(error).split())[:100] or "no answer"
