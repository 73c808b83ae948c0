"""The workbench in a browser."""

import socket
import warnings
from contextlib import suppress

import panel as pn

import nirx
from nirx.apps.bench import workbench

ADDRESS = "127.0.0.1"
CLOSED_MILLISECONDS = 10_000  # how long the data of a closed page is kept, and how often that is checked


def serve(port: int = 0, show: bool = True) -> None:
    """Serve the workbench on localhost until interrupted, as `nirx app` does, and print its address.

    Each page has its own data. In a notebook, use `workbench()`.

    Parameters
    ----------
    port : int
        0 is any free one.
    show : bool
        Open a browser.

    Examples
    --------
    >>> import nirx
    >>> nirx.apps.serve(port=5006, show=False)  # doctest: +SKIP
    The nirx workbench is at http://localhost:5006/ (Ctrl+C stops it)
    """
    port = free_port(port)
    # Bokeh says so at a click on any button that came after the page's start. Nothing is wrong.
    warnings.filterwarnings("ignore", "reference already known")
    server = pn.serve(
        new_page,
        port=port,
        address=ADDRESS,
        websocket_origin=[f"{host}:{port}" for host in ("localhost", ADDRESS)],
        title="nirx workbench",
        show=False,
        start=False,
        verbose=False,
        unused_session_lifetime_milliseconds=CLOSED_MILLISECONDS,
        check_unused_sessions_milliseconds=CLOSED_MILLISECONDS,
    )
    server.start()
    print(f"The nirx workbench is at http://localhost:{port}/ (Ctrl+C stops it)", flush=True)
    if show:
        server.io_loop.add_callback(server.show, "/")
    with suppress(KeyboardInterrupt):
        server.io_loop.start()
    server.stop()


def new_page() -> pn.Column:
    app = workbench()
    pn.state.on_session_destroyed(lambda _: app.stop())  # nobody is left to wait for a fit
    return app.layout


def free_port(wanted: int) -> int:
    """The number must be known beforehand, to name the only pages that may connect."""
    if isinstance(wanted, bool) or not isinstance(wanted, int) or not 0 <= wanted <= 65535:
        raise nirx.NirxError(f"port must be a whole number from 0 to 65535, not {wanted!r}.")
    try:
        with socket.create_server((ADDRESS, wanted)) as probe:
            return int(probe.getsockname()[1])
    except OSError as error:
        raise nirx.NirxError(
            f"Port {wanted} cannot be used: {error.strerror}. Choose another, or 0."
        ) from error
