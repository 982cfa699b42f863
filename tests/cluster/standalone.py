"""A master and two workers on loopback."""

import os
import socket
import subprocess
import sys
from pathlib import Path

import psutil

PROJECT, PROGRAMS = Path(__file__).parents[2], Path(sys.executable).parent
# Root may write anywhere, unless it gives up that right.
OBEYING_PERMISSIONS = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-all"] * (os.geteuid() == 0)


class Cluster:
    def __init__(self, folder):
        self.folder = folder
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        (folder / "home").mkdir(0o555)
        self.environment = {
            "HOME": str(folder / "home"),
            "PATH": f"{PROGRAMS}:{os.environ['PATH']}",
            "SPARK_LOCAL_IP": "127.0.0.1",
            "SPARK_LOCAL_DIRS": str(folder / "scratch"),
            "SPARK_DAEMON_JAVA_OPTS": os.environ["SPARK_SUBMIT_OPTS"],
            "PATMINE_CLUSTER_PORT": str(port),
        }
        self.master = self.control("start").strip()

    def control(self, action):
        call = [*OBEYING_PERMISSIONS, PROJECT / "scripts/local_cluster.sh", action, self.folder]
        return subprocess.check_output(call, env=self.environment, text=True)

    def below(self, worker):
        """The processes that one of this cluster's workers started."""
        return psutil.Process(int((self.folder / f"{worker}.pid").read_text())).children(recursive=True)

    def logs(self):
        return "".join(path.read_text() for path in self.folder.glob("worker*/app-*/*/stderr"))
