"""The code location of each plug-in source: the attribute of this module that has the source's name.

The module has no other lowercase global, since one would shadow a source of that name.
"""


def __getattr__(name: str) -> object:
    """Return the lazy definitions of the source `name`. Raises AttributeError if it is not registered."""
    import dagster as dg

    from cove.sources import SOURCES, load_source
    from platform_core.defs.location import source_definitions

    if name not in SOURCES:
        raise AttributeError(f"No installed package has a cove.sources entry point named {name!r}.")

    @dg.definitions
    def load_definitions() -> dg.Definitions:
        return source_definitions(load_source(name))

    return load_definitions
