"""Refuses every host but loopback. Subprocesses load it through PYTHONPATH."""

import ipaddress
import sys


def _is_loopback(host):
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host in (None, "localhost")


def _refuse_other_hosts(event, arguments):
    if event == "socket.getaddrinfo":
        host = arguments[0]
    elif event == "socket.connect" and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    else:
        return
    if not _is_loopback(host):
        raise OSError(f"tests may not contact {host}")


sys.addaudithook(_refuse_other_hosts)
