"""Reads the proxy for a URL from `HTTP_PROXY`, `HTTPS_PROXY` and `NO_PROXY`."""

import base64
from dataclasses import dataclass, field
from urllib.parse import unquote_to_bytes, urlsplit
from urllib.request import getproxies, proxy_bypass

from urllib3.util import parse_url

from platform_core.errors import ProxyError


@dataclass(frozen=True, slots=True)
class Proxy:
    url: str  # without credentials, so that it is safe to log
    variable: str
    headers: dict[str, str] = field(repr=False)

    def __str__(self) -> str:
        return f"proxy {self.url} ({self.variable})"

    def create_login_error(self) -> ProxyError:
        problem = "rejected the user name and password" if self.headers else "requires a login"
        return ProxyError(
            f"The {self} {problem} (407). Put the user name and password, percent-encoded, in that URL."
        )


def find_proxy(url: str) -> Proxy | None:
    """Return the proxy for `url`, or None for a direct connection.

    The proxy's scheme defaults to `http://`. Raises ProxyError if its variable is invalid.
    """
    target = urlsplit(url)
    value = getproxies().get(target.scheme, "").strip()
    if not value or proxy_bypass(target.netloc.rpartition("@")[2]):
        return None
    variable = f"{target.scheme.upper()}_PROXY"
    scheme, _, authority = value.partition("://") if "://" in value else ("http", "", value)
    # Not urlsplit, which takes an unencoded / or # in a password for the end of the host.
    credentials, _, host = authority.rpartition("@")
    try:
        parsed = parse_url(f"{scheme}://{host}")
    except ValueError:
        parsed = None
    if not (parsed and parsed.host and parsed.scheme in ("http", "https")):
        raise ProxyError(f"{variable} is not the URL of an HTTP proxy. Set it to http://HOST:PORT.")
    headers = {}
    if credentials:
        user, _, password = credentials.partition(":")
        encoded = base64.b64encode(unquote_to_bytes(f"{user}:{password}")).decode()
        headers["Proxy-Authorization"] = f"Basic {encoded}"
    return Proxy(f"{parsed.scheme}://{parsed.netloc}", variable, headers)
