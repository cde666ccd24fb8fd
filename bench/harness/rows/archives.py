"""Go's source tree in an archive: searching all of it, and reading members at random."""

import random
import subprocess
import time
from functools import cache, partial
from pathlib import Path

from .. import process
from ..data import built
from ..figures import Row, Target, duration, speedup
from ..mounts import Hcfs, mounted
from ..scenarios import check
from ..session import FULL_SIZE, Contender

MEMBERS, PATIENCE = 10, 15

TITLE = "Archives"
NOTE = (
    "Go's source tree, packed by GNU tar with pigz or zstd, and by zip. `grep` is the time from starting a mount with no "
    f"index to the end of `grep -r`. `member` is the mean time to open and read one of {MEMBERS} random files, on a fresh "
    "mount that has its index and has listed its top. The peers are ratarmount and Debian's AVFS, archivemount and fuse-zip. "
    f"A peer's `grep` is stopped after {PATIENCE} s, and that counts as its time. hcfs also decodes the compressed "
    "files in the tree, which the peers do not."
)

PATTERN = b"sync.Pool"
PACKERS = {
    "tar.gz": ["tar", "-I", "pigz", "-chf"],
    "tar.zst": ["tar", "--zstd", "-chf"],
    "zip": ["zip", "-qr"],
}


@cache
def go_root():
    return Path(process.output(["go", "env", "GOROOT"])[1].decode().strip())


def tree(session):
    """A smaller run takes one directory."""
    return "src" if session.size >= FULL_SIZE else "src/net"


def go_files(session):
    return sorted(p.relative_to(go_root()) for p in (go_root() / tree(session)).rglob("*.go") if p.is_file())


def archive(session, suffix):
    name = f"go.{suffix}"

    def pack(draft):
        process.run([*PACKERS[suffix], draft.resolve() / name, tree(session)], cwd=go_root())

    version = (go_root() / "VERSION").read_text().split()[0]
    return built(session.root / f"{version}-{suffix}", pack) / name


class HcfsFolder(Hcfs):
    patience = process.TIMEOUT

    def mount(self):
        return mounted(self.session, self.command("mount", "--foreground", f"{self.path}.d"))

    def top(self, mount):
        return mount.point


class Peer:
    peer, patience = True, PATIENCE

    def __init__(self, session, name, argv, inside="", index_file=None):
        self.session, self.name, self.argv, self.inside = session, name, argv, inside
        self.index_file = index_file

    def forget(self):
        if self.index_file:
            self.index_file.unlink(missing_ok=True)

    def mount(self):
        return mounted(self.session, self.argv)

    def top(self, mount):
        return mount.point / self.inside


def mounters(session, path, *ratarmount_flags):
    path = path.resolve()
    yield HcfsFolder(session, path)
    index_file = session.scratch / f"{path.name}.sqlite"
    argv = ["ratarmount", "-f", "-P", "0", *ratarmount_flags, "--index-file", index_file, path]
    yield Peer(session, "ratarmount", argv, index_file=index_file)
    # AVFS shows all of / under its mount, so that must not be writable.
    yield Peer(session, "AVFS", ["avfsd", "-f", "-o", "ro"], inside=f"{path.relative_to('/')}#")
    if path.suffix == ".zip":
        yield Peer(session, "fuse-zip", ["fuse-zip", "-f", "-r", path])
    else:
        yield Peer(session, "archivemount", ["archivemount", "-f", "-o", "readonly", path])


def search(filesystem, top):
    """Returns the lines found in Go files, or None if the filesystem's time is up."""
    argv = ["grep", "-rFI", PATTERN.decode(), "."]
    with process.started(argv, timeout=filesystem.patience, cwd=top, stdout=subprocess.PIPE) as child:
        printed = child.stdout.read()
        if child.wait() < 0 and filesystem.peer:
            return None
    # Its status is no guide: hcfs reports the damaged streams among Go's test data, and the peers do not look.
    return sorted(line for line in printed.splitlines() if line.split(b":")[0].endswith(b".go"))


def grep(session, path):
    want = sorted(
        b"./%s:%s" % (bytes(name), line)
        for name in go_files(session)
        for line in (go_root() / name).read_bytes().split(b"\n")
        if PATTERN in line
    )

    def run(filesystem):
        filesystem.forget()
        session.touch_memory()
        start = time.perf_counter()
        with filesystem.mount() as mount:
            found = search(filesystem, filesystem.top(mount))
            seconds = time.perf_counter() - start
        if found is not None:
            check(filesystem.name, "lines", found, want)
        return seconds

    contenders = [Contender(fs.name, partial(run, fs), fs.peer) for fs in mounters(session, path)]
    return speedup(session.race(f"grep {path}", [path], contenders), duration)


def member(session, path):
    names = random.Random(3).sample(go_files(session), MEMBERS)

    @cache
    def index(filesystem):
        filesystem.forget()
        with filesystem.mount() as mount:
            list(filesystem.top(mount).iterdir())

    def run(filesystem):
        if filesystem.name in ("hcfs", "ratarmount"):  # the others store no index
            index(filesystem)
        with filesystem.mount() as mount:
            top = filesystem.top(mount)
            list(top.iterdir())
            session.touch_memory()
            start = time.perf_counter()
            texts = [(top / name).read_bytes() for name in names]
            seconds = time.perf_counter() - start
        check(filesystem.name, "members", texts, [(go_root() / name).read_bytes() for name in names])
        return seconds

    contenders = [Contender(fs.name, partial(run, fs), fs.peer) for fs in mounters(session, path, "-gs", "1")]
    return speedup(session.race(f"member {path}", [path], contenders), lambda seconds: duration(seconds / MEMBERS))


def rows(session):
    for scenario in grep, member:
        for suffix in PACKERS:
            yield Row(f"archive/{scenario.__name__}/{suffix}", Target(least=3), partial(archive, session, suffix), scenario)
