"""`rowcall serve`."""

import socket
from pathlib import Path

import click

from rowcall.cli.installation import data_dir_option, load_config, open_installation, start_logging
from rowcall.cli.memory import return_freed_memory
from rowcall.cli.supervisor import supervise_worker
from rowcall.domain.errors import InvalidInput


@click.command()
@data_dir_option
@click.option("--host", help="The address to listen on.  [default: 127.0.0.1]")
@click.option("--port", type=int, help="[default: 8000]")
@click.option("--demo", is_flag=True, envvar="ROWCALL_DEMO", help="Add a generated project.")
@click.option("--no-worker", is_flag=True, envvar="ROWCALL_NO_WORKER", help="Web process only.")
def serve(
    data_dir: Path | None, host: str | None, port: int | None, demo: bool, no_worker: bool
) -> None:
    """Migrate the database, then run the web process and one worker."""
    return_freed_memory()
    start_logging()
    config = load_config(data_dir=data_dir, host=host, port=port)
    listener = _listen(config.host, config.port)
    database = open_installation(config)
    if not no_worker:
        supervise_worker(config.data_dir)

    import uvicorn

    from rowcall.services.intake.demo import add_demo
    from rowcall.services.people import accounts
    from rowcall.tables.loading import warm_up
    from rowcall.web.application import create_app

    if demo:
        add_demo(database)
    with database.write() as session:
        secret = accounts.offer_setup(session)
    url = config.url
    click.echo(f"Rowcall is at {url}")
    if secret is not None:
        click.echo(f"Create the admin with this one-time link: {url}/setup/{secret}")
    # No access log: one-time links carry their secret in the path.
    settings = uvicorn.Config(
        create_app(config, database),
        log_config=None,
        access_log=False,
        # Longer than clients and proxies keep theirs, or a request could meet a closing connection.
        timeout_keep_alive=120,
        timeout_graceful_shutdown=5,
        forwarded_allow_ips=config.trusted_proxies,
    )
    warm_up()
    uvicorn.Server(settings).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    """First of all, so that a second start on the same port changes nothing."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise InvalidInput(
            f"Cannot listen on {host}:{port} ({error.strerror}). Choose another --host or --port."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
