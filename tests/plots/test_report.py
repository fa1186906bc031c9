from html.parser import HTMLParser

import numpy as np
import pytest

import dialin
from dialin.plots import methods, summary
from tests.plots.studies import MARKUP, STUDIES, gallery, several_kinds, walk


class Read(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.rows, self.text = [], [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))
        self.rows += [[]] * (tag == "tr")

    def handle_data(self, data):
        self.text += data
        if self.tags and self.tags[-1][0] in ("td", "th") and data.strip():
            self.rows[-1].append(data)


def test_the_report_is_one_file_with_everything(tmp_path):
    study = gallery(9, name=MARKUP)
    was = "ABCD"[study.trial(1).answer]
    study.correct(1, "tie")
    study.report(path := tmp_path / "report.html")
    page = Read(path)
    images = [attributes for tag, attributes in page.tags if tag == "img"]
    assert len(images) == 4 and all(image["alt"] and "onerror" not in image for image in images)
    assert all(each.get("src", each.get("href", "data:")).startswith("data:") for _, each in page.tags)
    assert "script" not in dict(page.tags)
    assert "95% interval" in page.text and "with answers from 3 people" in page.text
    best = study.best(MARKUP).params
    assert [MARKUP, "3", "not shown", f"{best['speed']:.4g} s", f"{best['bounce']:.4g}"] in page.rows
    assert ["1", "ada", "tie", was, "A"] in [row[:5] for row in page.rows]
    assert sum(row[0] == "9" for row in page.rows) == 4


@pytest.mark.parametrize(
    ("name", "expected"),
    [("no answer", "no answer yet"), ("all failed", "failed"), ("none within limits", "No result so far")],
)
def test_a_report_without_a_best_says_why(tmp_path, name, expected):
    STUDIES[name]().report(path := tmp_path / "report.html")
    assert expected in Read(path).text


def test_a_report_never_replaces_another_kind_of_file(tmp_path):
    (data := tmp_path / "walk.db").write_bytes(b"answers")
    with pytest.raises(dialin.Invalid, match=r"ends in \.html"):
        walk().report(data)
    with pytest.raises(dialin.Invalid, match="no folder"):
        walk().report(tmp_path / "missing" / "report.html")
    assert data.read_bytes() == b"answers"


@pytest.mark.parametrize(
    ("options", "said", "unsaid"),
    [
        (
            {"goal": "minimize", "feedback": dialin.Number(noise=0)},
            "log expected improvement under",
            "knowledge",
        ),
        ({"goal": "minimize"}, "knowledge gradient", "Thurstonian"),
        ({"feedback": dialin.YesNo()}, "expectation propagation", "improvement"),
        ({"feedback": dialin.Slider()}, "qEUBO", "shared by all"),
        ({"goal": {"a": "minimize", "b": "maximize"}}, "hypervolume", "qEUBO"),
        ({"goal": "minimize", "acquisition": "random"}, "at random", "knowledge"),
        ({"goal": "minimize", "acquisition": dialin.acquisition.UCB(3)}, "(weight 3)", "knowledge"),
        ({"goal": "minimize", "max_step": 0.1, "drift": True}, "more than 10%", "block"),
    ],
)
def test_the_methods_say_what_this_study_did(options, said, unsaid):
    study = dialin.Study({"x": (0, 1)}, seed=7, **options)
    answers = {"yes-no": lambda x: x > 0.4, "slider": lambda x: 0.5, "number": lambda x: x + 0.3 * random()}
    random = np.random.default_rng(0).normal
    for _ in range(12):
        trial = study.ask()
        answer = answers[trial.feedback.kind](trial.options[0]["x"])
        study.tell(trial, {"a": answer, "b": answer**2} if study.spec.named else answer)
    paragraph = methods.paragraph(study)
    assert "(seed 7)" in paragraph and said in paragraph and unsaid not in paragraph


def test_the_methods_claim_no_search_where_all_was_added():
    paragraph = methods.paragraph(walk())
    assert "14 trials were added" in paragraph and "were proposed by" not in paragraph
    assert "Some trials asked for the best of 2 options, or a rating" in methods.paragraph(several_kinds())


def test_answer_times_come_from_the_page_and_never_from_imports():
    study = dialin.Study({"x": (0, 1)}, feedback=dialin.YesNo())
    study.add({"x": 0.1}, True)
    assert summary.activity(study.trials)["time"] == ""
    for seconds in (2, 90, 600):
        study.tell(study.ask(), True, tags={"seconds": seconds})
    assert summary.activity(study.trials)["time"] == "1.5 min"
    assert 0 <= summary.seconds(study.tell(study.ask(), True, tags={"seconds": "soon"})) < 600
