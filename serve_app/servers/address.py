"""The address that the server listens on."""

import socket

from serve_app.settings import Settings, SettingsError


def listen(settings: Settings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        if settings.wyoming_port:
            socket.create_server((settings.host, settings.wyoming_port), family=family).close()
    except OSError as error:
        raise SettingsError(f"wyoming_port: cannot listen on it: {error.strerror}.") from None
    try:
        return socket.create_server((settings.host, settings.port), family=family)
    except OSError as error:
        raise SettingsError(
            f"Cannot listen on {url(settings)}: {error.strerror}. Try another --host or --port."
        ) from None


def url(settings: Settings) -> str:
    host = f"[{settings.host}]" if ":" in settings.host else settings.host
    return f"http://{host}:{settings.port}"
