import pytest

import dialin


def test_a_transaction_inside_another_is_stored_with_it_or_not_at_all(tmp_path):
    study = dialin.Study({"x": (0, 1)}, goal="minimize", storage=tmp_path / "lab.db")
    trial = study.ask()
    with pytest.raises(KeyError), study.journal.writing():
        study.tell(trial, 1)
        assert study.trial(trial.id).answer == 1
        raise KeyError
    assert study.trial(trial.id).state == "pending"
    with study.journal.writing():
        study.tell(trial, 2)
        study.add({"x": 0.5}, 3)
    again = dialin.Study({"x": (0, 1)}, goal="minimize", storage=tmp_path / "lab.db")
    assert [each.answer for each in again.trials] == [2, 3]
