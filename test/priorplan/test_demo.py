import json

from PIL import Image


def test_the_demo_solves_and_draws_each_task_the_same_way_twice(cli, tmp_path):
    first, again = (cli("demo", "--out", tmp_path, "--json", "--workers", workers) for workers in (1, 2))
    assert first.exit_code == again.exit_code == 0
    results, repeated = json.loads(first.stdout), json.loads(again.stdout)
    for name, motion in (("arm", "path"), ("usv", "track"), ("wheel_leg", "track")):
        assert results[name]["success"]
        assert results[name][motion] == repeated[name][motion]
        assert "__VISER_EMBED_DATA__" in (tmp_path / f"{name}.html").read_text()
        with Image.open(tmp_path / f"{name}.png") as picture:
            assert len(picture.getcolors(2**24)) > 100


def test_a_folder_that_cannot_be_written_is_bad_input(cli, tmp_path):
    (tmp_path / "file").write_text("")
    done = cli("demo", "--out", tmp_path / "file", "--workers", 1)
    assert (done.exit_code, done.stdout) == (2, "")
    assert "cannot write it" in done.stderr
