"""Real nginx and real Traefik on loopback, configured as docs/proxies.md says."""

import re
import subprocess
from contextlib import contextmanager, suppress

import httpx

from tests.support.programs import require
from tests.support.server import ROOT, free_port, wait_until


def _documented(language, address, server):
    page = (ROOT / "docs" / "proxies.md").read_text()
    (block,) = re.findall(rf"```{language}\n(.*?)```", page, re.S)
    return re.sub(r":?8080", address, block).replace("http://127.0.0.1:8000", server.url)


@contextmanager
def _running(command, folder, address):
    """Gives the proxy's URL, once it reaches the server."""
    require(command[0])
    with (folder / "output").open("w") as output:
        process = subprocess.Popen(command, cwd=folder, stdout=output, stderr=output)

    def answers():
        assert process.poll() is None, (folder / "output").read_text()
        with suppress(httpx.TransportError):
            return httpx.get(f"http://{address}/health/live", trust_env=False).is_success

    try:
        wait_until(answers)
        yield f"http://{address}"
    finally:
        process.kill()
        process.wait()


def nginx(folder, server, idle_s=None):
    address = f"127.0.0.1:{free_port()}"
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    http = ["access_log off;", *(f"{kind}_temp_path {kind};" for kind in kinds)]
    http += [f"proxy_read_timeout {idle_s}s;"] if idle_s else []
    http += [_documented("nginx", address, server)]
    main = "daemon off; master_process off; pid nginx.pid; events {}"
    (config := folder / "nginx.conf").write_text(f"{main} http {{ {' '.join(http)} }}")
    return _running(["nginx", "-p", folder, "-c", config, "-e", "stderr"], folder, address)


def traefik(folder, server, idle_s=None):
    address = f"127.0.0.1:{free_port()}"
    (folder / "routes.yaml").write_text(_documented("yaml", address, server))
    command = _documented("sh", address, server).split()
    command += ["--global.checkNewVersion=false", "--global.sendAnonymousUsage=false"]
    timeouts = "--entryPoints.web.transport.respondingTimeouts"
    command += [f"{timeouts}.{kind}Timeout={idle_s}s" for kind in ("read", "idle") if idle_s]
    return _running(command, folder, address)
