import json
import sys
from types import SimpleNamespace

import pytest
from typer.testing import CliRunner

from benchmarks import measure
from benchmarks.__main__ import SYSTEMS, app
from benchmarks.measure import Row, command_seconds, data_folder, interleaved, optional, require


def test_contenders_take_turns_after_an_untimed_call(monkeypatch):
    calls = []
    monkeypatch.setattr(measure, "time", SimpleNamespace(perf_counter=lambda: sum(calls)))
    contenders = [calls.append, lambda case: calls.append(100 * case)]
    assert interleaved(contenders, [9, 1, 2], batch=2) == [2, 200]
    assert calls == [9, 900, 9, 1, 900, 100, 2, 200]


def test_only_a_command_that_succeeds_is_timed():
    assert command_seconds("--help", repeats=1) > 0
    with pytest.raises(RuntimeError, match="exited with 2"):
        command_seconds("no-such-command")


def rows():
    with optional("the absent peer"):
        require("absent_peer")
        yield Row("never", "python", "small", 1.0)
    yield Row("usv-cycle", "python", "360 points", 2e-5, "dwa-c", 1e-3)
    data_folder()


def test_rows_are_printed_and_written_and_what_is_missing_is_named(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "benchmarks.usv", SimpleNamespace(rows=rows))
    monkeypatch.delenv("PRIORPLAN_DATA", raising=False)
    result = CliRunner().invoke(app, ["usv", "--out", str(tmp_path / "bench.json")], catch_exceptions=False)
    assert result.stdout.split()[-6:] == ["20", "us", "dwa-c", "1", "ms", "50.0"]
    assert "Skipped the absent peer: absent_peer is not installed." in result.stderr
    assert "Skipped usv: PRIORPLAN_DATA" in result.stderr
    assert json.loads((tmp_path / "bench.json").read_text()) == [
        {
            "feature": "usv-cycle",
            "interface": "python",
            "input": "360 points",
            "ours_s": 2e-5,
            "peer": "dwa-c",
            "peer_s": 1e-3,
        }
    ]


def test_an_unknown_benchmark_exits_2():
    result = CliRunner().invoke(app, ["boat"])
    assert result.exit_code == 2
    assert f"unknown benchmark 'boat'; valid: {', '.join(SYSTEMS)}" in result.stderr
