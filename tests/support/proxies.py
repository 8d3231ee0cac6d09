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
def _running(command, folder, address, scheme="http"):
    """Gives the proxy's URL, once it reaches the server."""
    require(command[0])
    url = f"{scheme}://{address}"
    with (folder / "output").open("w") as output:
        process = subprocess.Popen(command, cwd=folder, stdout=output, stderr=output)

    def answers():
        assert process.poll() is None, (folder / "output").read_text()
        with suppress(httpx.TransportError):
            return httpx.get(f"{url}/health/live", trust_env=False, verify=False).is_success

    try:
        wait_until(answers)
        yield url
    finally:
        process.kill()
        process.wait()


def nginx(folder, server, idle_s=None, certificate=None):
    address = f"127.0.0.1:{free_port()}"
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    http = ["access_log off;", *(f"{kind}_temp_path {kind};" for kind in kinds)]
    http += [f"proxy_read_timeout {idle_s}s;"] if idle_s else []
    http += [f"ssl_certificate{kind} {certificate};" for kind in ("", "_key") if certificate]
    http += [_documented("nginx", f"{address} ssl" if certificate else address, server)]
    main = "daemon off; master_process off; pid nginx.pid; events {}"
    (config := folder / "nginx.conf").write_text(f"{main} http {{ {' '.join(http)} }}")
    command = ["nginx", "-p", folder, "-c", config, "-e", "stderr"]
    return _running(command, folder, address, "https" if certificate else "http")


def traefik(folder, server, idle_s=None):
    address = f"127.0.0.1:{free_port()}"
    (folder / "routes.yaml").write_text(_documented("yaml", address, server))
    command = _documented("sh", address, server).split()
    command += ["--global.checkNewVersion=false", "--global.sendAnonymousUsage=false"]
    timeouts = "--entryPoints.web.transport.respondingTimeouts"
    command += [f"{timeouts}.{kind}Timeout={idle_s}s" for kind in ("read", "idle") if idle_s]
    return _running(command, folder, address)
