"""Expected errors. Each message is one actionable line."""

from enum import StrEnum

from platform_core.text import redact_secrets


class ErrorCode(StrEnum):
    """The cause of an error. Ledgers store these values and alerts group by them, so they never change."""

    UNSPECIFIED = "unspecified"
    INTERNAL = "internal"  # an exception that Cove does not expect
    USAGE = "usage"
    TRANSIENT = "transient"
    UNREACHABLE = "unreachable"
    PROXY = "proxy"
    ACCESS_DENIED = "access_denied"
    HTTP_STATUS = "http_status"
    INVALID_RESPONSE = "invalid_response"
    SIZE_LIMIT = "size_limit"
    UNUSABLE_INPUT = "unusable_input"  # a source's file that is ignored, ambiguous or unreadable
    STORE = "store"
    CORRUPT_FILE = "corrupt_file"
    NOT_STORED = "not_stored"
    DAY_TIMEOUT = "day_timeout"
    RUN_TIMEOUT = "run_timeout"
    REMOTE_WORKER = "remote_worker"
    WAREHOUSE_BUILD = "warehouse_build"
    CLOUD_EXPORT = "cloud_export"


class CoveError(Exception):
    """Work failed for a known reason, and an immediate retry would not help.

    `code` identifies the cause; None selects the class's default. No behaviour may depend on `message`.
    """

    code: str = ErrorCode.UNSPECIFIED

    def __init__(self, message: str, *, code: str | None = None) -> None:
        super().__init__(message)
        self.code = code or self.code


class UsageError(CoveError):
    """An invalid argument or setting."""

    code = ErrorCode.USAGE


class TransientError(CoveError):
    """A retry may succeed, as after a timeout, a reset, a 5xx status or a truncated body."""

    code = ErrorCode.TRANSIENT

    def __init__(self, message: str, retry_after: float = 0, *, code: str | None = None) -> None:
        super().__init__(message, code=code)
        self.retry_after = retry_after


class UnreachableError(TransientError):
    """No connection can be made to the host, so the rest of a range is not tried."""

    code = ErrorCode.UNREACHABLE


class ProxyError(UnreachableError):
    """The proxy is misconfigured, is down or rejected the request, which says nothing about the source."""

    code = ErrorCode.PROXY


class LoginError(CoveError):
    """Credentials are missing or access was denied, so the rest of a range is not tried."""

    code = ErrorCode.ACCESS_DENIED


class HttpStatusError(CoveError):
    """The server rejected a request with a `status` that is not transient."""

    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message, code=f"{ErrorCode.HTTP_STATUS}/{status}")
        self.status = status


def get_error_code(error: BaseException) -> str:
    """Return the code of `error`. An unexpected exception's code names its class."""
    return str(error.code) if isinstance(error, CoveError) else f"{ErrorCode.INTERNAL}/{type(error).__name__}"


def format_error(error: BaseException) -> str:
    """Return `error` as one line, with secrets redacted."""
    message = str(error) if isinstance(error, CoveError) else f"{type(error).__name__}: {error}"
    return " ".join(redact_secrets(message).split())[:1000]


def build_missing_extra_error(feature: str, extra: str) -> UsageError:
    """Return the error for using `feature` without the optional dependency group `extra`."""
    # By path, since Cove is not on a package index, where its name may be someone else's.
    return UsageError(f'{feature} needs an extra. In Cove\'s checkout, run: pip install ".[{extra}]"')
