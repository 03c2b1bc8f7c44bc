"""Explains a failed delivery. Library logs quote the secret URL, so only status codes are copied."""

import logging
import re

UNKNOWN_FAILURE = "could not be reached, or rejected the request"

_HTTP_STATUS = re.compile(r"(?:error=|returned )(\d{3})\b")
_SMTP_STATUS = re.compile(r"\(([45]\d\d), b['\"]")
_STATUS_CAUSES = {
    "400": "it rejected the request; check the URL's service type and parameters",
    "401": "it rejected the credentials in the URL",
    "403": "it rejected the credentials in the URL, or this network",
    "404": "the URL is wrong, or the webhook was deleted",
    "407": "the proxy needs a user and password in HTTPS_PROXY",
    "410": "the webhook was deleted or retired",
    "429": "its rate limit was exceeded",
    "535": "it rejected the user or password in the URL",
}
_CONNECTION_CAUSES = {
    r"proxyerror|connect to proxy": "the proxy failed; check HTTPS_PROXY",
    r"certificate.verify.failed": "its TLS certificate is not trusted; check the host and REQUESTS_CA_BUNDLE",
    r"sslerror|\[ssl|starttls": "the TLS handshake failed; check the URL's scheme and port",
    r"resolve|name or service|name resolution|getaddrinfo|nodename": "its host name does not resolve",
    r"connection refused|actively refused": "the connection was refused; check the host and port",
    r"timed out|timeout": "it did not respond within the timeout",
    r"unreachable|no route": "there is no network route to its host",
    r"connection (reset|aborted|unexpectedly)": "it closed the connection without a response",
}


def explain_failure(log: str) -> str:
    """Return a predicate such as "returned 503" for the failure in `log`, with none of its text."""
    if match := _HTTP_STATUS.search(log) or _SMTP_STATUS.search(log):
        cause = _STATUS_CAUSES.get(match[1])
        return f"returned {match[1]}" + (f": {cause}" if cause else "")
    for pattern, cause in _CONNECTION_CAUSES.items():
        if re.search(pattern, log, re.IGNORECASE):
            return f"could not be reached: {cause}"
    return UNKNOWN_FAILURE


def rewrite_apprise_record(record: logging.LogRecord) -> bool:
    """Logging filter: drop `record`, or replace its text with the result of `explain_failure`."""
    text = record.getMessage()
    # A connection's error is logged at DEBUG, beside the URL, the payload and the response.
    if record.levelno < logging.WARNING and not text.startswith("Socket Exception"):
        return False
    record.msg, record.args, record.exc_info = explain_failure(text), (), None
    return record.msg != UNKNOWN_FAILURE
