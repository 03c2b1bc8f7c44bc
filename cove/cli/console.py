"""The consoles: results go to `stdout`; progress and errors go to `stderr`."""

from rich.console import Console

# Markup stays off, so that a source's or a user's brackets are printed literally.
stdout = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
stderr = Console(markup=False, highlight=False, emoji=False, soft_wrap=True, stderr=True)
