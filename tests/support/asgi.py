from contextlib import contextmanager

from tests.support.server import wait_until


@contextmanager
def socket_to(client, path):
    """A `TestClient`'s socket. By itself, that would cancel the route before it saw the hang-up."""
    with client.websocket_connect(path) as socket:
        yield socket
        socket.close()
        wait_until(lambda: not client.app.state.drain.is_busy)
