"""Debian's nginx, run in a folder of its own."""
import os
import shutil
import subprocess
from pathlib import Path

from .ports import Port
from .waiting import wait_for

_CONFIG = """
daemon off;
master_process off;
pid nginx.pid;
events {{ worker_connections 1000; }}
http {{
    access_log off;
    client_body_temp_path body;
    proxy_temp_path proxy;
    fastcgi_temp_path fastcgi;
    uwsgi_temp_path uwsgi;
    scgi_temp_path scgi;
    {http}
    server {{
        listen {address} {listen};
        {server}
    }}
}}
"""


class Nginx:
    """`server` and `http` go into those blocks, and `listen` (such as "ssl http2") after the address."""

    def __init__(self, folder: Path, server: str, http: str = "", listen: str = "",
                 port: Port | None = None) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.port = port or Port()
        self.url = f"{'https' if 'ssl' in listen else 'http'}://{self.port.address}"
        config, log = folder / "nginx.conf", folder / "error.log"
        config.write_text(_CONFIG.format(http=http, server=server, address=self.port.address, listen=listen))
        binary = shutil.which("nginx", path=os.environ["PATH"] + ":/usr/sbin") or "nginx"
        self.process = subprocess.Popen([binary, "-p", folder, "-c", config, "-e", log])
        wait_for(lambda: self.process.poll() is not None or self.port.listening())
        assert self.process.poll() is None, log.read_text()

    def close(self) -> None:
        self.process.terminate()
        self.process.wait()
        self.port.close()
