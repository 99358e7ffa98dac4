"""300 sites that each send a feed of 4 MB at 500 kB a second, over HTTP/1.1 and over HTTP/2."""
import shutil
from contextlib import closing

from bench import sites, tools
from harness import Certificate, Nginx, Tidings

from ..fair_shares import SETTINGS, feeds_stored, healthy_feeds
from . import Trial


def run(trial: Trial) -> None:
    certificate = Certificate(trial.folder)
    (trial.folder / "feed").write_bytes(tools.tool("corpus", entries=393, least=10000))
    server = (f"root {trial.folder}; sendfile on; limit_rate 500000; ssl_protocols TLSv1.3;"
              f"ssl_certificate {certificate.cert}; ssl_certificate_key {certificate.key};")
    for protocol, listen in ("HTTP/1.1", ""), ("HTTP/2", "ssl http2"):
        folder = trial.folder / "round"
        with (closing(Nginx(folder / "site", server, listen=listen)) as nginx,
              closing(Tidings(folder, **SETTINGS, ca_file=certificate.cert)) as tidings,
              healthy_feeds(tidings, folder) as healthy):
            sites.import_feeds(tidings, [sites.named_host(nginx, n) + "/feed" for n in range(300)], "slow")
            share = healthy.share_over(45)
            stored = feeds_stored(tidings, "slow")
        print(f"{protocol}: {stored} stored in 45 s; {share}", flush=True)
        share.check()
        assert stored >= 100 and share.body_mib <= 128
        shutil.rmtree(folder)
