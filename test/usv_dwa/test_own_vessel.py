"""docs/own-vessel.md, as printed, in an empty folder."""

import re
import shlex
from pathlib import Path

import pytest

from usv_dwa.policy import MODELS

GUIDE = (Path(__file__).parents[2] / "docs/own-vessel.md").read_text()


def test_the_guide_leads_from_a_description_to_a_launch(cli, tmp_path, monkeypatch, request):
    monkeypatch.chdir(tmp_path)
    for name, text in re.findall(r"Save [^`]* as `(.*?)`.*?```\w+\n(.*?)```", GUIDE, re.DOTALL):
        Path(name).write_text(text)
    for line in re.findall(r"^priorplan (.*)", GUIDE, re.MULTILINE):
        assert cli(*shlex.split(line)).exit_code == 0, line
    assert Path("models/learned.onnx").read_bytes() != (MODELS / "learned.onnx").read_bytes()

    ((line, message),) = re.findall(r"^\$ priorplan (.*)\n(.*)", GUIDE, re.MULTILINE)
    refusal = cli(*shlex.split(line))
    assert (refusal.exit_code, " ".join(refusal.stderr.split())) == (2, message)
    assert (
        "for --method fixed, not for b1"
        in cli("usv", "run", "--method", "b1", "--model", "models/fixed.yaml").stderr
    )

    pytest.importorskip("priorplan_msgs")
    graph = request.getfixturevalue("ros").launch(
        "usv", dict(re.findall(r" (\w+):=(\S+)", GUIDE.split("usv.launch.py")[1].splitlines()[0]))
    )
    assert "sailed" in graph.wait_for_task()
