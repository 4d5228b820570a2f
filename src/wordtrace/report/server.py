"""`wordtrace explore`: the report's page, answered from the study's latest tables."""

import inspect
import logging
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import duckdb
import flask
from altair.utils.schemapi import disable_debug_mode
from werkzeug.serving import BaseWSGIServer, make_server

from wordtrace.charts.marts import Marts
from wordtrace.charts.saving import vega_bundle
from wordtrace.errors import WordtraceError
from wordtrace.report.findings import findings
from wordtrace.report.questions import QUESTIONS, Questions
from wordtrace.report.rendering import render, to_json
from wordtrace.results.published import connect, current_snapshot

HOST = "127.0.0.1"
HEADERS = {
    # Vega compiles its expressions, and the page's modules are data: addresses.
    "Content-Security-Policy": "default-src 'none'; script-src 'unsafe-inline' 'unsafe-eval' "
    "data:; style-src 'unsafe-inline'; img-src data:; connect-src 'self' data:; "
    "frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Latest:
    """The questions of the latest build, for one thread at a time."""

    def __init__(self, root: Path) -> None:
        self.root, self._lock = root, threading.Lock()
        self._open()

    def version(self) -> str:
        return current_snapshot(self.root).name

    def _open(self) -> None:
        version, con = self.version(), connect(self.root)
        con.execute("begin")
        self._version, self._questions = version, Questions(Marts(con))
        self._tasks = self._questions.preparations()

    def prepare(self, stop: threading.Event) -> None:
        """Work ahead on the slow answers, a piece at a time, so that requests get their turn."""
        vega_bundle()
        while not stop.wait(0.01 if self._tasks else 0.5):
            if self._tasks:
                with (
                    suppress(WordtraceError, duckdb.Error),
                    self.questions(),
                ):  # A request says why.
                    self._tasks.pop(0)()

    @contextmanager
    def questions(self) -> Iterator[tuple[Questions, str]]:
        with self._lock:
            if self._version != self.version():
                self._open()
            try:
                yield self._questions, self._version
            except WordtraceError:
                raise
            except Exception:
                self._version = ""  # A failed query ends its transaction.
                raise


def application(latest: Latest) -> flask.Flask:
    app = flask.Flask(__name__, static_folder=None)
    app.config["TRUSTED_HOSTS"] = [HOST, "localhost"]

    def reply(value: Any) -> flask.Response:
        return flask.Response(to_json(value), mimetype="application/json")

    @app.get("/")
    def page() -> str:
        vega = vega_bundle()
        with latest.questions() as (questions, version):
            return render(
                latest.root, questions.marts, findings(questions.marts), vega, version=version
            )

    @app.get("/version")
    def version() -> flask.Response:
        return reply(latest.version())

    @app.get(f"/ask/<any({', '.join(QUESTIONS)}):name>")
    def ask(name: str) -> flask.Response:
        arguments = flask.request.args.getlist("of")
        with latest.questions() as (questions, version):
            question = getattr(questions, name)
            try:
                inspect.signature(question).bind(*arguments)
            except TypeError as error:
                raise WordtraceError(f"{name}: {error}.") from None
            if not all(arguments):
                raise WordtraceError(f"{name}: an argument is empty.")
            return reply({"answer": question(*arguments), "version": version})

    @app.errorhandler(WordtraceError)
    def refuse(error: WordtraceError) -> flask.Response:
        """The question was understood, and the page shows this in the answer's place."""
        return reply({"refusal": str(error)})

    @app.after_request
    def guard(response: flask.Response) -> flask.Response:
        response.headers.update(HEADERS)
        return response

    return app


@contextmanager
def serving(root: Path, port: int = 0) -> Iterator[BaseWSGIServer]:
    """A server that listens on this machine alone. Port 0 is any free one."""
    disable_debug_mode()
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    latest = Latest(root)
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        message = f"Port {port} can't be used ({error.strerror}). Choose another with --port."
        raise WordtraceError(message) from None
    with (
        listener,
        make_server(
            HOST,
            listener.getsockname()[1],
            application(latest),
            threaded=True,
            fd=listener.fileno(),
        ) as server,
    ):
        stop = threading.Event()
        (preparing := threading.Thread(target=latest.prepare, args=[stop])).start()
        try:
            yield server
        finally:
            stop.set()
            preparing.join()
