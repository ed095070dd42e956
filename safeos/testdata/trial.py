"""Runs each command in a fresh tree, and reports the files that it changed.

It is only ever started inside the container, by TestEffectsAgainstBash.
"""

import contextlib
import gzip
import io
import json
import os
import pwd
import shutil
import signal
import stat
import subprocess
import tarfile

ROOT, PROJECT, HOME = "/work", "/work/proj", "/work/home"
USER = pwd.getpwnam("user")


def archive(*names: str) -> bytes:
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w", format=tarfile.USTAR_FORMAT) as tar:
        for name in names:
            member = tarfile.TarInfo(name)
            member.size = 7
            tar.addfile(member, io.BytesIO(b"packed\n"))
    return data.getvalue()


PLAIN = "a.txt|b.txt|c.log|Notes.MD|my file.txt|-n.txt|.hidden.txt|a.txt.bak|[x].txt|f1|f2|f03|src/main.c|src/util.c|src/.cfg|src/lib/x.c|out/a.txt|my dir/d.txt"
FILES = {name: f"x in {name}\nb\na\n".encode() for name in [*PLAIN.split("|"), "../other/o.txt", "../home/h.txt"]} | {
    "blank": b"",
    "list": b"a.txt\nsrc/util.c\nmy file.txt\n",
    "list0": b"b.txt\0my file.txt\0",
    "tidy.sh": b'#!/bin/bash\nif [ "$1" = all ]; then rm -r out; elif [ $# -gt 0 ]; then rm -- "$@"; else : > c.log; fi\n',
    "z.txt.gz": gzip.compress(b"zipped\n", mtime=0),
    "pack.tar": archive("b.txt", "src/new.c"),
}
LINKS = {"link": "a.txt", "chain": "link", "dirlink": "src/lib", "ext": "../other", "dangling": "gone.txt"}


def reset() -> None:
    shutil.rmtree(ROOT, ignore_errors=True)
    os.makedirs(PROJECT + "/void")
    os.chdir(PROJECT)
    for name, data in FILES.items():
        os.makedirs(os.path.dirname(name) or ".", exist_ok=True)
        with open(name, "wb") as file:
            file.write(data)
    os.chmod("tidy.sh", 0o755)
    for name, target in LINKS.items():
        os.symlink(target, name)
    for name in snapshot():
        os.lchown(name, USER.pw_uid, USER.pw_gid)


def snapshot() -> dict[str, tuple[int, bytes]]:
    state = {}
    for folder, folders, files in os.walk(ROOT):
        for name in (os.path.join(folder, name) for name in folders + files):
            mode, content = os.lstat(name).st_mode, b""
            if stat.S_ISLNK(mode):
                content = os.readlink(os.fsencode(name))
            elif stat.S_ISREG(mode):
                with open(name, "rb") as file:
                    content = file.read()
            state[name] = mode, content
    return state


def trial(command: str, before: dict[str, tuple[int, bytes]]) -> list[dict[str, object]]:
    # An account with no rights cannot spoil the machine for the next command.
    with subprocess.Popen(
        ["bash", "-c", command], cwd=PROJECT, env={"HOME": HOME, "PATH": os.environ["PATH"], "LANG": "C.UTF-8"},
        user=USER.pw_uid, group=USER.pw_gid, extra_groups=[], start_new_session=True,
        stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
    ) as bash:
        with contextlib.suppress(subprocess.TimeoutExpired):
            bash.communicate(timeout=1)
        with contextlib.suppress(ProcessLookupError):
            os.killpg(bash.pid, signal.SIGKILL)
    after, changes = snapshot(), []
    for name in sorted(before.keys() | after.keys()):
        old, new = before.get(name), after.get(name)
        if old == new:
            continue
        if old is None or new is None:
            how = "created" if old is None else "deleted"
        else:
            how = "permitted" if old[1] == new[1] and stat.S_IFMT(old[0]) == stat.S_IFMT(new[0]) else "changed"
        changes.append({"path": name, "how": how, "folder": any(s and stat.S_ISDIR(s[0]) for s in (old, new))})
    if changes:
        reset()
    return changes


assert os.path.exists("/.dockerenv"), "this runs generated commands, and belongs in the container"
reset()
fresh = snapshot()
results = [trial(command, fresh) for command in json.loads(os.environ["COMMANDS"])]
with open("/root/changes.json", "w") as report:
    json.dump(results, report)
