"""The installation's settings. Each one is read from `ROWCALL_<NAME>`."""

import re
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, HttpUrl, Json, SecretStr, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict


class Config(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="ROWCALL_", env_ignore_empty=True, frozen=True, hide_input_in_errors=True
    )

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
    llm_url: HttpUrl | None = Field(None, repr=False)
    llm_model: str | None = None
    llm_key: SecretStr | None = None
    llm_options: Annotated[Json[dict[str, Any]] | None, NoDecode] = None
    llm_timeout_seconds: float = Field(120, gt=0, le=3600)

    @field_validator("llm_key")
    @classmethod
    def _fits_a_header(cls, key: SecretStr | None) -> SecretStr | None:
        if key and not re.fullmatch(r"[!-~]+", key.get_secret_value()):
            raise ValueError("a key holds only ASCII characters, and no space or line break")
        return key

    @property
    def llm_address(self) -> str | None:
        """As owners see it, without credentials or a query. None unless the LLM is fully set."""
        if not ((url := self.llm_url) and self.llm_model and self.llm_key):
            return None
        bare = HttpUrl.build(scheme=url.scheme, host=url.host or "", port=url.port)
        return f"{str(bare).rstrip('/')}{url.path or ''}".rstrip("/")

    @property
    def url(self) -> str:
        """Where users reach this installation, for links that the commands print."""
        if self.public_url is not None:
            return str(self.public_url).rstrip("/")
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.host, self.host)
        return f"http://[{host}]:{self.port}" if ":" in host else f"http://{host}:{self.port}"
