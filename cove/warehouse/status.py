"""Whether the warehouse, and its copies in the cloud, are up to date. Imports neither dbt nor Dagster."""

from collections.abc import Sequence
from dataclasses import dataclass

from cove.warehouse.cloud.export import is_published
from cove.warehouse.inputs import BuildInputs
from cove.warehouse.settings import WarehouseSettings
from cove.warehouse.state import BuildMetadata, FailedBuild
from platform_core.source import AnySource


@dataclass(frozen=True)
class WarehouseStatus:
    settings: WarehouseSettings
    inputs: BuildInputs
    built: BuildMetadata

    @classmethod
    def read(cls, settings: WarehouseSettings, sources: Sequence[AnySource]) -> "WarehouseStatus":
        return cls(settings, BuildInputs.read(sources, settings), BuildMetadata.read(settings.file))

    @property
    def is_built(self) -> bool:
        return self.built.all_inputs == self.inputs.fingerprint

    @property
    def is_current(self) -> bool:
        return self.is_built and is_published(self.settings, self.built)

    @property
    def has_failed_build(self) -> bool:
        """Whether dbt has already failed on exactly these inputs."""
        failed = FailedBuild.read(self.settings)
        return not self.is_built and failed is not None and failed.inputs == self.inputs.fingerprint

    @property
    def is_export_pending(self) -> bool:
        """Whether Cove's own tables are up to date, but their copy in the cloud is not."""
        is_cove_built = self.built.cove_inputs == self.inputs.cove_fingerprint
        return is_cove_built and not is_published(self.settings, self.built)
