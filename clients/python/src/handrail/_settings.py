"""Finds the server and its token, as the `handrail` command does."""

import codecs
import ipaddress
import os
import re
import sys
from pathlib import Path

import httpx

from ._errors import HandrailError

LOCAL = "http://127.0.0.1:7878"


class Settings:
    def __init__(self, url: str | None, token: str | None) -> None:
        self._named = url or os.environ.get("HANDRAIL_SERVER")
        self._token = token
        self.url = _private(self._named or LOCAL)

    def token(self) -> str:
        """Return the token. It is looked up each time, so that a rotation is followed."""
        token = self._find().strip()
        if not re.fullmatch(r"[!-~]+", token):
            raise HandrailError("the token must be one word of ASCII")
        return token

    def _find(self) -> str:
        if self._token is not None:
            return self._token
        if token := os.environ.get("HANDRAIL_TOKEN"):
            return token
        if name := os.environ.get("HANDRAIL_TOKEN_FILE"):
            return _read(Path(name))
        # Each of the home's tokens goes only to the kind of server that it is for.
        if self._named and (file := _home() / "token").exists():
            return _read(file)
        if not _loopback(self.url.host):
            raise HandrailError(f"no token for {self.url}: set HANDRAIL_TOKEN_FILE or HANDRAIL_TOKEN")
        return os.environ.get("HANDRAIL_AGENT_TOKEN") or _read(_home() / "tokens" / "agent")


def _private(text: str) -> httpx.URL:
    """Refuse an address at which the token would cross a network in the clear."""
    try:
        url = httpx.URL(text)
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host or url.userinfo or url.query:
        raise HandrailError(f"the server's address must be a URL such as {LOCAL}, with no user or query")
    if url.scheme == "http" and not _loopback(url.host):
        raise HandrailError("the server's address must use https, since it is not on this machine")
    return url


def _loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _home() -> Path:
    if home := os.environ.get("HANDRAIL_HOME"):
        return Path(home)
    if sys.platform == "win32":
        return Path(os.environ.get("APPDATA") or Path.home() / "AppData/Roaming") / "handrail"
    if sys.platform == "darwin":
        return Path.home() / "Library/Application Support/handrail"
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "handrail"


def _read(file: Path) -> str:
    try:
        data = file.read_bytes()
    except OSError as error:
        raise HandrailError(
            f"no token in {file} ({error.strerror}): start `handrail serve`, or set HANDRAIL_TOKEN"
        ) from error
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return data.decode("utf-16" if wide else "utf-8-sig", "replace")
