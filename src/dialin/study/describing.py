"""The calls by which a `Study` learns what its settings look or sound like."""

import copy
from collections.abc import Callable, Iterable
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np

from dialin.errors import Conflict, Invalid, listed, shown, whole
from dialin.records import Description
from dialin.space import Params
from dialin.study.journal import Journal

if TYPE_CHECKING:
    from dialin.study.engine import Engine

FEWEST_SAMPLES, MAX_SAMPLES = 20, 1000


class Describing:
    journal: Journal

    if TYPE_CHECKING:

        @property
        def engine(self) -> Engine: ...

    def describe(self, function: Callable[..., Any], samples: int = 300) -> Description:
        """Learn what settings look or sound like, so that comparisons are asked and read by that.

        A summary is stored, so later calls and other processes do not need the function. Where answers
        disagree with the description, it loses its weight. A later one replaces it.

        Args:
            function: takes the settings as keywords, and returns a look, as `dialin.descriptions.summarise`
                takes it: numbers, an image, an animation or a sound. None leaves those settings out.
            samples: how many legal settings it is called on, from 20 to 1,000.

        Returns:
            The `Description`.

        Raises:
            Invalid: as for `add_description`. Nothing is stored then, nor if the function raises.

        Example:
            >>> study = dialin.Study({"width": (1, 4), "height": (1, 4)}, feedback=dialin.BestOf(4))
            >>> study.describe(lambda width, height: [width * height, width / height], samples=60).features
            2
        """
        if not callable(function):
            raise Invalid(f"describe needs a function of the settings; got {shown(function)}.")
        settings = self.settings_to_describe(samples)
        return self.add_description(settings, (function(**params) for params in settings))

    def settings_to_describe(self, samples: int = 300) -> list[Params]:
        """Legal settings from all over the space, to render elsewhere for `add_description`.

        Args:
            samples: how many, from 20 to 1,000. A small space gives each of its settings once.

        Example:
            >>> len(dialin.Study({"x": (0, 1)}, feedback=dialin.BestOf(2)).settings_to_describe(50))
            50
        """
        count, history = whole("samples", samples, FEWEST_SAMPLES, MAX_SAMPLES), self.journal.snapshot()
        region = self.engine.modeller(history).frame.region(history.ranges())
        from dialin.models.frame import distinct

        rng = np.random.default_rng(history.spec.seed)
        every = region.everything
        rows = distinct(region.sample(2 * count, rng)) if every is None else rng.permutation(every)
        return region.decode(rows[:count])

    def add_description(self, settings: Iterable[Params], looks: Iterable[Any]) -> Description:
        """The second half of `describe`, for looks that were made elsewhere.

        Args:
            settings: 20 to 1,000 whole settings, or all of a smaller space's.
            looks: one for each, as `describe`'s function returns them.

        Returns:
            The `Description`.

        Raises:
            Invalid: there are too few, or a look cannot be read, or they differ in size.
            Conflict: the study was edited meanwhile.

        Example:
            >>> study = dialin.Study({"x": (0, 1)}, feedback=dialin.BestOf(2))
            >>> settings = study.settings_to_describe(30)
            >>> study.add_description(settings, [each["x"] ** 2 for each in settings]).samples
            30
        """
        history = self.journal.snapshot()
        frame = self.engine.modeller(history).frame
        # After the engine: threads that enter these packages by different modules can deadlock.
        from dialin.descriptions import summarise
        from dialin.gp.linalg import one_thread
        from dialin.taste.appearance import Appearance, main_axes

        given = [history.space.check("Each setting", p) for p in listed("settings", settings, MAX_SAMPLES)]
        if not isinstance(looks, Iterable):
            raise Invalid(f"looks must list one for each of the settings; got {shown(looks)}.")
        vectors = [None if look is None else summarise(look) for look in islice(looks, len(given) + 1)]
        if len(vectors) != len(given):
            raise Invalid(f"looks must list one for each of the {len(given)} settings.")
        kept = [params for params, vector in zip(given, vectors) if vector is not None]
        made, every = [v for v in vectors if v is not None], frame.region(history.ranges()).everything
        if len(kept) < (fewest := FEWEST_SAMPLES if every is None else min(len(every), FEWEST_SAMPLES)):
            raise Invalid(f"A description needs the looks of {fewest} settings or more; got {len(kept)}.")
        if len(sizes := sorted(set(map(len, made)))) > 1:
            raise Invalid(f"All looks must be of one kind and size; got {sizes[0]} and {sizes[-1]} numbers.")
        with one_thread():
            axes = main_axes(np.array(made)).round(5)
            appearance = Appearance.fit(frame.inputs(history.space.encode(kept)), axes)
        with self.journal.writing() as entry:
            if entry.history.spec.to_json() != history.spec.to_json():
                raise Conflict("The study was edited while it was being described. Describe it again.")
            entry.append(
                "described",
                features=len(appearance.variance) if appearance else 0,
                explained=round(appearance.explained, 2) if appearance else 0.0,
                settings=kept,
                looks=axes.tolist(),
            )
            assert entry.history.description is not None
            return copy.deepcopy(entry.history.description)

    @property
    def description(self) -> Description | None:
        """The `Description` in force. None before `describe`, and after an edit that it does not fit."""
        with self.journal.reading() as history:
            return copy.deepcopy(history.description)
