"""A Hugging Face hub on loopback, with its file server on a second port, and faults on demand.

    with Hub({"org/model": {"main": folder, "step0": other}}) as hub:
        hub.use(monkeypatch, tmp_path)      # or pass hub.environment(tmp_path) to a subprocess
        hub.inject("cut", times=3)
        ...
        hub.counts["resolve"]

For benchmarks, `with HubProcess(repos, latency=0.03, bandwidth=25e6) as hub` serves from another
process.
"""

import contextlib
import hashlib
import json
import random
import re
import socket
import socketserver
import subprocess
import sys
import threading
import time
import urllib.request
from collections import Counter
from http import HTTPStatus
from pathlib import Path
from urllib.parse import quote, unquote

# Each fault, and the kinds of request that it can strike.
FAULTS = {
    "429": ("api", "resolve", "cdn"),
    "500": ("api", "resolve", "cdn"),
    "503": ("api", "resolve", "cdn"),
    "reset": ("api", "resolve", "cdn"),
    "cut": ("api", "resolve", "cdn"),
    "stall": ("api", "resolve", "cdn"),
    "expired": ("cdn",),
    "ignore-range": ("cdn",),
    "wrong-range": ("cdn",),
    "402": ("resolve",),
}
PASSING_FAULTS = ("429", "500", "503", "reset", "cut", "expired", "ignore-range", "wrong-range")
LARGE = (".safetensors", ".bin", ".zip", ".gz", ".model")
CHUNK = 1 << 16


def configure(monkeypatch, **settings):
    """Change huggingface_hub's constants for one test."""
    for name, value in settings.items():
        monkeypatch.setattr(f"huggingface_hub.constants.{name}", value)


class _Client:
    url: str

    def environment(self, folder):
        """Variables that point a client here, with an empty cache and short retry delays."""
        return {
            "HF_ENDPOINT": self.url,
            "HF_HOME": str(Path(folder, "hf-home")),
            "HF_HUB_CACHE": str(Path(folder, "hf-home", "hub")),
            "HF_HUB_OFFLINE": "0",
            "HF_HUB_DISABLE_XET": "1",
            "HF_HUB_DISABLE_IMPLICIT_TOKEN": "1",
            "NO_PROXY": "127.0.0.1",
            "no_proxy": "127.0.0.1",
            "WORDTRACE_RETRY_SCALE": "0.002",
        }

    def use(self, monkeypatch, folder, token=None):
        """Set those variables. The only token that is sent is the one given here."""
        import huggingface_hub.constants  # noqa: F401 (so that it keeps the real ones afterwards)

        for name, value in self.environment(folder).items():
            monkeypatch.setenv(name, value)
        if token:
            monkeypatch.setenv("HF_TOKEN", token)
            monkeypatch.delenv("HF_HUB_DISABLE_IMPLICIT_TOKEN")
        # huggingface_hub reads them once, when it is imported.
        configure(
            monkeypatch,
            ENDPOINT=self.url,
            HUGGINGFACE_CO_URL_TEMPLATE=self.url + "/{repo_id}/resolve/{revision}/{filename}",
            HF_HUB_CACHE=self.environment(folder)["HF_HUB_CACHE"],
            HF_HUB_OFFLINE=False,
            HF_HUB_DISABLE_IMPLICIT_TOKEN=not token,
        )
        return self


class Hub(_Client):
    """Serves `repos`, {repo: {branch: folder}}. It and the other options may change at any time.

    `counts` has the requests of each kind (api, resolve, cdn) and the `bytes` of bodies sent.
    `faults` counts the faults injected, `tokens` holds the Authorization headers that "hub" and
    "cdn" saw, and `log` has (time, kind, method, path, range) for each request.
    """

    def __init__(
        self,
        repos=None,
        *,
        latency=0.0,
        bandwidth=None,
        token=None,
        list_branches=True,
        redirect=True,
        fault_rate=0.0,
        seed=0,
    ):
        self.repos = {} if repos is None else repos
        self.latency, self.bandwidth = latency, bandwidth
        self.token = token  # If set, every repository is private.
        self.list_branches, self.redirect = list_branches, redirect
        self.fault_rate = fault_rate  # The share of requests that meet one of PASSING_FAULTS.
        self.tags = set()  # The names in `repos` that are tags, and not branches.
        self.renamed = {}  # {old repo: new repo}
        self.retry_after = 0  # The seconds that a 429 asks for.
        self.counts, self.faults, self.log = Counter(), Counter(), []
        self.tokens = {"hub": set(), "cdn": set()}
        self._random, self._lock = random.Random(seed), threading.Lock()
        self._planned, self._digests, self._sockets = [], {}, set()
        self._commits, self._signed = {}, {}
        self._line_free_at = 0.0
        self._closed = threading.Event()

    def __enter__(self):
        self._servers = [_Server(self, host) for host in ("hub", "cdn")]
        self.url, self.cdn_url = (f"http://127.0.0.1:{s.server_address[1]}" for s in self._servers)
        for server in self._servers:
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closed.set()
        for server in self._servers:
            server.shutdown()
            server.server_close()
        for connection in list(self._sockets):
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def inject(self, fault, times=1, *, on=None, after=0, path=""):
        """Strike the next requests of the kind `on` whose path holds `path`, sparing `after`."""
        kinds = (on,) if on else FAULTS[fault]
        plan = {"fault": fault, "times": times, "kinds": kinds, "after": after, "path": path}
        self._planned.append(plan)

    def reset(self):
        """Forget the counts and any planned faults."""
        for record in (self.counts, self.faults, self.log, self._planned, *self.tokens.values()):
            record.clear()

    def commit(self, repo, branch):
        """A branch's commit, which changes with its files."""
        folder = Path(self.repos[repo][branch])
        files = sorted(path for path in folder.iterdir() if path.is_file())
        listing = [(path.name, self._digest(path)) for path in files]
        commit = hashlib.sha1(repr((repo, listing)).encode()).hexdigest()
        self._commits[repo, commit] = branch
        return commit

    def _digest(self, path):
        stat = path.stat()
        key = (path, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)
        if key not in self._digests:
            with path.open("rb") as file:  # Hashing a benchmark's files would distort its times.
                content = file.read() if stat.st_size < 8 << 20 else repr(key).encode()
            self._digests[key] = hashlib.sha256(content).hexdigest()
        return self._digests[key]

    def _branch(self, repo, revision):
        branches = self.repos[repo]
        if revision in branches:
            return revision
        likely = [b for b in [self._commits.get((repo, revision))] if b in branches]
        return next((b for b in [*likely, *branches] if self.commit(repo, b) == revision), None)

    def _admit(self, host, method, path, headers):
        """Count a request, and return its kind and the fault that it meets."""
        kind = "cdn" if host == "cdn" else "api" if path.startswith("/api/") else "resolve"
        with self._lock:
            self.counts[kind] += 1
            self.log.append((time.time(), kind, method, path, headers.get("range")))
            if "authorization" in headers:
                self.tokens[host].add(headers["authorization"])
            fault = None
            for plan in self._planned:
                if plan["times"] > 0 and kind in plan["kinds"] and plan["path"] in path:
                    plan["after"] -= 1
                    if plan["after"] < 0:
                        plan["times"] -= 1
                        fault = plan["fault"]
                        break
            if not fault and self.fault_rate and self._random.random() < self.fault_rate:
                fault = self._random.choice([f for f in PASSING_FAULTS if kind in FAULTS[f]])
            if fault:
                self.faults[fault] += 1
            if fault == "expired":
                self._signed.pop(path, None)
        return kind, fault

    def _answer(self, kind, path, headers):
        """The status, the headers, and bytes or a file."""
        if kind == "cdn":
            file = self._signed.get(path)
            return (200, {}, file) if file else (403, {}, b"Request has expired")
        route = re.fullmatch(r"/api/models/(.+)/refs|/(.+?)/resolve/([^/]+)/([^?]+).*", path)
        repo = route and (route[1] or route[2])
        if repo in self.renamed:
            return 307, {"Location": path.replace(repo, self.renamed[repo], 1)}, b""
        allowed = not self.token or headers.get("authorization") == f"Bearer {self.token}"
        if repo not in self.repos or not allowed:
            status = 404 if allowed and "authorization" in headers else 401
            return status, {"X-Error-Code": "RepoNotFound"}, b"Repository not found"
        if kind == "api":
            if not self.list_branches:
                return 403, {}, b"Forbidden"
            branches = [
                {"name": name, "ref": f"refs/heads/{name}", "targetCommit": self.commit(repo, name)}
                for name in self.repos[repo]
            ]
            tags = [ref for ref in branches if ref["name"] in self.tags]
            branches = [ref for ref in branches if ref not in tags]
            return 200, {}, json.dumps({"branches": branches, "tags": tags}).encode()

        branch = self._branch(repo, unquote(route[3]))
        if branch is None:
            return 404, {"X-Error-Code": "RevisionNotFound"}, b"Revision not found"
        known = {"X-Repo-Commit": self.commit(repo, branch)}
        file = Path(self.repos[repo][branch], unquote(route[4]))
        if not file.is_file():
            return 404, known | {"X-Error-Code": "EntryNotFound"}, b"Entry not found"
        etag = f'"{self._digest(file)}"'
        if not (self.redirect and file.name.endswith(LARGE)):
            return 200, known | {"ETag": etag}, file
        signed = f"/{quote(repo)}/{quote(branch)}/{route[4]}?Signature={random.getrandbits(128):x}"
        self._signed[signed] = file
        linked = {"X-Linked-Size": file.stat().st_size, "X-Linked-Etag": etag}
        return 302, known | linked | {"Location": self.cdn_url + signed}, b""

    def _transmit(self, connection, head, data):
        """Send bytes when the one line that all connections share has had time for them."""
        with self._lock:
            self.counts["bytes"] += len(data)
            if self.bandwidth:
                # Credit for a little idle time makes up for sleeps that overrun.
                start = max(self._line_free_at, time.monotonic() - 0.005)
                self._line_free_at = start + (len(head) + len(data)) / self.bandwidth
            wait = self._line_free_at - time.monotonic()
        if wait > 0:
            time.sleep(wait)
        connection.sendall(head + data)


class _Server(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 512

    def __init__(self, hub, host):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.hub, self.host = hub, host


class _Handler(socketserver.StreamRequestHandler):
    """Just enough HTTP/1.1. http.server would take much of a benchmark's processor time."""

    disable_nagle_algorithm = True

    def handle(self):
        self.server.hub._sockets.add(self.connection)
        with contextlib.suppress(ConnectionError):
            while (line := self.rfile.readline()).strip():
                headers = {}
                while header := self.rfile.readline().decode().strip():
                    name, _, value = header.partition(":")
                    headers[name.lower()] = value.strip()
                if not self.respond(*line.decode().split()[:2], headers):
                    break
        self.server.hub._sockets.discard(self.connection)

    def respond(self, method, path, headers):
        """Answer one request, and return whether the connection stays open."""
        hub = self.server.hub
        if path == "/counts":
            return self.send(method, 200, {}, json.dumps(hub.counts).encode(), counted=False)
        path = re.sub(r"^http://[^/]+", "", path)  # As a proxy is asked.
        kind, fault = hub._admit(self.server.host, method, path, headers)
        if hub.latency:
            time.sleep(hub.latency)
        if fault == "stall":
            hub._closed.wait(60)
        if fault in ("stall", "reset"):
            return False
        if fault and fault.isdigit():
            limit = {"RateLimit": f'"resolvers";r=0;t={hub.retry_after}'} if fault == "429" else {}
            return self.send(method, int(fault), limit, b"Injected fault")

        status, extra, body = hub._answer(kind, path, headers)
        asked = re.fullmatch(r"bytes=(\d+)-(\d*)", headers.get("range", ""))
        span = None
        if isinstance(body, Path):
            size = body.stat().st_size
            span = (0, size)
            if asked and fault != "ignore-range":
                start, stop = int(asked[1]), min(int(asked[2] or size) + 1, size)
                if start >= size:
                    return self.send(method, 416, {}, b"")
                if fault == "wrong-range":
                    start, stop = (start - 1, stop - 1) if start else (1, max(stop, 2))
                status, span = 206, (start, stop)
                extra = extra | {"Content-Range": f"bytes {start}-{stop - 1}/{size}"}
        return self.send(method, status, extra, body, span, cut=fault == "cut")

    def send(self, method, status, headers, body, span=None, cut=False, counted=True):
        start, stop = span or (0, len(body))
        lines = [f"HTTP/1.1 {status} {HTTPStatus(status).phrase}"]
        lines += [f"{k}: {v}" for k, v in {**headers, "Content-Length": stop - start}.items()]
        head = "\r\n".join([*lines, "", ""]).encode()
        left = 0 if method == "HEAD" else (stop - start) // (2 if cut else 1)
        if not counted:
            self.connection.sendall(head + body)
        elif not span or not left:
            self.server.hub._transmit(self.connection, head, body[:left] if left else b"")
        else:
            with body.open("rb", buffering=0) as file:
                file.seek(start)
                while left and (data := file.read(min(left, CHUNK))):
                    self.server.hub._transmit(self.connection, head, data)
                    head, left = b"", left - len(data)
        return not cut


class HubProcess(_Client):
    """A Hub with the same options in a process of its own. It offers `url` and `counts`."""

    def __init__(self, repos, **options):
        self._settings = json.dumps({"repos": repos, **options}, default=str)

    def __enter__(self):
        pipe = subprocess.PIPE
        command = [sys.executable, "-P", __file__]
        self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True)
        print(self._settings, file=self._process.stdin, flush=True)
        self.url = self._process.stdout.readline().strip()
        return self

    def __exit__(self, *_):
        self._process.communicate()

    @property
    def counts(self):
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(f"{self.url}/counts") as reply:
            return Counter(json.load(reply))


if __name__ == "__main__":
    with Hub(**json.loads(sys.stdin.readline())) as served:
        print(served.url, flush=True)
        sys.stdin.read()
