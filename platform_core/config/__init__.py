"""Settings, from `cove.toml`, `.env` and the environment."""
