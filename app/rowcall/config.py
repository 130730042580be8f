"""The installation's settings. Each one is read from `ROWCALL_<NAME>`."""

from pathlib import Path

from pydantic import Field, HttpUrl
from pydantic_settings import BaseSettings, SettingsConfigDict


class Config(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="ROWCALL_", env_ignore_empty=True, frozen=True)

    data_dir: Path = Path("data")
    database_url: str | None = None
    host: str = "127.0.0.1"
    port: int = Field(8000, ge=1, le=65535)
    public_url: HttpUrl | None = None
    trusted_proxies: str = "127.0.0.1,::1"
    lease_seconds: float = Field(600, gt=0)
    tabpfn_checkpoint: Path | None = None
    text_model: str | None = None
    download_models: bool = True

    @property
    def url(self) -> str:
        """Where users reach this installation, for links that the commands print."""
        if self.public_url is not None:
            return str(self.public_url).rstrip("/")
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.host, self.host)
        return f"http://[{host}]:{self.port}" if ":" in host else f"http://{host}:{self.port}"
