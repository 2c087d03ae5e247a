"""`svgarden serve`: binds the socket, opens the database and runs the web application in uvicorn."""

import gc
import re
import signal
import socket
import sys
from typing import Annotated, Any

from typer import Option

from ..errors import InputError
from .messages import print_message

SHUTDOWN_TIMEOUT_SECONDS = 8  # for requests in progress; Docker sends SIGKILL after 10


def serve(
    host: Annotated[
        str, Option(help="The address to listen on. Any but loopback needs sign-in.")
    ] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 selects any free port.")] = 8000,
) -> None:
    """Serve the gallery and the REST API."""
    import uvicorn

    from ..db.database import Database
    from ..services import accounts
    from ..settings import get_settings
    from ..web.app import create_app
    from ..web.authentication import needs_sign_in
    from ..web.monitoring import start_logging
    from ..web.protocol import HttpProtocol

    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise InputError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. Try another --port."
        ) from None
    is_sign_in_required = needs_sign_in(database := Database(), host)
    start_logging("info" if is_sign_in_required else "warning")
    app = create_app(database, is_sign_in_required)
    address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
    if is_sign_in_required and not accounts.has_users(database):
        base_url = get_settings().public_url or re.sub(r"//(0\.0\.0\.0|\[::\]|):", "//localhost:", address)
        link = accounts.build_invitation_url(base_url, accounts.create_invitation(database).secret)
        print_message(f"To become the owner, open this link. It works once: {link}")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # uvicorn shuts down, then passes the signal on
    print_message(f"svgarden is at {address}")
    gc.freeze()  # the loaded objects are permanent, and scanning them again would stall every request
    output_options: dict[str, Any] = {"log_config": None, "access_log": False, "server_header": False}
    config = uvicorn.Config(
        app,
        http=HttpProtocol,
        ws="none",
        timeout_graceful_shutdown=SHUTDOWN_TIMEOUT_SECONDS,
        **output_options,
    )
    uvicorn.Server(config).run([listener])
