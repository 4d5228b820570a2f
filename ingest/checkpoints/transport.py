"""HTTP for the hub and its file servers: shared keep-alive connections, and retries."""

import os
import ssl
import threading
import urllib.request
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

import certifi
import urllib3
from huggingface_hub import constants
from urllib3 import exceptions

from wordtrace.errors import UnreachableError, WordtraceError
from wordtrace.ingest.checkpoints import waiting

RANGE_THREADS = 64
# The spare connections let one checkpoint's header be read while others' rows fill the threads.
CONNECTIONS = RANGE_THREADS + 16
ATTEMPTS = 9
ATTEMPTS_IF_NEVER_REACHED = 2
PAUSES = 30
MAX_SMALL_FILE = 256 << 20


class Reply(NamedTuple):
    status: int
    headers: Mapping[str, str]
    body: bytes


class TryAgain(Exception):
    """A failure that the next attempt may not meet."""


class _NoAnswer(TryAgain):
    """A failure of a server that has never answered this process."""


class _RateLimited(TryAgain):
    pass


_lock = threading.Lock()
_slots = threading.BoundedSemaphore(CONNECTIONS)
_reached: set[str] = set()


def origin_of(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}".lower()


def retrying[T](attempt: Callable[[], T], what: str) -> T:
    """Call `attempt` until it stops raising TryAgain. Rate limits have a count of their own."""
    failures = pauses = 0
    while True:
        try:
            return attempt()
        except TryAgain as problem:
            limited = isinstance(problem, _RateLimited)
            pauses += limited
            failures += not limited
            allowed = ATTEMPTS_IF_NEVER_REACHED if isinstance(problem, _NoAnswer) else ATTEMPTS
            if failures >= allowed or pauses >= PAUSES:
                raise UnreachableError(
                    f"The hub did not deliver {what}: {problem}. "
                    "Check the network, any proxy and HF_ENDPOINT, then run the command again."
                ) from None
            if not limited:
                waiting.back_off(failures, problem)


def send(
    method: str, url: str, headers: Mapping[str, str], span: tuple[int, int, int] | None = None
) -> Reply:
    """Make one request. With a `span` (start, stop, file size), a 2xx reply is exactly that."""
    headers = {"user-agent": "wordtrace", **headers}
    if span:
        headers["range"] = f"bytes={span[0]}-{span[1] - 1}"
    waiting.sit_out_pause()
    origin = url
    try:
        origin = origin_of(url)
        with _slots:
            response = _manager(origin).urlopen(
                method,
                url,
                headers=headers,
                redirect=False,
                retries=False,
                preload_content=False,
                timeout=_timeout(origin in _reached),
            )
            # A file server that the hub points to is worth as many attempts as the hub.
            _reached.update((origin, origin_of(response.headers.get("location", url))))
            try:
                body = _body(response, span)
            finally:
                response.close()  # A reply that was read to its end has given its socket back.
                response.release_conn()
    except (exceptions.HTTPError, OSError, ValueError) as error:
        # A dropped connection shows that something is listening.
        known = origin in _reached or isinstance(error, exceptions.ProtocolError)
        raise (TryAgain if known else _NoAnswer)(f"{origin} {_describe(error)}") from None
    if response.status == 429:
        waiting.start_pause(response.headers)
        raise _RateLimited("its rate limit does not lift (a token in HF_TOKEN raises the limit)")
    if response.status == 408 or response.status >= 500:
        raise TryAgain(f"{origin} answered {response.status}")
    if response.status == 402:
        raise UnreachableError(
            "The hub says that your download allowance is used up (402). "
            "Try again later, or set HF_TOKEN to an account that has some left."
        )
    return Reply(response.status, response.headers, body)


def _body(response: urllib3.BaseHTTPResponse, span: tuple[int, int, int] | None) -> bytes:
    if span is None or response.status >= 300:
        body = response.read(MAX_SMALL_FILE + 1)
        if len(body) > MAX_SMALL_FILE:
            raise WordtraceError(f"The hub sent a reply of over {MAX_SMALL_FILE >> 20} MB.")
        return body + response.read(1)  # The second read raises if the body was cut short.
    start, stop, size = span
    expected = f"bytes {start}-{stop - 1}/{size}"
    if response.status != 206 or response.headers.get("content-range") != expected:
        raise TryAgain("the reply was not the byte range asked for")
    body = response.read(stop - start + 1, decode_content=False)
    if len(body) != stop - start:
        raise TryAgain("the reply had the wrong length")
    return body


def _describe(error: Exception) -> str:
    """Say what went wrong without the URL, whose signature is a secret."""
    if isinstance(error, exceptions.ProxyError):
        return "cannot be reached through the proxy"
    if isinstance(error, exceptions.SSLError):
        return f"failed the TLS check ({error}); SSL_CERT_FILE names the certificates to trust"
    if isinstance(error, exceptions.NewConnectionError):
        return f"cannot be reached ({error.__cause__})"
    if isinstance(error, exceptions.TimeoutError):
        return "timed out"
    return "is not a valid address" if isinstance(error, ValueError) else "broke off the reply"


def _timeout(reached: bool) -> urllib3.Timeout:
    seconds = constants.HF_HUB_DOWNLOAD_TIMEOUT
    return urllib3.Timeout(connect=seconds if reached else min(seconds, 3), read=seconds)


def _manager(origin: str) -> urllib3.PoolManager:
    with _lock:
        return _new_manager(origin, os.getpid())


# A forked child has none of its parent's threads, and must not talk on its parent's sockets.
@cache
def _new_manager(origin: str, process: int) -> urllib3.PoolManager:
    scheme, _, host = origin.partition("://")
    proxies = urllib.request.getproxies()
    proxy = proxies.get(scheme) or proxies.get("all")
    context = _certificates() if scheme == "https" else None
    if not proxy or urllib.request.proxy_bypass(host):
        return urllib3.PoolManager(maxsize=CONNECTIONS, ssl_context=context)
    proxy = proxy if "://" in proxy else f"http://{proxy}"
    login = urllib3.util.parse_url(proxy).auth
    headers = urllib3.make_headers(proxy_basic_auth=login and unquote(login))
    return urllib3.ProxyManager(
        proxy, proxy_headers=headers, maxsize=CONNECTIONS, ssl_context=context
    )


def _certificates() -> ssl.SSLContext:
    """Trust the system's store (or SSL_CERT_FILE), and REQUESTS_CA_BUNDLE or else certifi's."""
    context = ssl.create_default_context()
    bundle = os.environ.get("REQUESTS_CA_BUNDLE") or os.environ.get("SSL_CERT_FILE")
    try:
        context.load_verify_locations(bundle or certifi.where())
    except OSError as error:
        raise UnreachableError(f"Cannot load the certificates in {bundle}: {error}") from None
    return context


def range_threads() -> ThreadPoolExecutor:
    with _lock:
        return _new_threads(os.getpid())


@cache
def _new_threads(process: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(RANGE_THREADS, thread_name_prefix="wordtrace-hub")
