import base64
import io
import json
import shutil
import socket
from pathlib import Path
from xml.etree import ElementTree

import msgspec
import numpy as np
import pytest
import yaml
import zstandard
from PIL import Image
from scipy.spatial.transform import Rotation

from benchmarks.loopback import private_network

CONFIG = Path(__file__).parents[2] / "config"
NAME = '</script><img src=x onerror=1>&"$x$'
REQUEST = "--request", CONFIG / "arm/request.yaml"


@pytest.fixture
def replay(cli, tmp_path, monkeypatch):
    """Run a command, which may not listen on any port; return its result and its replay."""

    def run(*words, status=0):
        with monkeypatch.context() as patched:
            patched.setattr(socket.socket, "bind", lambda *_: pytest.fail("a port was opened"))
            done = cli(*words, "--json", "--replay", tmp_path / "replay.html")
        assert done.exit_code == status, done.stderr
        return json.loads(done.stdout), Recording(tmp_path / "replay.html")

    return run


class Recording:
    """The messages in a page, read as the viewer reads them."""

    def __init__(self, path):
        self.path = path
        packed = base64.b64decode(path.read_text().split('__VISER_EMBED_DATA__="')[-1].partition('"')[0])
        content = zstandard.decompress(packed[8:])
        size = int.from_bytes(content[:8], "little")
        self.messages = [message for _, message in msgspec.msgpack.decode(content[8 : 8 + size])["messages"]]

    def of(self, ending):
        return [message for message in self.messages if message.get("name", "").endswith(ending)]

    def last(self, ending, field):
        return np.array([message[field] for message in self.of(ending) if field in message][-1])


def test_the_wheel_legged_robot_ends_where_its_track_does(replay):
    result, recording = replay("wheel-leg", "cross", "--terrain", CONFIG / "wheel_leg/course.csv")
    _, x, y, _, *angles = result["track"][-1]
    position = recording.last(" robot", "position")
    assert position[1] / position[0] == pytest.approx(y / (x - result["track"][0][1]), abs=1e-6)
    turn = Rotation.from_quat(np.roll(recording.last(" robot", "wxyz"), -1))
    assert turn.as_euler("xyz") == pytest.approx(angles, abs=1e-5)
    assert recording.last("/world", "position")[0] == pytest.approx(-position[0])  # the camera has kept up


def test_a_boat_far_from_the_origin_is_replayed_near_it(replay, tmp_path):
    (tmp_path / "route.csv").write_text("x,y\n500000,6000000\n500060,6000080\n")
    result, recording = replay("usv", "run", "--route", tmp_path / "route.csv")
    sailed, position = (
        np.subtract(result["track"][-1], result["track"][0])[1:3],
        recording.last(" boat", "position"),
    )
    assert np.linalg.norm(position) < 100
    assert position[:2] / np.linalg.norm(position) == pytest.approx(sailed / np.linalg.norm(sailed))


def test_a_failed_plan_is_replayed_with_its_reason(replay, tmp_path):
    box = {"id": "box", "primitives": [{"type": "box", "dimensions": [1, 1, 1]}], "primitive_poses": [{}]}
    (tmp_path / "scene.yaml").write_text(yaml.safe_dump({"world": {"collision_objects": [box]}}))
    _, recording = replay("arm", "plan", "--scene", tmp_path / "scene.yaml", *REQUEST, status=1)
    assert "No plan: " in recording.path.read_text()
    assert recording.of(" box")


def test_another_format_is_bad_input(cli, tmp_path):
    words = "--scene", CONFIG / "arm/scene.yaml", *REQUEST, "--replay", tmp_path / "replay.mp4"
    refused = cli("arm", "plan", *words)
    assert (refused.exit_code, "valid: .html" in refused.stderr) == (2, True)


@pytest.fixture
def page():
    api = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    with private_network(), api.sync_playwright() as driver:
        flags = ["--enable-unsafe-swiftshader", "--disable-quic"]  # WebGL without a graphics card
        browser = driver.chromium.launch(executable_path=chromium, args=flags)
        page = browser.new_page(offline=True, viewport={"width": 480, "height": 320})
        page.set_default_timeout(180_000)
        yield page
        browser.close()


def test_a_replay_opens_offline_and_shows_names_as_text(replay, page, tmp_path):
    scene = yaml.safe_load((CONFIG / "arm/scene.yaml").read_text())
    scene["world"]["collision_objects"][0]["id"] = NAME
    (tmp_path / "scene.yaml").write_text(yaml.safe_dump(scene))
    robot = ElementTree.parse(CONFIG.with_name("urdf") / "arm.urdf")
    robot.getroot().set("name", NAME)
    robot.write(tmp_path / "arm.urdf")
    files = "--urdf", tmp_path / "arm.urdf", "--srdf", CONFIG.with_name("urdf") / "arm.srdf"
    _, recording = replay("arm", "plan", "--scene", tmp_path / "scene.yaml", *REQUEST, *files)

    errors, requests = [], []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(recording.path.as_uri())
    page.add_style_tag(content="#caption, [role=alert] {visibility: hidden}")
    for _ in range(100):  # until the arm, the only blue thing above the controls, is drawn
        red, _, blue = np.asarray(Image.open(io.BytesIO(page.screenshot())), int)[:250, :, :3].T
        if drawn := (blue - red > 60).sum() > 200:
            break
    assert drawn
    assert page.title() == page.text_content("#caption b") == f"Arm: {NAME}"
    assert recording.of(NAME.replace("/", "|"))
    assert page.locator("img[src=x]").count() == 0
    assert not errors
    assert [url for url in requests if not url.startswith(("data:", "blob:"))] == [recording.path.as_uri()]
