import csv
import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from support.portraits import COLLINS, HOPPER
from vfr import UsageError, evaluation
from vfr.cli.evaluate import evaluate


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.setattr(evaluation, "default_cache", lambda: tmp_path / "cache" / "faces")
    return lambda *words: CliRunner().invoke(evaluate, list(map(str, words)), catch_exceptions=False)


def test_json_has_one_object_for_each_method(run, people, tmp_path):
    done = run(people, "--method", "exemplar", "--method", "graph", "--json", "--csv", tmp_path / "out.csv")
    results = [json.loads(line) for line in done.stdout.splitlines()]
    assert [(result["method"], result["rank1"]) for result in results] == [("exemplar", 1), ("graph", 1)]
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as file:
        assert [(row["method"], row["probes"]) for row in csv.DictReader(file)] == [
            ("exemplar", "40"),
            ("graph", "40"),
        ]
    assert str(tmp_path / "cache" / "faces") in done.stderr


def test_strangers_in_a_manifest_make_it_an_open_set(run, people, tmp_path):
    rows = [(HOPPER, 1, "train"), (HOPPER, 2, "test"), (COLLINS, 1, "stranger")]
    text = "path,person,role\n" + "".join(
        f"{people / name / f'{n}.mp4'},{name},{role}\n" for name, n, role in rows
    )
    (tmp_path / "set.csv").write_text(text)
    done = run(tmp_path / "set.csv", "--method", "exemplar", "--no-cache")
    assert "protocol: open-set" in done.stdout
    assert "FALSE NAMES" in done.stdout
    assert not (tmp_path / "cache").exists()
    with pytest.raises(UsageError, match="also an input"):
        run(tmp_path / "set.csv", "--csv", tmp_path / "set.csv")
    assert (tmp_path / "set.csv").read_text() == text


@pytest.mark.parametrize(
    "words",
    ["--protocol timeline", "--truth t.csv", "--protocol photos --gallery-size 2", "--no-cache --cache c"],
)
def test_options_that_do_not_go_together(run, people, words):
    assert run(people, *words.split()).exit_code == 2


def test_the_command_imports_nothing_heavy_until_it_runs():
    code = "import sys, vfr.cli.evaluate; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
