"""Earthdata Login: obtains a token from the environment or .netrc, and sends authenticated requests."""

import dataclasses
import os
import re
import threading
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import urlsplit

import msgspec

from platform_core.errors import (
    CoveError,
    ErrorCode,
    LoginError,
    ProxyError,
    TransientError,
    UnreachableError,
)
from platform_core.http.client import Http, HttpResponse
from platform_core.http.proxies import find_proxy
from platform_core.retries import call_with_retries
from sst_platform.archives.settings import ArchiveSettings, is_confidential
from sst_platform.archives.signed import MAX_ERROR_BODY_BYTES

if TYPE_CHECKING:
    import requests

Parsed = TypeVar("Parsed")

REDIRECT_STATUSES = (301, 302, 303, 307, 308)


class _LicenceError(msgspec.Struct):
    resolution_url: str


class EarthdataLogin:
    """A thread-safe token cache that never prompts for credentials."""

    def __init__(self, http: Http, settings: ArchiveSettings) -> None:
        self._http, self._retry_policy, self._url = http, settings.retries.request, settings.earthdata.login
        self._token: str | None = None
        self._lock = threading.Lock()

    def get_token(self) -> str:
        """Return the cached token, else `EARTHDATA_TOKEN`, else a token obtained with the password.

        Raises `LoginError` if the credentials are missing, malformed or rejected.
        """
        with self._lock:
            self._token = (
                self._token
                or _read_token_variable()
                or call_with_retries(self._retry_policy, self._fetch_token)
            )
            return self._token

    def get_auth_header(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.get_token()}"}

    def get(
        self,
        url: str,
        parse: Callable[[HttpResponse], Parsed],
        headers: Mapping[str, str],
        extra_statuses: Sequence[int] = (),
    ) -> Parsed:
        """GET `url` with the token and `headers`, and return the result of `parse`.

        `parse` also receives redirects and `extra_statuses`. Raises `LoginError` on 401, 403 or a redirect to
        the login page, and `CoveError` if `url` would expose the token.
        """
        if not is_confidential(url):
            raise CoveError(
                f"{url} is not an https:// URL, so the Earthdata token is not sent to it",
                code=ErrorCode.INVALID_RESPONSE,
            )

        def parse_authorized_response(response: HttpResponse) -> Parsed:
            if response.status == 403 and (licence_url := _parse_resolution_url(response)):
                raise LoginError(f"This collection has a licence. Accept it at {licence_url} and try again.")
            if response.status in (401, 403) or "/oauth/authorize" in response.headers.get("Location", ""):
                self._token = None  # the next call may exchange a password for a new token
                raise LoginError(
                    f"Earthdata rejected the token at {response.url}. Tokens last 60 days: "
                    f"create a new one at {self._url}, accept any pending licence there, "
                    "and set EARTHDATA_TOKEN."
                )
            return parse(response)

        request_headers = {**self.get_auth_header(), **headers}
        return self._http.get(
            url,
            parse_authorized_response,
            headers=request_headers,
            allowed_statuses=(*REDIRECT_STATUSES, 401, 403, *extra_statuses),
            max_bytes=MAX_ERROR_BODY_BYTES,
        )

    def _fetch_token(self) -> str:
        import requests
        from earthaccess.auth import Auth
        from earthaccess.exceptions import LoginStrategyUnavailable

        check_response, proxy = self._check_response, find_proxy(self._url)

        # Not earthaccess.login(), which probes a cloud metadata address and may prompt.
        class CheckedAuth(Auth):
            def get_session(self) -> requests.Session:
                session = super().get_session()
                session.hooks["response"].append(check_response)
                return session

            def _get_credentials(
                self, username: str | None, password: str | None, user_token: str | None
            ) -> bool:
                # `user_token` is None or a blank EARTHDATA_TOKEN, which earthaccess prefers to a password.
                return super()._get_credentials(username, password, None)

        auth = CheckedAuth()
        host: Any = urlsplit(self._url).hostname
        auth.system = dataclasses.replace(auth.system, edl_hostname=host)
        auth.EDL_FIND_OR_CREATE_TOKEN_URL = f"{self._url}/api/users/find_or_create_token"
        has_password = os.environ.get("EARTHDATA_USERNAME") and os.environ.get("EARTHDATA_PASSWORD")
        try:
            auth.login("environment" if has_password else "netrc")
        except LoginStrategyUnavailable as error:
            netrc_hint = " Your .netrc cannot be parsed." if "Unable to parse" in str(error) else ""
            raise LoginError(
                f"No Earthdata login.{netrc_hint} Register free at {self._url}, then set EARTHDATA_TOKEN, or "
                f"EARTHDATA_USERNAME and EARTHDATA_PASSWORD, or add {host} to ~/.netrc."
            ) from None
        except (requests.ConnectionError, requests.exceptions.InvalidURL) as error:
            if proxy and "failed: 407" in str(error):
                raise proxy.create_login_error() from None
            if proxy:
                raise ProxyError(f"Cannot reach {self._url} through the {proxy}") from None
            raise UnreachableError(f"Cannot reach {self._url}") from None
        except requests.RequestException as error:
            raise TransientError(f"{self._url} returned no token ({type(error).__name__})") from None
        assert auth.token
        return auth.token["access_token"]

    def _check_response(self, response: "requests.Response", **_: object) -> None:
        """Classify HTTP errors before earthaccess does, since it reports an outage as a wrong password."""
        if response.status_code == 407 and (proxy := find_proxy(self._url)):
            raise proxy.create_login_error()
        if response.status_code == 429 or response.status_code >= 500:
            raise TransientError(f"{self._url} returned HTTP {response.status_code}")
        if not response.ok:
            raise LoginError(
                f"Earthdata rejected the user name and password ({response.status_code}). Try them at "
                f"{self._url}, then correct EARTHDATA_USERNAME and EARTHDATA_PASSWORD, or ~/.netrc."
            )


def _parse_resolution_url(response: HttpResponse) -> str | None:
    """Return the licence acceptance URL in the body of a 403 `response`, or None if it has none."""
    try:
        url = response.json(_LicenceError).resolution_url
    except CoveError:
        return None
    return url if re.fullmatch(r"https?://[!-~]+", url) else None


def _read_token_variable() -> str | None:
    """Return `EARTHDATA_TOKEN`, or None if blank. Avoids importing earthaccess, which takes a second."""
    token = os.environ.get("EARTHDATA_TOKEN", "").strip()
    if token and not re.fullmatch(r"[!-~]+", token):
        raise LoginError("EARTHDATA_TOKEN contains whitespace or other invalid characters; copy it again.")
    return token or None
