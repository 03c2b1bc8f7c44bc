"""`python -m cove`."""

from cove.cli.main import main

main()
