"""JupyterLab's settings for a workspace, and the server extension behind "Download my work"."""

import json
import os
from pathlib import Path
from typing import Any

from jupyter_server.base.handlers import JupyterHandler
from jupyter_server.serverapp import ServerApp
from jupyter_server.utils import url_path_join
from tornado import web

from contextgrader.folders import replace_file
from contextgrader.selfpaced import DOWNLOAD_URL_VARIABLE, bundle
from contextgrader.selfpaced.workspace import START_PAGE, STATE, Workspace
from contextlab.errors import ContextLabError

LAB_SETTINGS = {
    "@jupyterlab/docmanager-extension:plugin": {"autosaveInterval": 10},  # a download holds what is saved
    "@jupyterlab/notebook-extension:tracker": {"kernelShutdown": True},  # ten idle kernels would fill Binder
    "@jupyterlab/apputils-extension:notification": {"fetchNews": "false", "checkForUpdates": False},
}


def write_config(workspace: Workspace, served: Path) -> Path:
    """Write the configuration with which a server whose top folder is `served` opens on the start page."""
    folder = workspace.root / STATE
    page = (workspace.root / START_PAGE).relative_to(served).as_posix()
    config = {
        "Workspace": {"root": str(workspace.root)},
        "ServerApp": {
            "root_dir": str(served),
            "allow_root": True,
            "jpserver_extensions": {__name__: True},
            "tornado_settings": {"websocket_max_message_size": bundle.MAX_BYTES},  # for the upload button
        },
        "LabApp": {
            "default_url": f"/lab/tree/{page}",
            "app_settings_dir": str(folder / "settings"),
            "workspaces_dir": str(folder / "layout"),
            "extension_manager": "readonly",  # the other one asks the network for a list of packages
        },
    }
    replace_file(folder / "settings" / "overrides.json", json.dumps(LAB_SETTINGS).encode())
    replace_file(folder / "jupyter_server_config.json", json.dumps(config, indent=1).encode())
    return folder / "jupyter_server_config.json"


class Download(JupyterHandler):
    """Packs at the moment of the click, so the zip is never older than the work."""

    def initialize(self, workspace: Workspace) -> None:
        self.workspace = workspace

    @web.authenticated
    def get(self) -> None:
        try:
            packed = bundle.pack(self.workspace)
        except ContextLabError as error:
            raise web.HTTPError(413, "%s", error) from None
        self.set_header("Content-Type", "application/zip")
        self.set_header("Cache-Control", "no-store")
        self.set_attachment_header("contextlab-work.zip")
        self.finish(packed)


def _jupyter_server_extension_points() -> list[dict[str, Any]]:
    return [{"module": __name__}]


def _load_jupyter_server_extension(server: ServerApp) -> None:
    url = url_path_join(server.base_url, "contextlab", "work.zip")
    workspace = Workspace(Path(server.config.Workspace.root))
    server.web_app.add_handlers(".*", [(url, Download, {"workspace": workspace})])
    os.environ[DOWNLOAD_URL_VARIABLE] = url  # kernels inherit it
