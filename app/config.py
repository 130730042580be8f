"""The installation's settings. Each one is read from `ROWCALL_<NAME>`."""

from pathlib import Path

from pydantic import Field
from pydantic_settings import BaseSettings, SettingsConfigDict


class Config(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="ROWCALL_", env_ignore_empty=True, frozen=True)

    data_dir: Path = Path("data")
    database_url: str | None = None
    host: str = "127.0.0.1"
    port: int = Field(8000, ge=1, le=65535)
    lease_seconds: float = Field(600, gt=0)
    tabpfn_checkpoint: Path | None = None
    text_model: str = "sentence-transformers/all-MiniLM-L6-v2"
    download_models: bool = True
