"""Keeps addresses that came from a feed or a model away from private networks."""

import logging
import socket
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from requests_hardened.ip_filter import InvalidIPAddress, get_ip_address

from publisher.domain.errors import PermanentError
from publisher.i18n import msg

_FAKE_IPS = ip_network("198.18.0.0/15")
_LOCAL_ENDINGS = (".localhost", ".localdomain", ".local", ".internal", ".lan", ".home.arpa")

# It logs each refusal, which the caller is told of anyway.
logging.getLogger("requests_hardened").setLevel(logging.ERROR)


@dataclass(frozen=True)
class AddressGuard:
    """Refuses hosts that resolve to a private address, unless that address is trusted."""

    trusted: Iterable[str]  # of which addresses and CIDR ranges count here

    def resolve(self, host: str) -> str:
        """Resolve a host to the IP address to connect to; raise if it is private and untrusted.

        Connect to this very address: looking the name up again could give another.
        """
        try:
            return str(get_ip_address(host, 0, allow_loopback=False)[0])
        except InvalidIPAddress as refused:
            address: IPv4Address | IPv6Address = refused.args[0]
        if self._is_trusted(address):
            return str(address)
        if address in _FAKE_IPS and not _parse_ip_literal(host):
            raise PermanentError(
                msg(
                    "{host} resolves to {address}, as names do behind a fake-IP proxy such as "
                    "Clash. If you use one, add {range} to trusted_hosts in publisher.yaml.",
                    host=host,
                    address=address,
                    range=_FAKE_IPS,
                ),
                kind="private_address",
            )
        raise _private_address_error(host)

    def check_for_proxy(self, host: str) -> None:
        """Raise if a host that will be reached through a proxy is private and untrusted.

        A proxy resolves names itself, so one that is unknown or fake here is left to it.
        """
        host = host.rstrip(".")
        if number := _parse_ip_literal(host):
            self.resolve(number)
        elif "." not in host or host.endswith(_LOCAL_ENDINGS):
            raise _private_address_error(host)
        else:
            try:
                get_ip_address(host, 0, allow_loopback=False)
            except InvalidIPAddress as refused:
                if refused.args[0] not in _FAKE_IPS and not self._is_trusted(refused.args[0]):
                    raise _private_address_error(host) from None
            except OSError:
                return

    def _is_trusted(self, address: IPv4Address | IPv6Address) -> bool:
        """Return whether an IP address is one of the trusted ones, or in a trusted range."""
        for entry in self.trusted:
            with suppress(ValueError):
                if address in ip_network(entry, strict=False):
                    return True
        return False


def _parse_ip_literal(host: str) -> str | None:
    """Return the host as a normalized IP address if it is written as one, or else None."""
    with suppress(ValueError):
        return str(ip_address(host))
    with suppress(OSError, ValueError):  # 127.1 and 0x7f000001 are addresses too.
        return socket.inet_ntoa(socket.inet_aton(host))
    return None


def _private_address_error(host: str) -> PermanentError:
    """Build the error that refuses a private host, and says how to trust it."""
    return PermanentError(
        msg(
            "{host} is a private address. To allow it, add it to trusted_hosts in publisher.yaml.",
            host=host,
        ),
        kind="private_address",
    )
