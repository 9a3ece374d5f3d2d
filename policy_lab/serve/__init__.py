"""The decision server."""

import gc
import ipaddress
import socket
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path

import uvicorn

from policy_lab.serve.application import Application
from policy_lab.serve.connections import IDLE_SECONDS, TimedConnection, allow_many_connections
from structured_policy import DEFAULT_MODEL, Policy, PolicyError, fold


def _load(models: Iterable[str]) -> dict[str, Policy]:
    loaded: dict[str, Policy] = {}
    for model in map(str, models):
        name, _, source = ("", "", model) if Path(model).exists() else model.rpartition("=")
        name = name or (Path(source).resolve().name if Path(source).exists() else source)
        if fold(name) in map(fold, loaded):
            raise PolicyError(f"two models are named {name!r}; name them apart with --model NAME=MODEL")
        loaded[name] = Policy.from_pretrained(source)
    return loaded


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, OverflowError) as error:
        raise PolicyError(f"cannot listen on {host} port {port} ({error}); choose another --port or --host") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def serve(
    models: str | Iterable[str] | Mapping[str, Policy] = DEFAULT_MODEL,
    *,
    host: str = "127.0.0.1",
    port: int = 11434,
    origins: Iterable[str] = (),
    compiled: bool = False,
) -> None:
    """Serve until interrupted. Each model is a name, a folder or a hub id, with an optional `NAME=` in front."""
    loaded = models if isinstance(models, Mapping) else _load([models] if isinstance(models, str) else models)
    if compiled:
        from oracle.jit.policy import CompiledPolicy

        loaded = {name: CompiledPolicy(each.schema, each.weights, each.about) for name, each in loaded.items()}
    allow_many_connections()
    with _listen(host, port) as listener:
        address, port = listener.getsockname()[:2]
        application = Application(loaded, origins, loopback=ipaddress.ip_address(address).is_loopback)
        config = uvicorn.Config(
            application,
            interface="asgi3",
            http=TimedConnection,
            lifespan="off",
            ws="none",
            access_log=False,
            log_level="warning",
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=IDLE_SECONDS,
            timeout_graceful_shutdown=2,
        )
        config.load()
        gc.freeze()  # a full collection over the imports would take longer than many answers
        url = f"http://[{address}]:{port}" if ":" in address else f"http://{address}:{port}"
        print(f"Serving {', '.join(loaded)} at {url}", file=sys.stderr, flush=True)
        uvicorn.Server(config).run([listener])
