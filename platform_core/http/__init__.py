"""The HTTP client that sources share."""

from platform_core.http.client import Http, HttpResponse

__all__ = ["Http", "HttpResponse"]
