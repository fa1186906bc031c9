"""The HTTP API gives what Study gives, and refuses bad input without changing anything."""

import json

import pytest

import dialin
from dialin.web.common import shapes
from dialin.web.served import ServedStudy

SPACE = {"x": (0, 1), "shoe": ["flat", "spring"]}
POINT = {"x": 0.25, "shoe": "flat"}


@pytest.fixture
def api(client):
    def make(space=SPACE, **options):
        study = dialin.Study(space, name="s", seed=0, **(options or {"goal": "minimize"}))
        http = client(ServedStudy(study))

        def call(route, body=None, status=200, **keywords):
            method = "POST" if body is not None or "content" in keywords else "GET"
            reply = http.request(method, f"/api/studies/s/{route}".rstrip("/"), json=body, **keywords)
            assert reply.status_code == status, reply.text
            return reply.json()

        return study, call

    return make


def test_the_questions_are_those_of_the_same_study_in_python(api):
    study, call = api()
    twin = dialin.Study(SPACE, goal="minimize", seed=0)
    for _ in range(6):
        trial = call("ask", {})
        assert trial["params"] == twin.ask().params
        call(f"trials/{trial['id']}/answer", {"answer": trial["params"]["x"]})
        twin.tell(trial["id"], trial["params"]["x"])
    assert call("best?person=") == twin.best().to_json()
    assert call('best?fixed={"shoe": "flat"}') == twin.best(fixed={"shoe": "flat"}).to_json()
    assert call("predict", {"params": [POINT]}) == twin.predict([POINT]).to_json()
    assert call("promise", {"params": [POINT]}) == twin.promise([POINT]).tolist()
    assert call("trials") == [trial.to_json() for trial in study.trials]
    assert set(call("trials/1")) == set(shapes.Trial.model_fields)
    assert set(call("best")) == set(shapes.Estimate.model_fields)


def test_a_trial_can_end_in_every_way(api):
    study, call = api()
    assert [trial["id"] for trial in call("ask-many", {"n": 3, "person": "ann", "block": 2})] == [1, 2, 3]
    details = {"sd": 0.5, "cost": 3.0, "tags": {"day": 1}, "gradient": {"x": 2.0}}
    told = call("trials/1/answer", {"answer": 4, "params": POINT, **details})
    assert told.items() >= (details | {"params": POINT, "block": "2"}).items()
    call("trials/1/answer", {"answer": 4})
    assert call("trials/1/answer", {"answer": 5}, 409)["error"] == "Conflict"
    assert call("trials/1/correct", {"answer": 5})["earlier_answers"] == [4]
    assert call("trials/2/fail", {"reason": "fell"})["reason"] == "fell"
    assert call("trials/3/skip", {})["state"] == "skipped"
    assert call("undo", {"person": "ann"})["id"] == 3
    assert [trial.state for trial in study.trials] == ["answered", "failed", "pending"]
    call("trials/9", status=404)
    assert call("")["people"] == ["ann"]
    call("forget", {"person": "ann"})
    assert study.trials == []


def test_results_are_added_once_and_all_or_none(api):
    study, call = api()
    row = {"params": POINT, "answer": 1, "key": "a"}
    assert call("add", row) == call("add", row)
    rows = [{"params": POINT, "state": "failed"}, {"params": POINT, "answer": "high"}]
    assert "Row 2" in call("add-many", {"rows": rows}, 422)["detail"]
    assert len(study.trials) == 1
    assert call("add-many", {"rows": rows[:1]})[0]["state"] == "failed"


def test_ranges_fixed_values_and_exhaustion(api):
    _, call = api(goal="minimize", feedback=dialin.Number(noise=0))
    assert call("ranges", {"name": "x", "low": 0.5, "high": 0.5}) == call("ranges") == {"x": [0.5, 0.5]}
    assert call("ask", {"fixed": {"shoe": "spring"}})["params"] == {"x": 0.5, "shoe": "spring"}
    call("ask", {})
    for number in (1, 2):
        call(f"trials/{number}/answer", {"answer": number})
    assert call("ask", {}, 409)["error"] == "Exhausted"


def test_the_pareto_front(api):
    study, call = api({"x": (0, 1)}, goal={"a": "minimize", "b": "minimize"})
    for x in (0.1, 0.5, 0.9):
        call("add", {"params": {"x": x}, "answer": {"a": x, "b": 1 - x}})
    assert call("pareto") == [estimate.to_json() for estimate in study.pareto()] != []


def test_options_go_by_label_because_callers_may_count_from_one(api):
    study, call = api(feedback=dialin.BestOf(2))
    call("ask", {})
    call("trials/1/answer", {"answer": 1}, 422)
    call("add", {"params": [POINT, POINT | {"x": 1}], "answer": 1}, 422)
    assert call("trials/1/answer", {"answer": "B"})["answer"] == "B"
    call("trials/1/correct", {"answer": 0}, 422)
    assert study.trial(1).answer == 1
    slider = call("ask", {"feedback": "slider"})
    assert call("trials/2/line?steps=2") == [
        slider["options"][0],
        study.trial(2).at(0.5),
        slider["options"][1],
    ]


def test_json_as_matlab_and_curl_send_it(api):
    study, call = api()
    for body in (b"", b"[]", b"null", b'""', b'{"person": [], "fixed": []}', b"\xef\xbb\xbf{}"):
        call("ask", content=body, headers={"Content-Type": "application/x-www-form-urlencoded"})
    call("trials/1/answer", {"answer": 0, "sd": [], "tags": [], "gradient": 2})
    assert (study.trial(1).answer, study.trial(1).gradient) == (0, {"x": 2})
    assert len(call("predict", {"params": POINT})["mean"]) == 1
    assert len(call("add-many", {"rows": {"params": POINT, "answer": 1}})) == 1


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ('{"answer": NaN}', "finite"),
        ('{"answer": 1e999}', "finite"),
        ('{"answer": true}', "finite"),
        ('{"answer": null}', "answer is missing"),
        ('{"answer": 1, "tags": {"a": Infinity}}', "finite"),
        ('{"answer": 1, "tags": {"a": "\\ud800"}}', "UTF-8"),
        ('{"answer": 1, "sdd": 1}', "sdd"),
        ('{"answer": ' + "9" * 400 + "}", "huge"),
        ('{"answer": ' + "9" * 5000 + "}", "JSON"),
        ('{"answer": 1, "tags": {"a": ' + "[" * 300 + "]" * 300 + "}}", "deep"),
        ("[" * 100_000, "JSON"),
        (b"\xff\xfe\xfd", "JSON"),
        ("answer=1", "JSON"),
        ("[1]", "The body"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_bad_body_is_explained_and_changes_nothing(api, body, words):
    study, call = api()
    study.ask()
    version = study.version
    assert words in call("trials/1/answer", content=body, status=422)["detail"]
    assert study.version == version


def test_no_value_in_any_field_is_a_server_error(client):
    study = dialin.Study(SPACE, goal="minimize", name="s", seed=0)
    study.add(POINT, 1.0)
    http = client(ServedStudy(study))
    good = {"answer": 1, "params": POINT, "n": 1, "name": "x", "low": 0, "high": 1, "key": "k" * 16}
    odd = [float("nan"), 10**400, -1, True, "", "\0", [[]], [None], {"x": [1]}, {"kind": []}, [{"x": {}}]]
    description = http.get("/openapi.json").json()
    for path, methods in description["paths"].items():
        if path.startswith("/api/studies") and (body := methods.get("post", {}).get("requestBody")):
            name = body["content"]["application/json"]["schema"]["$ref"].rpartition("/")[2]
            schema = description["components"]["schemas"][name]
            needed = {field: good.get(field) for field in schema.get("required", [])}
            for field in schema["properties"]:
                for value in odd:
                    text = json.dumps(needed | {field: value})
                    assert http.post(path.format(name="s", trial_id=1), content=text).status_code < 500


def test_a_database_that_is_down_is_503_until_it_is_back(client, postgres, postgres_url):
    http = client(ServedStudy(dialin.Study(SPACE, goal="minimize", name="s", storage=postgres_url)))
    http.post("/api/studies/s/ask")
    postgres.stop()
    try:
        refused = http.post("/api/studies/s/trials/1/answer", json={"answer": 1})
    finally:
        postgres.start()
    assert (refused.status_code, refused.json()["error"]) == (503, "StorageError")
    assert http.post("/api/studies/s/trials/1/answer", json={"answer": 1}).status_code == 200


def test_rough_trials_are_asked_and_the_real_thing_recommended(api):
    _, call = api({"x": (0, 1), "minutes": [1, 2, 10]}, goal="minimize", fidelity="minutes")
    assert call("ask", {})["params"]["minutes"] == 1
    call("trials/1/answer", {"answer": 3, "cost": 1.5})
    assert call("best")["params"]["minutes"] == 10
