"""JupyterLab's settings for a workspace, and the server extension behind the start page's panel."""

import hashlib
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import quote

from jupyter_server.base.handlers import APIHandler
from jupyter_server.serverapp import ServerApp
from jupyter_server.utils import url_path_join
from tornado import web

from contextgrader.folders import replace_file
from contextgrader.selfpaced import actions, bundle, dashboard
from contextgrader.selfpaced.workspace import START_PAGE, STATE, Workspace
from contextlab.errors import ContextLabError

LAB_SETTINGS = {
    "@jupyterlab/docmanager-extension:plugin": {
        "autosaveInterval": 10,
        "defaultViewers": {"markdown": "Markdown Preview"},  # for the glossary
    },
    "@jupyterlab/notebook-extension:tracker": {"kernelShutdown": True},  # ten idle kernels would fill Binder
    "@jupyterlab/apputils-extension:notification": {"fetchNews": "false", "checkForUpdates": False},
}
# nbgrader's menu needs an instructor's course, and Jupyter Notebook's pages would lack our extension.
UNUSED_IN_BROWSER = ["@jupyter/nbgrader", "@jupyter-notebook/lab-extension"]
NBGRADER_PAGES = ("assignment_list", "course_list", "formgrader", "validate_assignment")
UNUSED_IN_SERVER = ["notebook", *(f"nbgrader.server_extensions.{name}" for name in NBGRADER_PAGES)]


def write_config(workspace: Workspace, served: Path) -> Path:
    """Write the configuration with which a server whose top folder is `served` opens on the start page."""
    folder = workspace.root / STATE
    page = (workspace.root / START_PAGE).relative_to(served).as_posix()
    config = {
        "Workspace": {"root": str(workspace.root)},
        "ServerApp": {
            "root_dir": str(served),
            "allow_root": True,
            "jpserver_extensions": {__name__: True} | dict.fromkeys(UNUSED_IN_SERVER, False),
        },
        "LabApp": {
            "default_url": f"/lab/tree/{page}",
            "app_settings_dir": str(folder / "settings"),
            "workspaces_dir": str(folder / "layout"),
            "extra_labextensions_path": [str(Path(__file__).with_name("labextensions"))],
            "extension_manager": "readonly",  # the other one asks the network for a list of packages
        },
    }
    for name, settings in {
        "settings/overrides.json": LAB_SETTINGS,
        "settings/page_config.json": {"disabledExtensions": UNUSED_IN_BROWSER},
        "jupyter_server_config.json": config,
    }.items():
        replace_file(folder / name, json.dumps(settings, indent=1).encode())
    return folder / "jupyter_server_config.json"


class Panel(APIHandler):
    """What the panel shows, and what its buttons do."""

    def initialize(self, workspace: Workspace) -> None:
        self.workspace = workspace

    @web.authenticated
    def get(self, what: str) -> None:
        self.set_header("Cache-Control", "no-store")
        self._answer(self._download if what == "work.zip" else self._regions)

    @web.authenticated
    def post(self, action: str) -> None:
        body = self.request.body
        file = Path(self.contents_manager.root_dir, self.get_query_argument("path", ""))
        do: dict[str, Callable[[], str | None]] = {
            "keep": lambda: keep_unsaved_work(self.workspace, file, body),
            "upload": lambda: bundle.upload(self.workspace, body),
            "reset": lambda: actions.reset(self.workspace, body.decode(errors="replace")),
            "restore": lambda: actions.restore(self.workspace, body.decode(errors="replace")),
        }
        if action not in do:
            raise web.HTTPError(405)
        self._answer(lambda: self.finish({"message": do[action]()}))

    def _regions(self) -> None:
        self.finish(dashboard.regions(self.workspace))

    def _download(self) -> None:
        packed, report = bundle.pack(self.workspace)
        self.set_header("X-Contextlab-Report", quote(report))
        self.set_attachment_header("contextlab-work.zip")
        self.finish(packed, set_content_type="application/zip")

    def _answer(self, respond: Callable[[], object]) -> None:
        try:
            respond()
        except (ContextLabError, OSError) as error:
            self.set_status(400)
            self.finish({"message": str(error)})


def back_up_unseen_work(workspace: Workspace, file: Path, based_on: object) -> None:
    """Before a save replaces `file`, back it up, unless the save was made from this very version of it.

    A stale tab, a second window and the file browser's upload all replace a version that they never saw.
    """
    if (name := workspace.name_of(file)) and based_on != hashlib.sha256(workspace.read(name)).hexdigest():
        workspace.back_up(name)


def keep_unsaved_work(workspace: Workspace, file: Path, on_screen: bytes) -> None:
    """Before a tab is reloaded from `file`, back up whatever it shows that was never saved."""
    name = workspace.name_of(file)
    if name and not workspace.is_as_installed(name, on_screen) and not workspace.holds(name, on_screen):
        workspace.keep(name, on_screen)


def _jupyter_server_extension_points() -> list[dict[str, Any]]:
    return [{"module": __name__}]


def _load_jupyter_server_extension(server: ServerApp) -> None:
    workspace = Workspace(Path(server.config.Workspace.root))

    def before_save(model: dict[str, Any], path: str, **_: Any) -> None:
        file = Path(server.root_dir, path)
        try:
            back_up_unseen_work(workspace, file, model.get("based_on"))
        except (ContextLabError, OSError) as error:  # Jupyter would log any other error, and save
            raise web.HTTPError(
                500, "%s", f"Not saved, since the version on disk has no backup: {error}"
            ) from None

    server.contents_manager.register_pre_save_hook(before_save)
    url = url_path_join(server.base_url, "contextlab", r"(panel|work\.zip|upload|reset|restore|keep)")
    server.web_app.add_handlers(".*", [(url, Panel, {"workspace": workspace})])
