"""The warehouse's build metadata, the record of a failed build, and the writer lock."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import duckdb
import msgspec
from filelock import BaseFileLock, FileLock, Timeout

from cove.warehouse.reading import connect
from cove.warehouse.settings import WarehouseSettings
from platform_core.errors import CoveError, ErrorCode, format_error


class NodeResult(msgspec.Struct):
    id: str
    status: str  # dbt's: success, pass, warn, fail, error or skipped
    seconds: float = 0
    message: str = ""
    failures: int | None = None
    query: str | None = None  # selects a test's failing rows
    sample: str | None = None  # the first rows of `query`, or of a mart, as Markdown
    row_count: int | None = None

    @property
    def is_done(self) -> bool:
        return self.status in ("success", "pass", "warn")

    @property
    def is_failure(self) -> bool:
        return not self.is_done and self.status != "skipped"


class BuildMetadata(msgspec.Struct):
    """Stored inside the database, so that it is swapped in with the tables that it describes."""

    # `BuildInputs.cove_fingerprint`; None unless all of Cove's models and tests are up to date.
    cove_inputs: str | None = msgspec.field(default=None, name="inputs")
    all_inputs: str | None = None  # `BuildInputs.fingerprint`; None unless the user's are up to date too
    fingerprints: dict[str, str] = {}  # `BuildInputs.compute_fingerprints` of the loaded data
    data_versions: dict[str, str] = msgspec.field(default_factory=dict, name="stamps")  # of each built node
    outdated_ids: set[str] = set()
    relations: dict[str, tuple[str, str]] = {}  # the schema and table of each built model, seed and snapshot
    warnings: dict[str, int] = {}  # the failing row count of each test whose last result was a warning

    @classmethod
    def read(cls, file: Path) -> "BuildMetadata":
        """Return the metadata in `file`, or empty metadata if `file` is absent or cannot be opened."""
        with suppress(CoveError, duckdb.CatalogException), connect(file) as warehouse:
            [(content,)] = warehouse.execute("from raw_cove.built").fetchall()
            return msgspec.json.decode(content, type=cls)
        return cls()

    def write(self, draft: duckdb.DuckDBPyConnection) -> None:
        content = msgspec.json.encode(self).decode()
        draft.execute("create or replace table raw_cove.built as select ? as content", [content])


class FailedBuild(msgspec.Struct):
    """Stored beside the draft of a build in which a node failed, until the next build begins."""

    inputs: str | None  # `BuildInputs.fingerprint`; None if the build omitted an outdated node
    results: list[NodeResult]
    is_user_failure: bool = False  # the failure is in the user's project, so Cove's tables were swapped in

    @classmethod
    def read(cls, settings: WarehouseSettings) -> "FailedBuild | None":
        with suppress(FileNotFoundError, msgspec.DecodeError):
            return msgspec.json.decode(cls.get_path(settings).read_bytes(), type=cls)
        return None

    def write(self, settings: WarehouseSettings) -> None:
        self.get_path(settings).parent.mkdir(exist_ok=True)
        self.get_path(settings).write_bytes(msgspec.json.encode(self))

    @staticmethod
    def get_path(settings: WarehouseSettings) -> Path:
        return settings.draft_file.with_name("failure.json")


def get_writer_lock(settings: WarehouseSettings) -> BaseFileLock:
    """Return the reentrant lock that serializes builds. It is released if its holder dies."""
    with translate_write_errors(settings):
        return FileLock(settings.state_directory / "writer.lock", is_singleton=True)


def is_being_built(settings: WarehouseSettings) -> bool:
    with suppress(Timeout), get_writer_lock(settings).acquire(timeout=0):
        return False
    return True


@contextmanager
def translate_write_errors(settings: WarehouseSettings) -> Iterator[None]:
    """Create the state directory, and translate a failed write, such as to a full disk, into a CoveError."""
    try:
        settings.state_directory.mkdir(parents=True, exist_ok=True)
        yield
    except (OSError, duckdb.OperationalError, duckdb.FatalException) as error:
        raise CoveError(
            f"Cannot write the warehouse {settings.file}: {format_error(error)}",
            code=ErrorCode.WAREHOUSE_BUILD,
        ) from error
