"""The real tidings binary, and the sites and hubs that it talks to, all on loopback.

The scenario tests, the demo and the benchmark are built on this. It needs only the standard library.
"""
from .client import Client, Reply, fetch
from .feeds import Entry, Feed
from .hub import Hub, Lease
from .nginx import Nginx
from .ports import Port
from .program import BINARY, ROOT, SHARED, run
from .server import Certificate, Handler, Request, Response, Server, redirect
from .site import Site
from .tidings import Tidings
from .waiting import wait_for

__all__ = [
    "BINARY", "Certificate", "Client", "Entry", "Feed", "Handler", "Hub", "Lease", "Nginx", "Port", "ROOT",
    "Reply", "Request", "Response", "SHARED", "Server", "Site", "Tidings", "fetch", "redirect", "run",
    "wait_for",
]
