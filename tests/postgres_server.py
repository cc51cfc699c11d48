"""A private PostgreSQL on loopback, for tests and benchmarks. Its data goes when it stops."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import psycopg

PROJECT = Path(__file__).resolve().parents[1]
PGBOUNCER = shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")


def programs():
    """The folder of `initdb`: from troth_TEST_POSTGRES_BIN, the project, PATH, or Debian's."""
    found = shutil.which("initdb")
    folders = [
        os.environ.get("TROTH_TEST_POSTGRES_BIN"),
        PROJECT / ".postgres" / "bin",
        found and Path(found).parent,
        *sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True),
    ]
    for folder in filter(None, folders):
        if Path(folder, "initdb").exists():
            return Path(folder)
    raise RuntimeError("Install PostgreSQL, or set TROTH_TEST_POSTGRES_BIN to its bin folder.")


class PostgresServer:
    def __init__(self, *, durable=True):
        self._programs = programs()
        self._folder = Path(tempfile.mkdtemp(prefix="troth-postgres-"))
        self._numbers = count()
        # PostgreSQL refuses to run as root.
        import pwd  # here, so that Windows can still collect the tests

        self.user = pwd.getpwnam("nobody").pw_uid if os.geteuid() == 0 else None
        if self.user:
            os.chown(self._folder, self.user, -1)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self._settings = (
            f"-p {self.port} -c listen_addresses=127.0.0.1 -c unix_socket_directories="
            f" -c fsync={'on' if durable else 'off'} -c max_connections=200"
        )

    def __enter__(self):
        self._run("initdb", "-U", "troth", "-A", "trust", "-E", "UTF8", "--locale=C", "--no-sync")
        self.start()
        return self

    def __exit__(self, *error):
        self.stop()
        shutil.rmtree(self._folder)

    def start(self):
        self._run("pg_ctl", "start", "-l", self._folder / "log", "-o", self._settings)

    def stop(self):
        """As a crash would: at once, with no checkpoint."""
        self._run("pg_ctl", "stop", "-m", "immediate")

    def url(self, database="postgres"):
        return f"postgresql://troth@127.0.0.1:{self.port}/{database}"

    def new_database(self):
        name = f"troth_{next(self._numbers)}"
        self._administer(f"CREATE DATABASE {name}")
        return self.url(name)

    def drop_database(self, url):
        self._administer(f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")

    def _administer(self, statement):
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(statement)

    def _run(self, program, *arguments):
        command = [self._programs / program, "-D", self._folder / "data", *arguments]
        subprocess.run(
            command, user=self.user, cwd=self._folder, check=True, stdout=subprocess.DEVNULL
        )


@contextmanager
def pgbouncer(server, url):
    """The address of the same database through a PgBouncer that pools by transaction."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        settings = Path(folder, "pgbouncer.ini")
        settings.write_text(
            f"[databases]\n* = host=127.0.0.1 port={server.port} user=troth\n[pgbouncer]\n"
            f"listen_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\nauth_type = any\n"
            "pool_mode = transaction\ndefault_pool_size = 2\nserver_round_robin = 1\n"
        )
        command = [PGBOUNCER, settings]
        with subprocess.Popen(command, user=server.user, stderr=subprocess.PIPE) as pooler:
            try:
                assert any(b"process up" in line for line in pooler.stderr)
                yield url.replace(f":{server.port}/", f":{port}/")
            finally:
                pooler.kill()
