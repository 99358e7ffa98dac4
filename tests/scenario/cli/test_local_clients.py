"""Client commands that find the server on their own machine by its config file."""
import shutil

import pytest

from harness import Certificate, run


def write_config(tidings, listen):
    config = tidings.folder / "tidings.conf"
    settings = {**tidings.settings, "listen": listen}
    config.write_text("".join(f"{name.replace('_', '-')} = {value}\n" for name, value in settings.items()))
    return config


@pytest.mark.parametrize("host", ["127.0.0.1", "", "0.0.0.0"])
def test_the_config_file_gives_the_address_and_the_token(tidings, site, host):
    config = write_config(tidings, f"{host}:{tidings.port.number}")
    assert run("add", site.feed(entries=["found"]).url, "--config", config).returncode == 0
    assert tidings.titles() == ["found"]


def test_with_tls_only_the_configured_certificate_is_trusted(make_tidings, tmp_path):
    public, renewed = (Certificate(tmp_path, name, ["feeds.example.org"]) for name in ("public", "renewed"))
    tidings = make_tidings(tls_cert=public.cert, tls_key=public.key)
    config = write_config(tidings, tidings.port.address)

    assert run("backup", tmp_path / "backup", "--config", config).returncode == 0
    for server in tidings.port.url, tidings.url:
        unaware = run("list", "--data", tidings.data, "--server", server)
        assert unaware.returncode == 3 and "--config" in unaware.stderr

    shutil.copy(renewed.cert, public.cert)
    stranger = run("list", "--config", config)
    assert stranger.returncode == 3 and "reload" in stranger.stderr
