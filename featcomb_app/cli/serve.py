import secrets
import socket
import threading
from typing import Annotated

import typer

from featcomb_app.cli import options
from featcomb_app.cli.terminal import tell


def serve(
    model: options.ModelFile,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Listen here. Any but a loopback address needs a token.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="0 is any free port.")] = 8000,
    token: Annotated[
        str | None,
        typer.Option(
            envvar="FEATCOMB_TOKEN",
            metavar="TEXT",
            help="What clients must send.  [default: none on loopback, and elsewhere a random one]",
        ),
    ] = None,
    allow_host: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Another name that clients call this machine by.")
    ] = None,
    max_body: Annotated[int, typer.Option(min=1, max=1024, metavar="MB", help="The largest request.")] = 64,
    intensity_range: options.Range = None,
    jobs: options.Jobs = None,
) -> None:
    """Keep a model warm, and answer over HTTP.

    POST /classify takes an image, and answers as 'classify --json' does. A replaced model is taken up.
    """
    if token and not (token.isascii() and token.isprintable() and " " not in token):
        raise typer.BadParameter("use only ASCII letters, digits and punctuation.", param_hint="--token")
    from featcomb_app.parallel.workers import Workers
    from featcomb_app.web import hosting
    from featcomb_app.web.guard import Guard, is_loopback
    from featcomb_app.web.serving import serving_app
    from featcomb_app.web.warm_model import WarmModel

    with hosting.listen(host, port) as listener, Workers(jobs) as workers:
        is_public = not is_loopback(listener.getsockname()[0])
        token = token or (secrets.token_urlsafe(24) if is_public else None)
        names = [host, *(allow_host or []), *([socket.gethostname()] if is_public else [])]
        warm, stop = WarmModel(model, intensity_range, workers), threading.Event()
        app = Guard(serving_app(warm, max_body << 20), token=token, names=names, is_public=is_public)
        threading.Thread(target=warm.follow_file, args=(stop,), daemon=True).start()
        tell(f"Serving {model}. Ctrl-C stops.")
        print(hosting.address_of(listener, token), flush=True)
        hosting.run(app, listener)
        stop.set()
