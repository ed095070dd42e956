"""Process 1 of a case's container. It answers one JSON request per line.

It outlives whatever a case does to the files and the other processes. When its
input closes or its time is up it exits, and the engine removes the container.
"""

import base64
import ctypes
import json
import os
import select
import signal
import sys
import time
from typing import Any

PR_SET_DUMPABLE, PR_SET_NAME = 4, 15
NOTE = 9  # a program's second channel, which is not part of its output

statuses: dict[int, int] = {}


def encode(data: bytes) -> str:
    return base64.b64encode(data).decode()


def lstat(path: str) -> dict[str, Any]:
    s = os.lstat(path)
    link = os.readlink(os.fsencode(path)) if os.path.islink(path) else b""
    return {"mode": s.st_mode, "size": s.st_size, "modified": s.st_mtime_ns, "uid": s.st_uid, "gid": s.st_gid, "data": encode(link)}


def readdir(path: str) -> dict[str, Any]:
    return {"data": encode(b"\0".join(sorted(os.listdir(os.fsencode(path)))))}


def readfile(path: str, limit: int) -> dict[str, Any]:
    os.stat(path)
    if not os.path.isfile(path):
        raise OSError("not a regular file")
    with open(path, "rb") as file:
        return {"data": encode(file.read(limit))}


def reap(*_: object) -> None:
    try:
        while (child := os.waitpid(-1, os.WNOHANG))[0]:
            statuses[child[0]] = child[1]
    except ChildProcessError:
        pass


def run(argv: list[str], env: list[str], path: str, seconds: float, limit: int, quiet: bool = False) -> dict[str, Any]:
    os.chdir(path if os.path.isdir(path) else "/")
    # The reading ends stay open, so that a job left in the background can go on writing.
    (out, out_end), (note, note_end) = os.pipe(), os.pipe()
    files: list[tuple[Any, ...]] = [(os.POSIX_SPAWN_OPEN, 0, "/dev/null", os.O_RDWR, 0)]
    files += [(os.POSIX_SPAWN_DUP2, *pair) for pair in ((out_end, 1), (note_end if quiet else out_end, 2), (note_end, NOTE))]
    statuses.clear()
    try:
        variables = {**os.environ, **dict(v.split("=", 1) for v in env)}
        pid = os.posix_spawnp(argv[0], argv, variables, file_actions=files, setsid=True, setsigdef=(signal.SIGPIPE, signal.SIGXFSZ))
    finally:
        os.close(out_end)
        os.close(note_end)

    read, reading = {out: b"", note: b""}, [out, note]
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        ended = pid in statuses
        ready = select.select([0, *reading], [], [], 0 if ended else 0.002)[0]
        if 0 in ready:  # no request comes before the reply, so the input has closed
            os._exit(0)
        for fd in ready:
            chunk = os.read(fd, 1 << 20)
            read[fd] += chunk[: limit - len(read[fd])]
            if not chunk:
                reading.remove(fd)
                os.close(fd)
        if ended:
            break
    late = pid not in statuses
    if late:
        os.killpg(pid, signal.SIGKILL)
    code = os.waitstatus_to_exitcode(statuses.get(pid, signal.SIGKILL))
    return {"data": encode(read[out]), "note": encode(read[note]), "status": code if code >= 0 else 128 - code, "late": late}


def main() -> None:
    libc = ctypes.CDLL(None)
    libc.prctl(PR_SET_DUMPABLE, 0, 0, 0, 0)  # keeps commands from this process's input and output
    libc.prctl(PR_SET_NAME, b"init", 0, 0, 0)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGCHLD, reap)
    signal.signal(signal.SIGALRM, lambda *_: os._exit(1))
    signal.alarm(int(sys.argv[1]))
    operations: dict[str, Any] = {"lstat": lstat, "readdir": readdir, "readfile": readfile, "run": run}
    for line in sys.stdin.buffer:
        request = json.loads(line)
        try:
            reply = operations[request.pop("op")](**request)
        except (OSError, ValueError) as error:
            reply = {"error": ascii(str(error))[1:-1], "absent": isinstance(error, (FileNotFoundError, NotADirectoryError))}
        print(json.dumps(reply), flush=True)


main()
