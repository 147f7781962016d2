import numpy as np
import pytest
from typer.testing import CliRunner

from benchmarks import arm
from benchmarks.mesh_check import MeshCheck


@pytest.mark.usefixtures("data")
def test_shared_problems_are_solved_and_timed_without_touching_the_meshes():
    done = CliRunner().invoke(arm.app, ["--every", "20", "--trajectories"], catch_exceptions=False)
    assert done.exit_code == 0, done.stdout
    assert (done.stdout.count("21 of 21  0 "), done.stdout.count(" 7 of 7 ")) == (2, 2)


@pytest.mark.usefixtures("data")
def test_the_peer_sees_the_obstacles_of_each_problem():
    pytest.importorskip("ompl")
    from benchmarks.arm_ompl import Peer

    suite = arm.load_suite("panda", every=420)
    scene, request = suite.problems[0]
    # The same mix of shapes, far away, is what it compiles its model for.
    far = [
        body._replace(shapes=tuple(s._replace(pose=np.eye(4) + 9 * np.eye(4, k=3)) for s in body.shapes))
        for body in scene.obstacles
    ]
    elsewhere = (type(scene)(tuple(far)), request)
    peer, check = Peer(suite.robot, [elsewhere], resolution=0.002), MeshCheck(suite.urdf, suite.srdf)
    assert check.first_contact(scene, request, peer.joint_names, peer.plan(elsewhere)) is not None
    assert (
        check.first_contact(scene, request, peer.joint_names, peer.plan((scene, request)), step=0.05) is None
    )
