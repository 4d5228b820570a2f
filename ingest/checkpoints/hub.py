"""The Hugging Face hub: branches, commits and files, and the cache that its library keeps.

Settings are huggingface_hub's own.
"""

import json
import re
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from urllib.parse import quote, urljoin

import huggingface_hub
from huggingface_hub import constants

from wordtrace.errors import UnreachableError, WordtraceError
from wordtrace.ingest.checkpoints.ranged import RangedFile
from wordtrace.ingest.checkpoints.transport import (
    Reply,
    TryAgain,
    origin_of,
    range_threads,
    retrying,
    send,
)

REPO = re.compile(r"(?!.*(--|\.\.|\.git$))(\w[\w.-]{0,95}\b/)?\w[\w.-]{0,95}\b", re.ASCII)
COMMIT = re.compile(r"[0-9a-f]{40}")
CHECKPOINTS_AT_ONCE = 32  # However many workers there are.
ACCESS_HINT = "If it is private or gated, set HF_TOKEN to a token that has access."


class DeniedError(WordtraceError):
    """The hub refuses access, which is also its answer about a repository that does not exist."""


def endpoint() -> str:
    return constants.ENDPOINT


def offline() -> bool:
    return constants.is_offline_mode()


def not_cached(what: object) -> UnreachableError:
    return UnreachableError(f"HF_HUB_OFFLINE is set, and the hub cache does not hold {what}.")


def cached(repo: str, commit: str, name: str) -> Path | None:
    path = huggingface_hub.try_to_load_from_cache(repo, name, revision=commit)
    return Path(path) if isinstance(path, str) else None


def cached_as_absent(repo: str, commit: str, name: str) -> bool:
    found = huggingface_hub.try_to_load_from_cache(repo, name, revision=commit)
    return found is huggingface_hub._CACHED_NO_EXIST


def refs(repo: str) -> dict[str, str]:
    """The commit of each branch and tag, in one API call. Empty if there is no such repository."""
    if offline():
        if cached := _cached_branches(repo):
            return cached
        raise not_cached(repo)

    def attempt() -> dict[str, str]:
        reply, _ = _follow("GET", f"{endpoint()}/api/models/{repo}/refs")
        if reply.status in (401, 404):
            return {}
        if reply.status != 200:
            raise UnreachableError(
                f"The hub refuses to list the branches of {repo} ({reply.status}). "
                f"`steps: final` in study.yml needs no such list. {ACCESS_HINT}"
            )
        try:
            listing = json.loads(reply.body)
            both = [*listing.get("tags", ()), *listing["branches"]]
            found = {str(ref["name"]): ref["targetCommit"] for ref in both}
            return {name: commit for name, commit in found.items() if COMMIT.fullmatch(commit)}
        except ValueError, LookupError, TypeError, AttributeError:
            raise TryAgain("the reply was not a list of branches") from None

    return retrying(attempt, f"the branches of {repo}")


def commit_of(repo: str, revision: str, names: Sequence[str]) -> str | None:
    """The commit behind a branch or tag, learnt by asking for files that it may hold."""
    if offline():
        if COMMIT.fullmatch(revision):
            return revision
        if commit := _cached_branches(repo).get(revision):
            return commit
        raise not_cached(f"{repo} at {revision}")
    for name in names:
        reply, _ = _resolve("HEAD", repo, revision, name)
        if COMMIT.fullmatch(commit := reply.headers.get("x-repo-commit", "")):
            return commit
        if reply.status != 404:
            raise UnreachableError(f"{endpoint()} names no commit for {repo}. Check HF_ENDPOINT.")
        if reply.headers.get("x-error-code") in ("RepoNotFound", "RevisionNotFound"):
            break
    return None


def etag(repo: str, commit: str, name: str) -> str | None:
    """A name for a file's contents, without fetching them. None if there is no such file."""
    reply, _ = _resolve("HEAD", repo, commit, name)
    if reply.status == 404:
        return None
    return reply.headers.get("x-linked-etag") or reply.headers.get("etag") or commit


def read_file(repo: str, commit: str, name: str) -> bytes | None:
    reply, _ = _resolve("GET", repo, commit, name)
    return reply.body if reply.status == 200 else None


def open_file(repo: str, commit: str, name: str, label: str) -> HubFile | None:
    def locate() -> tuple[str, int] | None:
        reply, url = _resolve("HEAD", repo, commit, name)
        if reply.status == 404:
            return None
        size = reply.headers.get("content-length" if reply.status == 200 else "x-linked-size", "")
        if not size.isdecimal():
            raise UnreachableError(f"The hub gives no size for {label}. Check HF_ENDPOINT.")
        return url, int(size)

    found = locate()
    return HubFile(label, *found, locate) if found else None


class HubFile(RangedFile):
    """A file at a commit. One signed URL serves all its ranges, until it expires."""

    def __init__(
        self, name: str, url: str, size: int, locate: Callable[[], tuple[str, int] | None]
    ) -> None:
        self.name, self.size = name, size
        self._locate = locate
        self._link = (url, _credentials(url))
        self._renewing = threading.Lock()

    def map[T, R](self, function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        items = list(items)
        return (range_threads().map if len(items) > 1 else map)(function, items)

    def _read(self, start: int, length: int) -> bytes:
        span = (start, start + length, self.size)

        def attempt() -> bytes:
            link = url, credentials = self._link
            reply = send("GET", url, credentials, span)
            if 300 <= reply.status < 400:
                reply, _ = _follow("GET", urljoin(url, reply.headers.get("location", "")), span)
            if reply.status == 206:
                return reply.body
            with self._renewing:  # Of the threads that meet an expired URL, one resolves again.
                if self._link is link and (found := self._locate()):
                    self._link = (found[0], _credentials(found[0]))
            raise TryAgain(f"{origin_of(url)} answered {reply.status}")

        return retrying(attempt, self.name)


def _resolve(method: str, repo: str, revision: str, name: str) -> tuple[Reply, str]:
    """Ask for a file. The reply is a 200, a 404 or, for HEAD, a redirect to its signed URL."""
    path = f"{repo}/resolve/{quote(revision, safe='')}/{quote(name)}"

    def attempt() -> tuple[Reply, str]:
        reply, url = _follow(method, f"{endpoint()}/{path}")
        if reply.status in (200, 301, 302, 303, 307, 308):
            return reply, url
        if _is_hub(url) and reply.status == 404:
            return reply, url
        if _is_hub(url) and reply.status in (400, 401, 403, 451):
            raise DeniedError(f"The hub refuses access to {repo} ({reply.status}). {ACCESS_HINT}")
        raise TryAgain(f"{origin_of(url)} answered {reply.status}")

    return retrying(attempt, f"{name} of {repo}")


def _follow(method: str, url: str, span: tuple[int, int, int] | None = None) -> tuple[Reply, str]:
    """Follow redirects. A HEAD stops at the one that tells a large file's size and address."""
    commit = {}
    for _ in range(6):
        reply = send(method, url, _credentials(url), span)
        headers = {key.lower(): value for key, value in reply.headers.items()}
        if "x-repo-commit" in headers:
            commit = {"x-repo-commit": headers["x-repo-commit"]}
        reply = reply._replace(headers=headers | commit)
        if not 300 <= reply.status < 400:
            return reply, url
        url = urljoin(url, headers.get("location", ""))
        if method == "HEAD" and "x-linked-size" in headers and not _is_hub(url):
            return reply, url
    raise TryAgain("it redirects in a circle")


def _is_hub(url: str) -> bool:
    return origin_of(url) == origin_of(endpoint())


def _credentials(url: str) -> dict[str, str]:
    """The user's token, for the hub's own address and no other."""
    if not _is_hub(url) or constants.HF_HUB_DISABLE_IMPLICIT_TOKEN:
        return {}
    token = huggingface_hub.get_token()
    return {"authorization": f"Bearer {token}"} if token else {}


def _cached_branches(repo: str) -> dict[str, str]:
    from huggingface_hub.file_download import repo_folder_name

    refs = Path(constants.HF_HUB_CACHE, repo_folder_name(repo_id=repo, repo_type="model"), "refs")
    found = {
        path.relative_to(refs).as_posix(): path.read_text(errors="replace").strip()
        for path in refs.rglob("*")
        if path.is_file()
    }
    return {name: commit for name, commit in found.items() if COMMIT.fullmatch(commit)}
