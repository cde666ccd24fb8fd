"""S3 behind a slow proxy, and HDFS. integration/servers starts the servers, afresh for each row."""

import os
import random
import shlex
import statistics
import subprocess
import tempfile
from contextlib import contextmanager
from functools import partial

from .. import REPO, peers, process
from ..figures import Figure, Row, Target, rate, speedup
from ..mounts import Hcfs, mounted
from ..scenarios import READ_SIZE, check, on_indexed_mount, printer, scanner

DELAY = "20ms"
TITLE = "Remote stores"
NOTE = (
    f"The S3 server is behind a proxy that adds {DELAY} to each request. `remote-seek` is the most requests that "
    "one random read took on a fresh, indexed mount, and `remote-scan` is a share of the same scan from disk. "
    "The servers run on the same cores as hcfs, and their work counts against it."
)

STREAMS = ["gzip", "bzip2", "lzo"]
TABLES = ["orc", "parquet"]
SEEKS = 16  # few enough that most fall outside what earlier ones fetched


@contextmanager
def server(session, name):
    """Yields the variables that describe a running server."""
    script, folder = REPO / "integration/servers/servers", tempfile.mkdtemp(prefix="servers-", dir=session.scratch)
    try:
        process.run([script, "start", folder, name], timeout=1200)  # the first start installs it
        with open(f"{folder}/env") as env:
            yield dict(word.split("=", 1) for word in shlex.split(env.read()) if "=" in word)
    finally:
        process.run([script, "stop", folder])


class OnS3(Hcfs):
    """Mounts a bucket that holds a copy of the source."""

    name = "hcfs on S3"

    def __init__(self, session, path, secret, proxy):
        super().__init__(session, path)
        self.proxy = proxy
        self.env = {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{int(proxy.stdout.readline())}",
            "AWS_ACCESS_KEY_ID": "reader",
            "AWS_SECRET_ACCESS_KEY": secret,
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        }

    def command(self, verb, *arguments):
        own = [word for name in os.environ if name.startswith("AWS_") for word in ("-u", name)]
        return ["env", *own, *map("=".join, self.env.items()), *super().command(verb, *arguments)]

    def index(self):
        process.run(self.command("index", "s3://lake/bench"))

    def mount(self):
        return mounted(self.session, self.command("mount", "--foreground", "--remote-ttl=1h", "s3://lake/bench"))

    def requests(self):
        self.proxy.stdin.write(b"\n")
        return int(self.proxy.stdout.readline())


@contextmanager
def on_s3(session, source):
    with server(session, "s3") as env:
        endpoint, secret = env["HCFS_TEST_S3_ENDPOINT"], env["HCFS_TEST_S3_SECRET"]
        signed = ["--aws-sigv4", "aws:amz:us-east-1:s3", "--user", f"writer:{secret}"]
        signed += ["--header", "x-amz-content-sha256: UNSIGNED-PAYLOAD"]
        target = f"{endpoint}/lake/bench/{source.path.name}"
        process.run(["curl", "-sSf", "--noproxy", "*", *signed, "--upload-file", source.path, target])
        delay = [session.build("./integration/servers/delay"), DELAY, endpoint.rpartition(":")[2]]
        with process.started(delay, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as proxy:
            yield OnS3(session, source.path, secret, proxy)


def seek(session, source):
    expected, costs = source.expected, []

    def read(view):
        with open(view, "rb", buffering=0) as file:
            os.fstat(file.fileno())  # finds the index
            for offset in random.Random(3).sample(range(expected.size - READ_SIZE), SEEKS):
                before = s3.requests()
                data = os.pread(file.fileno(), READ_SIZE, offset)
                check("hcfs", f"bytes at {offset}", data, expected.read(offset, READ_SIZE))
                costs.append(s3.requests() - before)

    with on_s3(session, source) as s3:
        on_indexed_mount(session, s3, source, read).run()
    return Figure(max(costs), sum(costs), f"{statistics.mean(costs):.2f} requests a read")


def scan(session, source):
    with on_s3(session, source) as s3:
        contenders = [scanner(session, filesystem, source) for filesystem in (s3, Hcfs(session, source.path))]
        times = session.race("remote scan", [source.path], contenders).own
    show = rate(source.expected.size)
    remote, local = times[s3.name], times["hcfs"]
    return Figure(100 * local / remote, remote, show(remote), f"from disk {show(local)}")


def text(session, source):
    with server(session, "hdfs") as env:
        conf, uri = env["HCFS_TEST_HDFS_CONF"], f"hdfs://lake/{source.path.name}"
        *java, classes = peers.java()
        shell = [*java, f"{conf}:{classes}", "org.apache.hadoop.fs.FsShell"]
        process.run([*shell, "-D", "dfs.blocksize=128m", "-put", source.path, uri])
        hcfs = Hcfs(session, source.path)
        ours = peers.Command("hcfs", ["env", f"HADOOP_CONF_DIR={conf}", *hcfs.command("text", uri)])
        contenders = [
            printer(session, ours, source.expected, peer=False, before=hcfs.forget),
            printer(session, peers.Command("hadoop fs -text", [*shell, "-text", uri]), source.expected, peer=True),
        ]
        return speedup(session.race(f"hdfs text {source.path}", [source.path], contenders), rate(source.expected.size))


def rows(session):
    source = {name: partial(session.data("web").source, name) for name in STREAMS + TABLES}
    for name in STREAMS:
        yield Row(f"remote-seek/{name}", Target("", most=1), source[name], seek)
    for name in STREAMS + TABLES:
        yield Row(f"remote-scan/{name}", Target("%", least=50), source[name], scan)
    yield Row("hdfs-text/gzip", Target(least=5), source["gzip"], text)
