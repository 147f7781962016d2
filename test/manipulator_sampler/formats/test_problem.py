from copy import deepcopy
from functools import reduce
from operator import getitem
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from manipulator_sampler.formats.clouds import point_cloud
from manipulator_sampler.formats.description import load_robot
from manipulator_sampler.formats.problem import find_problems, load_problem, read_problem
from manipulator_sampler.problem import JointGoal, NamedGoal
from manipulator_sampler.shapes import Kind
from priorplan_core.errors import InputError
from priorplan_core.files import read_yaml
from priorplan_core.paths import data_path

ROBOT = load_robot()
READY = dict(ROBOT.groups["panda_arm"].states["ready"])
STATE = {"joint_state": {"name": list(READY), "position": list(READY.values())}}
QUARTER_TURN = [0, 0, 0.5**0.5, 0.5**0.5]
BOX = {"id": "box", "primitives": [{"type": "box", "dimensions": [0.1, 0.2, 0.3]}]}
TOLERANCES = {f"absolute_{axis}_axis_tolerance": 0.1 for axis in "xyz"}
LEVEL = {"orientation": [1, 0, 0, 0]} | TOLERANCES
REGION = {"constraint_region": {"primitives": [{"type": 2, "dimensions": [0.01]}]}}

# As `ros2 topic echo` prints it.
ECHOED_SCENE = r"""
name: (noname)+
robot_state:
  joint_state:
    header: {stamp: {sec: 0, nanosec: 0}, frame_id: world}
    name: [panda_finger_joint1, panda_finger_joint2]
    position: [0.02, 0.02]
    velocity: []
    effort: []
  attached_collision_objects: []
  is_diff: false
allowed_collision_matrix:
  entry_names: [panda_hand, part]
  entry_values:
  - enabled: [false, true]
  - enabled: [true, false]
  default_entry_names: []
  default_entry_values: []
link_padding:
- {link_name: panda_hand, padding: 0.0}
link_scale:
- {link_name: panda_hand, scale: 1.0}
object_colors: []
world:
  collision_objects:
  - header: {stamp: {sec: 0, nanosec: 0}, frame_id: world}
    pose:
      position: {x: 1.0, y: 0.0, z: 0.0}
      orientation: {x: 0.0, y: 0.0, z: 0.7071068, w: 0.7071068}
    id: part
    type: {key: '', db: ''}
    primitives:
    - {type: 3, dimensions: [0.4, 0.1], polygon: {points: []}}
    primitive_poses:
    - position: {x: 0.5, y: 0.0, z: 0.0}
      orientation: {x: 0.0, y: 0.0, z: 0.0, w: 1.0}
    meshes:
    - triangles:
      - vertex_indices: [0, 1, 2]
      vertices: [{x: 0.0, y: 0.0, z: 0.0}, {x: 1.0, y: 0.0, z: 0.0}, {x: 0.0, y: 2.0, z: 0.0}]
    mesh_poses:
    - position: {x: 0.0, y: 0.0, z: 3.0}
      orientation: {x: 0.0, y: 0.0, z: 0.0, w: 1.0}
    planes: []
    plane_poses: []
    subframe_names: []
    subframe_poses: []
    operation: "\0"
  octomap:
    header: {stamp: {sec: 0, nanosec: 0}, frame_id: ''}
    octomap: {binary: false, id: '', resolution: 0.0, data: []}
is_diff: false
---
"""


def read(*objects, scene=None, **request):
    scene = {"world": {"collision_objects": list(objects)}} | (scene or {})
    return read_problem(
        scene, {"start_state": STATE, "goal_constraints": [{"name": "ready"}]} | request, ROBOT
    )


def holding(item, **more):
    return STATE | {"attached_collision_objects": [{"link_name": "panda_hand", "object": item} | more]}


def as_attributes(value):
    if isinstance(value, dict):
        return SimpleNamespace(**{key: as_attributes(item) for key, item in value.items()})
    return [as_attributes(item) for item in value] if isinstance(value, list) else value


@pytest.mark.parametrize("form", [lambda data: data, as_attributes])
def test_a_scene_as_ros_prints_it_or_with_attributes(tmp_path, form):
    (tmp_path / "scene.yaml").write_text(ECHOED_SCENE)
    request = {
        "start_state": STATE,
        "goal_constraints": [{"name": "ready"}],
        "max_velocity_scaling_factor": 0.3,
    }
    scene, request = read_problem(form(read_yaml(tmp_path / "scene.yaml")), form(request), ROBOT)
    cylinder, sheet = scene.obstacles[0].shapes
    assert (cylinder.kind, cylinder.half_size.tolist()) == (Kind.CYLINDER, [0.1, 0.1, 0.2])
    np.testing.assert_allclose(cylinder.pose[:3, 3], [1, 0.5, 0], atol=1e-12)
    corners = sheet.mesh.vertices[sheet.mesh.faces[0]] @ sheet.pose[:3, :3].T + sheet.pose[:3, 3]
    np.testing.assert_allclose(corners, [[1, 0, 3], [1, 1, 3], [-1, 0, 3]], atol=1e-12)
    assert (scene.allowed, scene.padding) == ({frozenset(("panda_hand", "part")): True}, {})
    assert request.start == READY | {"panda_finger_joint1": 0.02}
    assert request.goals == (NamedGoal("ready"),)
    assert (request.velocity_scaling, request.acceleration_scaling, request.time_limit) == (0.3, 1, None)


@pytest.mark.parametrize(("name", "warnings"), [("panda", 0), ("ur5", 1)])
def test_shared_problems_warn_at_most_once(data, caplog, name, warnings):
    folder = data / "arm" / name
    robot = load_robot(folder / f"{name}.urdf", folder / f"{name}.srdf")
    for scene_file, request_file in find_problems(folder)[::10]:
        scene, request = load_problem(scene_file, request_file, robot)
        (goal,) = read_yaml(request_file)["goal_constraints"]
        assert request.goals == (
            JointGoal({c["joint_name"]: c["position"] for c in goal["joint_constraints"]}),
        )
        assert len(scene.obstacles) == len(read_yaml(scene_file)["world"]["collision_objects"])
    assert len(caplog.records) == warnings


@pytest.mark.parametrize(
    ("frame", "expected"),
    [
        ("", [1, 0, 0]),
        ("/world", [1, 0, 0]),
        ("panda_link0", [6e6, 1, 0]),
        ("panda_link1", [6e6, 1, 0.333]),
        ("moveit_style", [1, 2, 0]),
        ("tf_style", [1, 0, 3]),
        ("table", [1, 4, 0]),
        ("table/corner", [1, 4, 5]),
    ],
)
def test_frames(frame, expected):
    base = {
        "joint_names": ["virtual_joint"],
        "transforms": [{"translation": [6e6, 0, 0], "rotation": QUARTER_TURN}],
    }
    fixed = [
        {
            "header": {"frame_id": "moveit_style"},
            "child_frame_id": "world",
            "transform": {"translation": [0, 2, 0]},
        },
        {
            "header": {"frame_id": "world"},
            "child_frame_id": "tf_style",
            "transform": {"translation": [0, 0, 3]},
        },
    ]
    table = BOX | {"id": "table", "pose": {"position": [0, 4, 0]}}
    table |= {"subframe_names": ["corner"], "subframe_poses": [{"position": [0, 0, 5]}]}
    item = BOX | {"header": {"frame_id": frame}, "pose": {"position": [1, 0, 0]}}
    extra = {"robot_state": {"multi_dof_joint_state": base}, "fixed_frame_transforms": fixed}
    scene, request = read(table, item, scene=extra)
    np.testing.assert_allclose(scene.obstacles[1].shapes[0].pose[:3, 3], expected, rtol=0, atol=1e-8)
    assert request.root_pose[0, 3] == 6e6


def test_an_object_picked_up_by_name_leaves_the_world_and_stays_where_it_was():
    item = BOX | {"pose": {"position": [0.3, 0, 0.4]}}
    scene, request = read(item, start_state=holding({"id": "box"}, touch_links=["panda_leftfinger"]))
    (held,) = request.held
    assert (scene.obstacles, held.link, held.touch_links) == ((), "panda_hand", {"panda_leftfinger"})
    np.testing.assert_allclose(
        (ROBOT.link_poses(READY)["panda_hand"] @ held.shapes[0].pose)[:3, 3], [0.3, 0, 0.4], atol=1e-12
    )


def test_what_the_scene_holds_stays_held_unless_the_request_lets_go():
    scene = {"robot_state": holding(BOX | {"pose": {"position": [0, 0, 0.2]}})}
    assert read(scene=scene)[1].held[0].shapes[0].pose[2, 3] == 0.2
    after, request = read(scene=scene, start_state=holding({"id": "box", "operation": b"\x01"}))
    assert request.held == ()
    np.testing.assert_allclose(
        after.obstacles[0].shapes[0].pose[:, 3], ROBOT.link_poses(READY)["panda_hand"] @ [0, 0, 0.2, 1]
    )


def test_the_matrix_overrides_its_defaults_and_the_srdf(caplog):
    matrix = {
        "entry_names": ["panda_link0", "panda_link1", "box", "ghost"],
        "entry_values": [
            [False, False, False, True],
            [False, False, True, True],
            [False, True, False, True],
            [True] * 4,
        ],
        "default_entry_names": ["box", "panda_hand"],
        "default_entry_values": [True, False],
    }
    scene, _ = read(BOX, scene={"allowed_collision_matrix": matrix})
    expected = {
        frozenset(("box", link)): True for link in ROBOT.links if link not in ("panda_link0", "panda_hand")
    }
    assert scene.allowed == expected | {frozenset(("panda_link0", "panda_link1")): False}
    assert "'ghost'" in caplog.text


def test_scale_becomes_padding_that_covers_it():
    extra = {
        "link_padding": [{"link_name": "panda_hand", "padding": 0.01}],
        "link_scale": [{"link_name": "panda_hand", "scale": 1.1}],
    }
    corner = np.linalg.norm([0.028, 0.1, 0.033])
    assert read(scene=extra)[0].padding == {"panda_hand": pytest.approx(0.01 + 0.1 * corner)}


def test_a_pose_goal_in_an_objects_frame_has_a_goal_for_each_region():
    frame = {"header": {"frame_id": "box"}}
    regions = {
        "primitives": BOX["primitives"] * 2,
        "primitive_poses": [{"position": [x, 0, 0]} for x in (1, 2)],
    }
    position = frame | {"constraint_region": regions, "target_point_offset": {"z": 0.1}}
    goal = {"position_constraints": [position], "orientation_constraints": [frame | LEVEL]}
    _, request = read(BOX | {"pose": {"orientation": QUARTER_TURN}}, goal_constraints=[goal])
    np.testing.assert_allclose(
        [goal.region.shape.pose[:3, 3] for goal in request.goals], [[0, 1, 0], [0, 2, 0]], atol=1e-12
    )
    region, orientation = request.goals[0]
    assert (region.link, region.offset.tolist()) == ("panda_link8", [0, 0, 0.1])
    np.testing.assert_allclose(orientation.rotation, [[0, 1, 0], [1, 0, 0], [0, 0, -1]], atol=1e-12)


@pytest.mark.parametrize(("yaw", "exact"), [(0, True), (90, True), (30, False)])
def test_rotation_vector_tolerances_are_about_the_frames_axes(yaw, exact):
    target = Rotation.from_euler("ZY", [yaw, -90], degrees=True)  # the link's x points up
    asked = np.array([0.1, 0.2, np.pi])
    constraint = {"orientation": target.as_quat().tolist(), "parameterization": 1}
    constraint |= dict(zip(TOLERANCES, asked.tolist(), strict=True))
    tolerance = read(path_constraints={"orientation_constraints": [constraint]})[1].upright.tolerance
    errors = np.random.default_rng(0).choice([-1, 1], (64, 3)) * tolerance
    worst = np.abs(target.apply(errors)).max(axis=0)
    assert (worst <= asked + 1e-9).all()
    assert np.allclose(worst, asked) == exact


def test_an_octomap_is_placed_by_its_frame_and_origin():
    # Down the (+, +, +) octant, then the lowest corner each time, to one occupied cell at the origin.
    data = [0, -64, *[3, 0] * 14, 2, 0]
    tree = {"binary": True, "id": "OcTree", "resolution": 0.1, "data": data}
    octomap = {"header": {"frame_id": "panda_link1"}, "origin": {"position": [1, 0, 0]}, "octomap": tree}
    (cloud,) = read(scene={"world": {"octomap": octomap}})[0].clouds
    assert (cloud.name, cloud.half_size, cloud.cubes) == ("<octomap>", 0.05, True)
    np.testing.assert_allclose(cloud.points + cloud.pose[:3, 3], [[1.05, 0.05, 0.383]])


def test_the_limit_on_points_is_for_all_clouds_together():
    clouds = [("", point_cloud(np.zeros((1_000_001, 3))))] * 2
    with pytest.raises(InputError, match="2,000,002 points; the limit is 2,000,000"):
        read_problem({}, {}, ROBOT, clouds)


def test_unknown_names_in_the_start_only_warn(caplog):
    state = {"joint_state": {"name": [*READY, "wheel"], "position": [*READY.values(), 1]}}
    assert read(start_state=state)[1].start == READY
    assert caplog.messages == ["warning: start_state: skipped unknown names 'wheel'"]


def joint_goal(name, position, **more):
    return {"goal_constraints": [{"joint_constraints": [{"joint_name": name, "position": position} | more]}]}


def test_a_goal_beyond_a_limit_moves_within_its_tolerance():
    _, request = read(**joint_goal("panda_joint1", 3.0, tolerance_below=0.2))
    assert request.goals == (JointGoal({"panda_joint1": 2.8973}),)


@pytest.mark.parametrize(
    ("item", "message"),
    [
        (
            {"primitives": [{"type": 4, "dimensions": [1, 1]}]},
            r"primitives\[0\]: the shape 'cone' is not supported",
        ),
        (
            {"primitives": [{"type": "box", "dimensions": [1, 1]}]},
            r"dimensions are \[x, y, z\], got \[1.0, 1.0\]",
        ),
        ({"primitives": [{"type": "box", "dimensions": [1, -1, 1]}]}, r"dimensions\[1\]: .* got -1"),
        ({"planes": [{"coef": [0, 0, 1, 0]}]}, "planes are not supported"),
        ({"header": {"frame_id": "camera"}}, r"header\.frame_id: unknown frame 'camera'"),
        ({"pose": {"position": [0, float("nan"), 0]}}, r"pose\.position\[1\]: .* got nan"),
        ({"primitive_poses": [{}, {}]}, "primitives has 1 entries and primitive_poses has 2"),
        ({"primitive_pose": [{}]}, "unknown field 'primitive_pose' .did you mean 'primitive_poses'"),
        ({"meshes": [{"vertices": [[0, 0, 0]], "triangles": [[0, 0, 7]]}]}, "uses vertex 7"),
        ({"operation": 3}, "'move' changes an earlier scene"),
        ({"id": "panda_hand"}, "a name that no link has"),
    ],
)
def test_a_bad_object_is_refused_with_its_place(item, message):
    with pytest.raises(InputError, match=rf"^scene: world\.collision_objects\[0\].*{message}"):
        read(BOX | item)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        (joint_goal("panda_joint9", 0), "joint_name: unknown moving joint 'panda_joint9'"),
        (joint_goal("panda_joint1", 90), "cannot reach 90: its limits are -2.8973 to 2.8973"),
        (joint_goal("panda_finger_joint1", 0.04), "outside the group"),
        ({"goal_constraints": []}, "goal_constraints: is empty"),
        ({"goal_constraints": [{"name": "redy"}]}, "unknown SRDF state 'redy' .did you mean 'ready'"),
        (
            {"goal_constraints": [{"visibility_constraints": [{}]}]},
            "visibility_constraints are not supported",
        ),
        ({"goal_constraints": [{"position_constraints": [REGION | {"link_name": "x"}]}]}, "unknown link 'x'"),
        (
            {
                "goal_constraints": [
                    {"orientation_constraints": [LEVEL | {"header": {"frame_id": "panda_hand"}}]}
                ]
            },
            "moves with the group",
        ),
        (
            {"path_constraints": {"position_constraints": [REGION]}},
            "position_constraints are not supported along",
        ),
        ({"path_constraints": {"orientation_constraints": [LEVEL] * 2}}, "2 orientation_constraints"),
        ({"path_constraints": {"orientation_constraints": [{"orientation": [0, 0, 0, 1]}]}}, "above 0 rad"),
        ({"trajectory_constraints": {"constraints": [{}]}}, "trajectory_constraints: is not supported"),
        ({"max_cartesian_speed": 0.1}, "max_cartesian_speed: is not supported"),
        ({"max_velocity_scaling_factor": 50}, "max_velocity_scaling_factor: .* got 50"),
        ({"group_name": "arm"}, "unknown group 'arm'.* valid: panda_arm, hand"),
        ({"start_state": {}}, "gives a position for panda_joint1"),
        ({"start_state": holding({"id": "cup"})}, "unknown world object 'cup'"),
    ],
)
def test_a_bad_request_is_refused_by_name(fields, message):
    with pytest.raises(InputError, match=rf"^request: .*{message}"):
        read(**fields)


def places(value, path=()):
    children = (
        value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    )
    return [found for key, child in children for found in [(*path, key), *places(child, (*path, key))]]


DEMO = [read_yaml(data_path(f"config/arm/{name}.yaml")) for name in ("scene", "request_pose")]


@given(
    st.sampled_from(places(DEMO)),
    st.sampled_from([None, "", "x", -1, 0, 1e300, float("inf"), [], [[]], {}, {"x": 1}]),
)
def test_any_wrong_value_is_read_or_refused(path, value):
    data = deepcopy(DEMO)
    reduce(getitem, path[:-1], data)[path[-1]] = value
    try:
        scene, _ = read_problem(*data, ROBOT)
    except InputError as error:
        assert error.source in ("scene", "request")  # noqa: PT017
    else:
        assert np.isfinite(scene.shape_rows["pose"]).all()
