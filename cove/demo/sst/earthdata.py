"""Simulates NASA Earthdata on loopback: CMR, login, the HTTPS redirect, S3 credentials and the bucket."""

import base64
import hashlib
import json
import re
import secrets
from collections.abc import Mapping
from datetime import UTC, date, datetime, time, timedelta
from functools import lru_cache
from pathlib import Path
from typing import Any

from cove.demo.loopback import LoopbackServer, ServerRequest, ServerResponse
from sst_platform.archives.granules import parse_granule_day

COLLECTION = "MUR25-SIMULATED"
BUCKET = "simulated-protected"
USERNAME, PASSWORD, TOKEN = "demo", "made-up-password", "made-up-earthdata-token"

Json = dict[str, Any]


class SimulatedEarthdata(LoopbackServer):
    """Serves the granules that are in `directory` at the time of each request.

    `environment` contains the variables that configure Cove to use it. Clearing `session_tokens` expires
    every signed URL and S3 credential.
    """

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.session_tokens: set[str] = set()

    @property
    def environment(self) -> dict[str, str]:
        return {
            "COVE_SST_SOURCE": "earthdata",
            "COVE_SST_EARTHDATA__COLLECTION": COLLECTION,
            "COVE_SST_EARTHDATA__CMR": f"{self.origin}/search",
            "COVE_SST_EARTHDATA__LOGIN": self.origin,
            "COVE_SST_EARTHDATA__S3_CREDENTIALS": f"{self.origin}/s3credentials",
            "COVE_SST_S3__ENDPOINT_URL": f"{self.origin}/s3",
            "EARTHDATA_TOKEN": TOKEN,
        }

    def handle_request(self, request: ServerRequest) -> ServerResponse | None:
        match request.path.split("/")[1:]:
            case ["search", "granules.umm_json"]:
                return self._search_catalogue(request.query, request.headers.get("CMR-Search-After", ""))
            case ["api", "users", "find_or_create_token"]:
                expected = base64.b64encode(f"{USERNAME}:{PASSWORD}".encode()).decode()
                if request.headers.get("Authorization") != f"Basic {expected}":
                    return _build_json_response({"error": "invalid_credentials"}, status=401)
                return _build_json_response(
                    {"access_token": TOKEN, "token_type": "Bearer", "expiration_date": "12/31/2099"}
                )
            case ["s3", _bucket, _collection, name]:
                return self._serve_object(self.directory / name, request)
            case _ if request.headers.get("Authorization") != f"Bearer {TOKEN}":
                return ServerResponse(
                    302, headers=(("Location", f"{self.origin}/oauth/authorize?client_id=demo"),)
                )
            case ["s3credentials"]:
                expiry = (datetime.now(UTC) + timedelta(hours=1)).isoformat(" ", "seconds")
                keys = {
                    "accessKeyId": "DEMO",
                    "secretAccessKey": "made-up",
                    "sessionToken": self._create_session_token(),
                }
                return _build_json_response(keys | {"expiration": expiry})
        signed_url = f"{self.origin}/s3{request.path}?X-Amz-Security-Token={self._create_session_token()}"
        return ServerResponse(303, headers=(("Location", signed_url),))

    def list_records(self) -> list[Json]:
        """Return the catalogue's records in UMM-G format."""
        paths = sorted(self.directory.iterdir())
        return [self._build_record(path, day) for path in paths if (day := parse_granule_day(path.name))]

    def _build_record(self, path: Path, day: date) -> Json:
        stat, noon = path.stat(), datetime.combine(day, time(12), UTC)
        modified_at = datetime.fromtimestamp(stat.st_mtime, UTC).isoformat()
        key = f"{BUCKET}/{COLLECTION}/{path.name}"
        checksum = {"Value": _compute_md5(path, stat.st_mtime_ns), "Algorithm": "MD5"}
        return {
            "meta": {"concept-id": f"G{day:%Y%m%d}-DEMO", "revision-date": modified_at},
            "umm": {
                "GranuleUR": path.stem,
                "CollectionReference": {"ShortName": COLLECTION},
                "TemporalExtent": {
                    "RangeDateTime": {
                        "BeginningDateTime": (noon - timedelta(hours=15)).isoformat(),
                        "EndingDateTime": (noon + timedelta(hours=9)).isoformat(),
                    }
                },
                "DataGranule": {
                    "ProductionDateTime": modified_at,
                    "ArchiveAndDistributionInformation": [
                        {"Name": f"{path.name}.md5", "SizeInBytes": 95},
                        {"Name": path.name, "SizeInBytes": stat.st_size, "Checksum": checksum},
                    ],
                },
                "RelatedUrls": [
                    {"Type": "EXTENDED METADATA", "URL": f"{self.origin}/{key}.md5"},
                    {"Type": "GET DATA", "URL": f"{self.origin}/{key}"},
                    {"Type": "GET DATA VIA DIRECT ACCESS", "URL": f"s3://{key}"},
                ],
            },
        }

    def _search_catalogue(self, query: Mapping[str, str], search_after: str) -> ServerResponse:
        hits = [record for record in self.list_records() if _is_match(record, query)]
        hits.sort(key=lambda record: record["umm"]["GranuleUR"], reverse="-" in query.get("sort_key", ""))
        page = [hit for hit in hits if hit["umm"]["GranuleUR"] > search_after][
            : int(query.get("page_size", 10))
        ]
        headers = [("CMR-Search-After", last["umm"]["GranuleUR"]) for last in page[-1:]]
        return _build_json_response(
            {"hits": len(hits), "items": page}, ("CMR-Hits", str(len(hits))), *headers
        )

    def _create_session_token(self) -> str:
        self.session_tokens.add(token := secrets.token_hex(8))
        return token

    def _serve_object(self, path: Path, request: ServerRequest) -> ServerResponse:
        if "Authorization" in request.headers:  # S3 rejects this header on a presigned URL
            return ServerResponse(400, b"<Error><Code>InvalidArgument</Code></Error>")
        if request.query.get("X-Amz-Security-Token") not in self.session_tokens:
            return ServerResponse(400, b"<Error><Code>ExpiredToken</Code></Error>")
        if not path.is_file():
            return ServerResponse(404, b"<Error><Code>NoSuchKey</Code></Error>")
        stat = path.stat()
        first, last = map(int, re.findall(r"\d+", request.headers["Range"]))
        if first >= stat.st_size:
            return ServerResponse(416, b"<Error><Code>InvalidRange</Code></Error>")
        with path.open("rb") as file:
            file.seek(first)
            content = file.read(last + 1 - first)
        content_range = f"bytes {first}-{first + len(content) - 1}/{stat.st_size}"
        return ServerResponse(
            206,
            content,
            (("Content-Range", content_range), ("ETag", f'"{_compute_md5(path, stat.st_mtime_ns)}"')),
        )


def _is_match(record: Json, query: Mapping[str, str]) -> bool:
    def has_overlap(parameter: str, start: str, end: str) -> bool:
        first, _, last = query.get(parameter, "").partition(",")
        parse_time = datetime.fromisoformat
        return (not first or parse_time(first) <= parse_time(end)) and (
            not last or parse_time(start) <= parse_time(last)
        )

    extent, revised_at = record["umm"]["TemporalExtent"]["RangeDateTime"], record["meta"]["revision-date"]
    return (
        record["umm"]["CollectionReference"]["ShortName"] == query["short_name"]
        and has_overlap("temporal", extent["BeginningDateTime"], extent["EndingDateTime"])
        and has_overlap("revision_date[]", revised_at, revised_at)
    )


@lru_cache(maxsize=20_000)
def _compute_md5(path: Path, _mtime_ns: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "md5").hexdigest()


def _build_json_response(body: Json, *headers: tuple[str, str], status: int = 200) -> ServerResponse:
    return ServerResponse(status, json.dumps(body).encode(), (("Content-Type", "application/json"), *headers))
