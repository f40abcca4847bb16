"""`fairsift ui`: MLflow's UI on the store that the runs went to."""

import os
import socket
import subprocess
import sys
from dataclasses import dataclass

from fairsift.commands.settings import TrackingOptions
from fairsift.common.text import without_passwords
from fairsift.errors import InputError
from fairsift.tracking.address import runs_page
from fairsift.tracking.store import existing_tracking_uri


@dataclass(frozen=True)
class Config:
    port: int = 5000
    tracking: TrackingOptions = TrackingOptions()  # for the experiment to open


def ui(config: Config) -> str:
    """Serves on loopback only, unless the store is a server with a UI of its own."""
    uri, port, experiment = existing_tracking_uri(), config.port, config.tracking.experiment
    if uri.startswith(("http:", "https:")):
        host = without_passwords(uri).replace("***@", "").rstrip("/")
        return f"The runs are on a tracking server. Open {host}{runs_page(experiment)}"
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except (OSError, OverflowError) as error:
        raise InputError(f"The port {port!r} cannot be used ({error}). Choose another with port=5001.") from error
    # Without job execution, and with one worker, it starts in a fifth of the time and memory.
    settings = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false", **os.environ, "MLFLOW_BACKEND_STORE_URI": uri}
    command = [sys.executable, "-m", "mlflow", "ui", "--host", "127.0.0.1", "--port", str(port), "--workers", "1"]
    with subprocess.Popen(command, env=settings) as server:
        try:
            print(f"Starting MLflow. Ctrl-C stops it. Open http://127.0.0.1:{port}{runs_page(experiment)}", flush=True)
            if server.wait():
                raise InputError("MLflow's server failed, as it says above. Check MLFLOW_TRACKING_URI.")
        finally:
            server.terminate()
            server.wait()
    return "MLflow has stopped."
