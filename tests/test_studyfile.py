import pytest

import dialin
from dialin.studyfile import load

SPACE = "[space]\nx = { low = 0, high = 1 }\n"
STUDY = f'goal = "minimize"\n{SPACE}'


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Files go in a folder that is not the working one."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "lab").mkdir()

    def write(text, name="walk.toml"):
        (path := tmp_path / "lab" / name).write_bytes(text.encode())
        return path.relative_to(tmp_path)

    return write


def test_name_data_and_page(write):
    path = write("\ufeff" + (STUDY + '[page]\nquestion = "Hard?"\n').replace("\n", "\r\n"))
    file = load(path)
    file.study.add({"x": 0.5}, 3)
    assert (file.study.name, file.page, file.path) == ("walk", {"question": "Hard?"}, path.absolute())
    assert len(dialin.Study.open("lab/walk.db").trials) == len(dialin.Study.open(path).trials) == 1
    assert load(path, "other.db").study.trials == []
    assert dialin.Study.open("other.db").name == "walk"


def test_paths_are_relative_to_the_file(write):
    write("size;finish;notes\n1,5;matt;\n2,5;gloss;new\n", "stock.csv")
    top = 'goal = "minimize"\ncandidates = "stock.csv"\n'
    load(write(top + 'storage = "all.db"', "old.toml")).study.add({"size": 1.5, "finish": "matt"}, 1)
    for source in ("old.toml", "all.db"):
        study = load(write(top + f'learn_from = ["{source}"]')).study
        assert study.ask().params in [{"size": 1.5, "finish": "matt"}, {"size": 2.5, "finish": "gloss"}]


def test_arms_make_an_ab_test(write):
    test = load(write('arms = ["A", "B"]', "ads.toml")).study
    assert test.assign("visitor") in ("A", "B")
    with pytest.raises(dialin.Invalid, match="Did you mean 'window'"):
        load(write('arms = ["A", "B"]\nwindwo = 3', "ads.toml"))


def test_an_edit_takes_effect_if_it_fits(write):
    load(write(STUDY)).study.add({"x": 0.5}, 3)
    assert load(write(STUDY.replace("low = 0, high = 1", "low = 2, high = 3"))).study.ask().params["x"] >= 2
    with pytest.raises(dialin.Invalid, match=r"walk\.toml.*goal"):
        load(write(STUDY.replace("minimize", "maximize")))


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("gaol = 1\n" + SPACE, "Did you mean 'goal'"),
        ("goal = minimize\n" + SPACE, "line 1"),
        (STUDY + "y = { low = 2ms, high = 9ms }", r"line 4.*y = \{ low = 2ms.*unit"),
        (STUDY + 'feedback = { kind = "rating", low = 1, high = 5 }', r"feedback is inside \[space\]"),
        (STUDY + "start = [{ x = 0.5 }]", r"start is inside \[space\]"),
        (STUDY + "max_step = { x = 0.5 }", r"max_step is inside \[space\]"),
        (STUDY + "start = { low = 2, high = 1 }", "Parameter start: low"),
        ("zzz = 1\n" + STUDY, "Use one of .*'candidates'"),
        ('goal = "minimize"', r"\[space\]"),
        (STUDY + "seed = 3", r"seed is inside \[space\]"),
        (STUDY + 'constraints = ["x < 0.5"]', r"constraints is inside \[space\]"),
        (STUDY + '[page]\nconstraints = ["x < 0.5"]', r"constraints is inside \[page\]"),
        ('learn_from = ["walk.toml"]\n' + STUDY, "leads back"),
        ("storage = 3\n" + STUDY, "storage must be"),
        ("page = 3\n" + STUDY, "page must be"),
        ('candidates = "a.csv"\n' + STUDY, "one of"),
    ],
)
def test_a_bad_file_is_refused_and_leaves_no_database(write, text, says):
    with pytest.raises(dialin.Invalid, match=says):
        load(path := write(text))
    assert list(path.parent.iterdir()) == [path]
