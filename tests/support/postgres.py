"""A real Postgres server, set up as the official image would from the same variables."""

import os
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.programs import LOOPBACK, find_program, run_program, run_server


@contextmanager
def run_postgres(port, variables, log_file):
    user, password, database = (variables[f"POSTGRES_{name}"] for name in ("USER", "PASSWORD", "DB"))
    # Postgres does not run as root, and other users cannot access pytest's temporary directories.
    with TemporaryDirectory(prefix="cove-postgres-") as name:
        directory, options = Path(name), {"cwd": name}
        if os.geteuid() == 0:
            shutil.chown(directory, "nobody")
            options["user"] = "nobody"
        (directory / "password").write_text(password)
        auth_options = [f"--username={user}", "--pwfile=password", "--auth=scram-sha-256"]
        run_program(
            [find_program("initdb"), "data", "--no-sync", "--no-locale", "--encoding=UTF8", *auth_options],
            **options,
        )

        connection_options = [f"--host={LOOPBACK}", f"--port={port}", f"--username={user}"]
        listen_options = ["-h", LOOPBACK, "-p", port, "-k", directory]
        # With mmap, shared memory is deleted with the directory, even though the server is killed.
        command = [
            find_program("postgres"),
            "-D",
            "data",
            "-F",
            *listen_options,
            "--dynamic_shared_memory_type=mmap",
        ]

        def is_ready():
            return (
                subprocess.run([find_program("pg_isready"), "--quiet", *connection_options]).returncode == 0
            )

        with run_server(command, log_file, ready=is_ready, **options):
            run_program(
                [find_program("createdb"), *connection_options, database],
                env=os.environ | {"PGPASSWORD": password},
            )
            yield
