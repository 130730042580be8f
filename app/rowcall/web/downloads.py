from urllib.parse import quote


def as_download(filename: str) -> dict[str, str]:
    """The name is a user's text, so every special character is encoded (RFC 6266)."""
    return {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(filename, safe='')}"}
