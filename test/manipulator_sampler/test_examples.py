import runpy
from pathlib import Path

import numpy as np

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_the_example_with_files_prints_a_timed_motion(capsys):
    runpy.run_path(str(EXAMPLES / "arm_files.py"))
    assert "s of motion" in capsys.readouterr().out


def test_the_example_in_code_reaches_its_pose():
    names = runpy.run_path(str(EXAMPLES / "arm_pose.py"))
    plan = names["plan"]
    tool = names["robot"].link_poses(dict(zip(plan.joint_names, plan.path[-1], strict=True)))[
        "panda_hand_tcp"
    ]
    assert np.linalg.norm(tool[:3, 3] - [0.4, 0.45, 0.2]) <= 0.002
    assert tool[2, 2] < -np.cos(0.015)
