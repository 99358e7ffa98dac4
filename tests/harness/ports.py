"""Ports that stay ours, across restarts and beside tests that run in parallel."""
import socket


class Port:
    """Holds a port without listening on it.

    The system then gives it to no one else, and connections are refused, until a server that sets
    SO_REUSEADDR listens there. Left alone, it is a dead host.
    """

    def __init__(self, host: str = "127.0.0.1", number: int = 0) -> None:
        self.family = socket.AF_INET6 if ":" in host else socket.AF_INET
        self._holder = socket.socket(self.family)
        self._holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self._holder.bind((host, number))
        self.host = host
        self.number: int = self._holder.getsockname()[1]
        self.address = f"[{host}]:{self.number}" if ":" in host else f"{host}:{self.number}"
        self.url = f"http://{self.address}"

    def listening(self) -> bool:
        with socket.socket(self.family) as probe:
            return probe.connect_ex((self.host, self.number)) == 0

    def close(self) -> None:
        self._holder.close()
