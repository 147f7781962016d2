"""A 3-D replay as one HTML file, with the viewer (viser) inside it, so that it opens offline."""

import html
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from threading import RLock
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
import viser
from PIL.ImageColor import getrgb
from viser.transforms import SO3

from priorplan_core.arrays import Floats
from priorplan_core.errors import InputError, unknown_name
from priorplan_core.files import FilePath, write_text
from priorplan_core.staging import FRAME_RATE, Body, Stage

FORMATS = (".html", ".htm")
PAUSE = 1.0  # s on the last frame, before it plays again
FIELD_OF_VIEW = np.radians(40)
MAX_LINE_POINTS, MAX_DOTS = 20_000, 200_000

_WORLD = "/world"
_RANGE = 4.0  # from the camera to its focus, in the viewer's units
_CAPTION = """<div id="caption" style="position:fixed;top:14px;right:14px;z-index:1;max-width:55%;
padding:8px 14px;border-radius:6px;background:#ffffffd9;color:#30343b;font:13px/1.4 sans-serif;
pointer-events:none"><b>{title}</b><br>{caption}<br><small>{hint}</small></div>"""
_HINT = "Drag to look round, scroll to zoom, space to pause."


class _Recorder(viser.infra.WebsockMessageHandler):
    """Stands in for viser's server, which cannot be made without listening on a port."""

    def __init__(self) -> None:
        super().__init__()
        self.tape = self.get_message_serializer(lambda message: message.include_in_scene_serialization)
        server = SimpleNamespace(_scene_lifecycle_lock=RLock())
        owner: Any = SimpleNamespace(_websock_connection=self, _viser_server=server, client_id="")
        unused: Any = None  # the threads and event loop that would answer a browser
        self.scene = viser.SceneApi(owner, unused, unused)
        self.camera = viser.InitialCameraConfig(self.queue_message)

    def get_message_buffer(self) -> Any:
        return SimpleNamespace(push=lambda _: None)


class _Change(NamedTuple):
    """A property of a node that has its own value in each frame."""

    node: Any
    name: str
    values: Floats


def write_replay(path: FilePath, stage: Stage) -> None:
    """Write the replay. No port is opened, and the page asks nothing of the network."""
    if (suffix := Path(path).suffix.lower()) not in FORMATS:
        raise InputError(unknown_name("replay format", suffix, FORMATS), path)
    recorder = _Recorder()
    _set_view(recorder, stage)
    changes = _Builder(recorder.scene, stage).changes
    for frame in range(1, len(stage.clock.times)):
        recorder.tape.insert_sleep(1 / FRAME_RATE)
        for node, name, values in changes:
            setattr(node, name, values[frame])
    recorder.tape.insert_sleep(PAUSE if changes else 0.0)
    write_text(path, _captioned(recorder.tape.as_html(), stage))


def _set_view(recorder: _Recorder, stage: Stage) -> None:
    camera, distance = recorder.camera, float(np.linalg.norm(stage.eye))
    recorder.scene.set_up_direction("+z")
    camera.position, camera.look_at, camera.fov = stage.eye / distance * _RANGE, (0, 0, 0), FIELD_OF_VIEW
    camera.near, camera.far = _RANGE / 50, _RANGE * 500


def _captioned(page: str, stage: Stage) -> str:
    speed = f"Played {stage.clock.speed} times as fast. " if stage.clock.speed > 1 else ""
    title, caption = html.escape(stage.title), html.escape(stage.caption)
    head, _, tail = page.replace("<title>Viser</title>", f"<title>{title}</title>", 1).rpartition("</body>")
    return f"{head}{_CAPTION.format(title=title, caption=caption, hint=speed + _HINT)}</body>{tail}"


class _Builder:
    """Adds a stage's nodes to the scene, as they are in the first frame.

    The viewer's camera belongs to the user, so following something means moving the world the other way.
    """

    def __init__(self, scene: viser.SceneApi, stage: Stage) -> None:
        self.changes: list[_Change] = []
        self._scene, self._numbers = scene, count(1)
        # The viewer has float32, and shadows that suit a scene a few metres across.
        origin, scale = stage.focus[0], _RANGE / float(np.linalg.norm(stage.eye))
        self._scale = scale
        self._animate(scene.add_frame(_WORLD, False), "position", (origin - stage.focus) * scale)
        self._add_floor(stage)
        self._add_bodies(_WORLD, stage.bodies, origin)
        for name, points, colour in stage.lines:
            shown = (_thinned(points, MAX_LINE_POINTS) - origin) * scale
            pieces = np.stack([shown[:-1], shown[1:]], axis=1)
            scene.add_line_segments(
                self._path(_WORLD, name), pieces, _rgb(colour), thickness=3, thickness_units="screen"
            )
        for name, points, size in stage.dots:
            shown = (_thinned(points, MAX_DOTS) - origin) * scale
            scene.add_point_cloud(
                self._path(_WORLD, name),
                shown,
                (138, 143, 152),
                point_size=size * scale,
                point_shape="circle",
                precision="float32",
            )
        for text, point in stage.labels:
            scene.add_label(
                self._path(_WORLD, "label"), text, position=(point - origin) * scale, anchor="bottom-center"
            )

    def _path(self, parent: str, name: str) -> str:
        """Return a node's place in the viewer's tree. Users' names may repeat, or hold its separator."""
        return f"{parent}/{next(self._numbers)} {name.replace('/', '|')}"

    def _animate(self, node: Any, name: str, values: Floats) -> None:
        setattr(node, name, values[0])
        if np.ptp(values, axis=0).any():
            self.changes.append(_Change(node, name, values))

    def _add_floor(self, stage: Stage) -> None:
        floor, lines = stage.floor, _rgb(stage.floor.line_colour)
        cell = floor.cell * self._scale
        self._scene.add_grid(
            f"{_WORLD}/floor",
            cell_size=cell,
            section_size=5 * cell,
            cell_color=lines,
            section_color=lines,
            plane_color=_rgb(floor.colour),
            plane_opacity=1.0,
            infinite_grid=True,
            fade_distance=_RANGE * 30,
            shadow_opacity=0.2,
            position=(0, 0, (floor.height - stage.focus[0, 2]) * self._scale),
        )

    def _add_bodies(self, parent: str, bodies: Sequence[Body], origin: Floats) -> None:
        for body in bodies:
            path, own_origin = self._path(parent, body.name), origin
            frame = self._scene.add_frame(path, False)
            if body.poses is not None:
                self._animate(frame, "position", (body.poses[:, :3, 3] - origin) * self._scale)
                self._animate(frame, "wxyz", SO3.from_matrix(body.poses[:, :3, :3]).wxyz.astype(float))
                own_origin = np.zeros(3)
            for triangles, colour in body.surfaces:
                if len(triangles):
                    corners = (triangles.reshape(-1, 3) - own_origin) * self._scale
                    faces = np.arange(len(corners)).reshape(-1, 3)
                    self._scene.add_mesh_simple(
                        self._path(path, "surface"),
                        corners,
                        faces,
                        color=_rgb(colour),
                        flat_shading=True,
                        side="double",
                    )
            self._add_bodies(path, body.riders, own_origin)


def _thinned(points: Floats, most: int) -> Floats:
    return points[:: 1 + len(points) // most]


def _rgb(colour: str) -> Any:
    return getrgb(colour)
