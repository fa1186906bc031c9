import io
import math
import subprocess
import sys
import warnings

import matplotlib as mpl
import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text

import dialin
from dialin.plots import KINDS, summary
from tests.plots.studies import MARKUP, PLANE, STUDIES, filled, gallery, mixed, tradeoff, walk

EXACT = dialin.Number(noise=0)


def drawn(figure, label):
    """The x and y of the line or dots with that entry in the legend."""
    line = next(line for axes in figure.axes for line in axes.lines if line.get_label() == label)
    return np.array(line.get_xdata(), float), np.array(line.get_ydata(), float)


def words(figure):
    return [text.get_text() for text in figure.findobj(Text)]


@pytest.mark.parametrize("name", STUDIES)
def test_every_figure_of_every_study_draws(name):
    study = STUDIES[name]()
    options = {"mixed": {"width": 3.2}, "three objectives": {"theme": "dark"}}.get(name, {})
    for kind in KINDS:
        figure = study.plot(kind, **options)
        assert isinstance(figure, Figure) and figure.get_label()
        has_answers = any(trial.state == "answered" for trial in study.trials)
        if has_answers and kind in summary.kinds_for(study) and kind != "importance":
            assert figure.axes, f"{kind}: {figure.get_label()}"
            with warnings.catch_warnings(action="error"):  # such as a layout that does not fit
                figure.savefig(io.BytesIO(), format="raw", dpi=50)


@pytest.mark.parametrize(("goal", "record"), [("maximize", [50, 50, 80]), ("minimize", [50, 20, 20])])
def test_figures_have_the_users_sign_and_units(goal, record):
    study = dialin.Study({"dose": dialin.Real(10, 1000, log=True, unit="mg")}, goal=goal, feedback=EXACT)
    for dose, score in [(100, 50), (10, 20), (1000, 80)]:
        study.add({"dose": dose}, score)
    progress, model = study.plot("progress"), study.plot("model")
    assert drawn(progress, "Answer")[1].tolist() == [50, 20, 80]
    assert drawn(progress, "Best seen")[1].tolist() == record
    x, y = drawn(model, "Estimate")
    assert (x[[0, 60, -1]], y[[0, 60, -1]]) == (
        pytest.approx([10, 100, 1000]),
        pytest.approx([20, 50, 80], abs=1),
    )
    assert drawn(model, "Best")[1] == record[-1]
    assert model.axes[0].get_xscale() == "log" and "dose (mg)" in words(model)
    assert ("lower is better" in model.axes[0].get_title("left")) == (goal == "minimize")


def test_the_acquisition_is_under_the_model():
    study = walk()
    line = study.plot("model").axes[1].lines[0]
    assert line.get_ydata() == pytest.approx(study.promise([{"cadence": x} for x in line.get_xdata()]))


def test_the_plane_has_x_across_and_y_up():
    study = filled(
        {"a": dialin.Integer(1, 3), "b": [10, 20, 30, 40]}, lambda p, _: p["a"] + p["b"], 80, goal="maximize"
    )
    cells = study.plot("model", x="b", y="a").axes[0].collections[0].get_array()
    assert np.asarray(cells) == pytest.approx(np.add.outer([1, 2, 3], [10, 20, 30, 40]), abs=0.9)


def test_slices_pass_through_the_best_or_the_fixed_settings():
    study = filled(PLANE, lambda p, _: 10 * p["bounce"] - p["speed"], 20, goal="maximize")
    for fixed, bounce in [(None, study.best().params["bounce"]), ({"bounce": 0.2}, 0.2)]:
        x, y = drawn(study.plot("slices", parameters=["speed"], fixed=fixed), "Estimate")
        assert y == pytest.approx(10 * bounce - x, abs=0.15)


def test_a_conditional_parameter_is_sliced_where_it_exists():
    space = {"shadow": [False, True], "radius": dialin.Real(0, 10, when={"shadow": True})}
    study = filled(space, lambda p, _: p.get("radius", 20), 20, goal="maximize")
    assert study.best().params == {"shadow": False}
    x, y = drawn(figure := study.plot("model", x="radius"), "Estimate")
    assert y[20:-20] == pytest.approx(x[20:-20], abs=1)
    assert "radius\nwhen shadow is true" in words(figure)


def test_a_preferred_option_is_higher_whatever_the_goal():
    figure = gallery(people=[None], goal="minimize").plot("model", x="bounce")
    x, y = drawn(figure, "Estimate")
    assert abs(x[y.argmax()] - 0.3) < 0.2 and "higher is better" in figure.axes[0].get_title("left")


def test_each_person_has_their_own_figures():
    study = dialin.Study({"x": (0, 1)}, goal="maximize", pool=False)
    for x in np.linspace(0, 1, 6):
        study.add({"x": x}, 10 * x, person="up")
        study.add({"x": x}, 4 - 4 * x, person="down")
    assert drawn(study.plot("model", person="down"), "Estimate")[1][[0, -1]] == pytest.approx([4, 0], abs=0.5)
    assert drawn(study.plot(), "Mean over people")[1] == pytest.approx(2 + 3 * np.linspace(0, 1, 6))
    assert study.plot(person="nobody").get_label() == "There is no answer from 'nobody' yet."


def test_the_best_seen_keeps_within_the_limits():
    study = dialin.Study({"x": (0, 1)}, goal={"time": "minimize", "pain": "track"}, constraints=["pain <= 3"])
    for x, time, pain in [(0.1, 9, 1), (0.9, 2, 8), (0.5, 5, 2)]:
        study.add({"x": x}, {"time": time, "pain": pain})
    figure = study.plot()
    assert drawn(figure, "Best seen")[1].tolist() == [9, 5] and drawn(figure, "Past a limit")[1] == [2]


def test_the_pareto_plot_marks_what_nothing_beats():
    study = filled(
        PLANE,
        lambda p, _: {"cost": p["speed"], "joy": p["speed"] * p["bounce"]},
        goal={"cost": "minimize", "joy": "maximize"},
        feedback=EXACT,
    )
    results = [(trial.answer["cost"], trial.answer["joy"]) for trial in study.trials]
    front = [(c, j) for c, j in results if not any(cost < c and joy > j for cost, joy in results)]
    assert 1 < len(front) < len(results)
    assert sorted(zip(*drawn(study.plot("pareto"), "Unbeaten"))) == sorted(front)
    assert sorted(zip(*drawn(study.plot("pareto", x="joy"), "Unbeaten")[::-1])) == sorted(front)


def bars(study):
    axes = study.plot("importance").axes[0]
    widths = {round(bar.get_center()[1]): bar.get_width() for bar in axes.patches}
    return {label.get_text(): widths[row] for row, label in enumerate(axes.get_yticklabels())}


def test_importance_gives_the_sobol_indices():
    # On [-1, 1]³, a + 3ab has the variances 1/3 from a alone and 1 from a and b together.
    space = dict.fromkeys("abc", (-1, 1))
    study = filled(space, lambda p, _: 100 + p["a"] + 3 * p["a"] * p["b"], 60, goal="minimize")
    assert bars(study) == pytest.approx({"a": 1, "b": 0.75, "c": 0}, abs=0.04)
    study.set_range("b", 0, 0)
    assert bars(study) == pytest.approx({"a": 1, "b": 0, "c": 0}, abs=0.04)


def test_importance_weighs_listed_values_evenly_and_log_ranges_by_decade():
    # The variances are 2/3 for three even steps, and 16/12 for four decades.
    space = {"step": dialin.Integer(0, 2), "rate": dialin.Real(1e-4, 1, log=True)}
    study = filled(space, lambda p, _: p["step"] + math.log10(p["rate"]), 25, goal="maximize")
    assert bars(study) == pytest.approx({"step": 1 / 3, "rate": 2 / 3}, abs=0.03)


def test_equal_answers_say_nothing_of_importance():
    study = filled(PLANE, lambda *_: 3, 8, feedback=dialin.Rating())
    assert "do not show" in study.plot("importance").get_label()


def test_names_stay_text():
    figure = mixed().plot("model", x=MARKUP)
    figure.draw_without_rendering()
    marked = [text for text in figure.findobj(Text) if "$" in text.get_text()]
    assert {MARKUP, "$a$", "$\\nope$"} <= set(words(figure))
    assert not any(text.get_parse_math() for text in marked)


def test_ticks_tell_close_values_apart():
    figure = filled({"x": (1e6, 1e6 + 0.01)}, lambda p, _: p["x"] - 1e6, 5, goal="minimize").plot("model")
    ticks = figure.axes[1].get_xticklabels()
    values = [float(tick.get_text().replace(",", "")) for tick in ticks]
    assert values == pytest.approx([tick.get_position()[0] for tick in ticks], abs=1e-6, rel=0)


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("progres", {}, "Did you mean 'progress'"),
        ("progress", {"x": "speed"}, "unknown name, 'x'"),
        ("model", {"x": "sped"}, "Did you mean 'speed'"),
        ("model", {"x": "speed", "y": "speed"}, "must be different"),
        ("model", {"outcome": "heet"}, "Did you mean 'heat'"),
        ("slices", {"parameters": "speed"}, "must be a list"),
        ("slices", {"fixed": {"speed": 9}}, "from 0.1 to 2"),
        ("pareto", {"y": "speed"}, "y has an unknown name"),
        ("progress", {"theme": "darc"}, "Did you mean 'dark'"),
        ("progress", {"width": 800}, "inches"),
    ],
)
def test_a_mistake_is_named(kind, options, message):
    with pytest.raises(dialin.Invalid, match=message):
        tradeoff().plot(kind, **options)


def test_drawing_changes_neither_the_next_question_nor_matplotlib():
    looked, alone, settings = walk(), walk(), mpl.rcParams.copy()
    assert looked.plot("model")._repr_png_()[0].startswith(b"\x89PNG")
    assert looked.ask().params == alone.ask().params
    assert mpl.rcParams.copy() == settings


def test_pyplot_loads_only_to_show_a_window():
    script = """if True:
        import os, sys, dialin
        os.environ["MPLBACKEND"] = "agg"
        study = dialin.Study({"x": (0, 1)}, goal="minimize")
        study.add({"x": 0.5}, 1)
        str(study)
        assert "matplotlib" not in sys.modules
        figure = study.plot()
        assert "matplotlib.pyplot" not in sys.modules
        figure.show()
        assert sys.modules["matplotlib.pyplot"].gcf() is figure
    """
    subprocess.run([sys.executable, "-W", "ignore", "-c", script], check=True)


def test_the_docstring_names_every_kind_of_figure():
    assert all(f'"{kind}"' in dialin.Study.plot.__doc__ for kind in KINDS)
