"""A throw-away server, for tests and experiments."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ._client import Client
from ._errors import HandrailError


@dataclass(frozen=True)
class Server:
    url: str
    home: Path

    def token(self, role: Literal["agent", "approver", "admin"] = "agent") -> str:
        return (self.home / "tokens" / role).read_text().strip()

    def client(self, role: Literal["agent", "approver", "admin"] = "agent") -> Client:
        return Client(self.url, token=self.token(role))


@contextmanager
def serve(policy: str | os.PathLike[str] | None = None, *flags: str) -> Iterator[Server]:
    """Run `handrail serve` on a free port, with an empty home and none of the user's settings.

    The program is $HANDRAIL_BIN, or `handrail` on the PATH.
    """
    program = shutil.which(os.environ.get("HANDRAIL_BIN") or "handrail")
    if program is None:
        raise HandrailError("the handrail program was not found: put it on the PATH, or set HANDRAIL_BIN")
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile("w+") as log:
        home = Path(scratch, "handrail")
        command = [program, "serve", "--home", str(home), "--listen", "127.0.0.1:0", *flags]
        if policy:
            command += ["--policy", os.fspath(policy)]
        env = {name: value for name, value in os.environ.items() if not name.startswith("HANDRAIL_")}
        with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, stderr=log, text=True) as process:
            try:
                assert process.stdout
                if not (url := re.search(r"https?://\S+", process.stdout.readline())):
                    log.seek(0)
                    raise HandrailError(f"handrail serve did not start: {log.read().strip()}")
                yield Server(url[0], home)
            finally:
                process.terminate()
