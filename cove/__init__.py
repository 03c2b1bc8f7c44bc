"""The application layer over the sources: the warehouse, alerts, the CLI, the report page and the demo."""
