"""Finding and fetching TabPFN's weights. Only `fetch_weights` uses the network."""

from importlib.util import find_spec
from pathlib import Path

from rowcall.config import Config

# Version 2 allows commercial use and needs no login. The library's own default does neither.
REPOSITORY = "Prior-Labs/TabPFN-v2-clf"
FILE_NAME = "tabpfn-v2-classifier-finetuned-zk73skhh.ckpt"

_download_notes: dict[Path, str] = {}


class TabPfnUnavailable(Exception):
    """The message says why, in the user's words."""


def find_weights() -> Path:
    """The checkpoint on this machine. Imports neither torch nor tabpfn."""
    if find_spec("tabpfn") is None:
        raise TabPfnUnavailable("TabPFN is not installed. Install Rowcall's tabpfn extra.")
    config = Config()
    path = config.tabpfn_checkpoint or _download_path(config)
    if _is_readable(path):
        return path
    if config.tabpfn_checkpoint:
        raise TabPfnUnavailable("ROWCALL_TABPFN_CHECKPOINT does not name a file that can be read.")
    if not config.download_models:
        raise TabPfnUnavailable("TabPFN has no weights, and ROWCALL_DOWNLOAD_MODELS is off.")
    raise TabPfnUnavailable(_download_notes.get(path, "TabPFN's weights are not downloaded yet."))


def fetch_weights() -> str:
    """Download the default weights if they are missing and wanted, and say how things stand.

    It blocks and never raises. Later rounds in this process show a failure as the lead's reason.
    """
    config = Config()
    path = _download_path(config)
    wanted = config.download_models and not config.tabpfn_checkpoint and find_spec("tabpfn")
    if wanted and not _is_readable(path):
        _download(path)
    try:
        return f"TabPFN's weights are at {find_weights()}."
    except TabPfnUnavailable as reason:
        return str(reason)


def _download_path(config: Config) -> Path:
    return config.data_dir / "models" / FILE_NAME


def _is_readable(path: Path) -> bool:
    try:
        with path.open("rb"):
            return True
    except OSError:
        return False


def _download(path: Path) -> None:
    _download_notes[path] = "TabPFN's weights are being downloaded."
    try:
        from huggingface_hub import hf_hub_download

        hf_hub_download(REPOSITORY, FILE_NAME, local_dir=path.parent)
    except Exception as error:
        _download_notes[path] = (
            f"TabPFN's weights could not be downloaded ({_cause(error)}). "
            "Run `rowcall tabpfn` to try again, or set ROWCALL_TABPFN_CHECKPOINT to a checkpoint."
        )
    else:
        del _download_notes[path]


def _cause(error: BaseException) -> str:
    """Not the error's own text, which can hold a proxy's address and password."""
    for link in (error, error.__cause__):
        if status := getattr(getattr(link, "response", None), "status_code", None):
            return f"the model hub answered {status}"
    return type(error.__cause__ or error).__name__
