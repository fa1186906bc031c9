"""A short run of benchmarks/durability/kills.py."""

import json
import subprocess
import sys

from benchmarks.durability import kills


def test_nothing_acknowledged_is_lost_or_doubled(database):
    command = [sys.executable, kills.__file__, "--kills", "6", "--writers", "3", "--storage", database]
    figures = json.loads(subprocess.check_output(command))
    assert figures["acknowledged"] > 0
    assert (figures["kills"], figures["lost"], figures["doubled"]) == (6, 0, 0)


def test_the_audit_notices_a_loss_and_a_double(tmp_path):
    study, _ = kills.connect(storage := str(tmp_path / "a.db"), "a")
    for _ in range(2):
        study.add({"x": 0.5}, 1)
    calls = [{"kind": "tell", "number": 1, "reply": 1}, {"kind": "tell", "number": 2, "reply": 3}]
    (notes := tmp_path / "notes.txt").write_text("\n".join(map(json.dumps, calls)), encoding="utf-8")
    assert kills.audit(storage, "a", [notes]) == {"acknowledged": 2, "lost": 1, "doubled": 1}
