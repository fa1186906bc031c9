"""Every constant that was set by benchmark. Models and strategies read them from `TUNED`.

The latent function f has a standard deviation near 1, and distances are shares of a range.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

# A likeliest value, and the standard deviation of its log.
LogNormal = tuple[float, float]


@dataclass(frozen=True)
class Shape:
    """A prior for one parameter. With d, a depth or lengthscale goes by √d and a trend's variance by d."""

    depth: float
    bumps: LogNormal
    lengthscale: LogNormal
    # How far one lengthscale's log strays from the others'.
    unevenness: float
    # The variances of slopes, depth, quadratic and waves, and the standard deviation of their logs.
    trend: tuple[float, float, float, float]
    trend_log_sd: float
    noisier: float = 1
    # The warps that the evidence may choose from, as `Scale.of` takes them.
    warps: tuple[float, ...] = (-1.0, -0.1, 0.3)


@dataclass(frozen=True)
class Inference:
    """The model that says what the answers show. Sizes are standard deviations, with a slope's as 1."""

    curvature: tuple[float, float] = (0.5, 0.28)  # its mean, where a peak is expected, and its sd
    interaction: float = 0.5
    roughness: float = 0.3
    fineness: float = 0.6
    slab: float = 0.0
    compared_noise: LogNormal = (0.15, 1.0)
    measured_noise: LogNormal = (0.3, 1.5)
    # The signal and noise of each hypothesis that is weighed against chance, the noisiest first.
    compared_levels: tuple[tuple[float, float], ...] = ((1, 2.0), (1, 0.6), (1, 0.18), (1, 0.05))
    ranked_levels: tuple[tuple[float, float], ...] = ((0.25, 0.97), (0.7, 0.75), (1.5, 0.4), (2.5, 0.12))
    exact_levels: tuple[tuple[float, float], ...] = ((2.5, 0.025), (2.5, 0.003))
    bumpy_levels: tuple[tuple[float, float, float], ...] = (  # with a lengthscale
        (0.7, 0.3, 0.15),
        (1, 0.05, 0.3),
        (1, 1e-4, 0.2),
        (2, 1e-4, 0.7),
    )
    sharing: tuple[float, ...] = (0.95, 0.4)
    stratum_sd: float = 0.4
    # A second ideal-point model, which expects a few parameters to matter most: its `Ideal`'s two priors.
    unevenness: tuple[float, float] = (0.8, 0.4)
    coupling: tuple[float, float] = (-1.5, 1.3)
    checks_after: tuple[int, int] = (6, 30)  # answers for each parameter, and at most
    checks_every: int = 3
    checks_for: int = 60
    weighs_between: tuple[int, int] = (5, 30)  # answers
    weighs_with: tuple[int, int] = (4, 13)  # parameters
    information: float = 0.6  # in place of `Ideal`'s
    reaches: float = 0.5  # the sd of the log of each option's distance from the best
    odds_of_an_effect: float = 10
    odds_of_camps: float = 3
    camp_spreads: tuple[float, ...] = (0.05, 0.1, 0.18, 0.28)
    work: int = 1600  # of the sampler, in steps on few statements


@dataclass(frozen=True)
class Ideal:
    """The ideal-point model. Two random settings are typically a distance of 1 apart."""

    # The mean and sd of each scalar's normal prior, on the scale named.
    unevenness: tuple[float, float] = (-0.5, 0.7)  # log of the sd of the features' log weights
    sharpness: tuple[float, float] = (1.9, 0.55)  # log of β
    coupling: tuple[float, float] = (-0.4, 1.6)  # logit of the distance's share in mixtures of features
    bend: tuple[float, float] = (-1.5, 1.3)  # logit of λ / 2
    lapse: tuple[float, float] = (-3.3, 1.1)  # logit
    trust: tuple[float, float] = (2.0, 2.2)  # logit of the description's share of the distance
    prominence: tuple[float, float] = (0.7, 0.3)  # a described feature weighs as its variance to this power
    beyond: tuple[float, float] = (-5.0, 4.0)  # logit of the share of `farthest`
    farthest: float = 3.0  # in half ranges, that a favourite may lie past them
    rank: int = 5  # how many mixtures
    floor: float = 0.05
    usual_distance: float = 0.4  # where β is the sharpness
    overhang: float = 1.1  # a favourite may lie a little past the ranges, so the edges get their share
    found: float = 0.45  # over the parameters: how near the favourite to begin to look for another peak
    spare_after: int = 9  # answers for each parameter, before that
    doubts_advice: int = 3  # with up to this many parameters, that is done from the start after a hunch
    by_hand: float = 0.3  # how far around a favourite made by hand its maker is taken to have looked
    log_odds: float = 2.0  # for each parameter, against a Gaussian process, whose questions teach less
    advice_fades: float = 0.2  # how fast those odds build up, by answers, where the process has advice
    between_people: float = 0.2  # the sd of favourites' normal variables: about a tenth of a range
    most_between_people: float = 0.55  # further apart they may be camps, which wide questions must show
    tail_between_people: float = 0.7
    between_manners: float = 0.4  # the same, for how they weigh parameters and how sharply they choose
    decided_after: int = 120  # answers, when the choice between the two is made for good

    # Sampling. Within their bounds, there are fewer chains as places and unknowns grow.
    growth: float = 0.5
    chains: tuple[int, int] = (32, 96)
    work: int = 28000
    trajectories: int = 5
    leaps: int = 6
    kept: int = 4

    # Questions.
    layouts: int = 32
    radii: tuple[float, ...] = (0.7, 0.95, 1.25, 1.7)  # in distances to the favourite
    focus: tuple[int, ...] = (4, 8, 16)  # a direction's chance goes by its doubt to this power
    twist: float = 0.8  # how far a plane's corners lean into a third direction
    information: float = 0.15  # the weight of all that an answer tells, beside what it tells of the favourite
    damping: float = 0.05


@dataclass(frozen=True)
class Screens:
    """Choosing among a table's rows."""

    shape: Shape = Shape(0, (0.7, 0.4), (0.4, 0.5), 0.9, (2, 2, 0.3, 0.01), 1)
    ranks: float = 0.5  # the share of normal scores in what the model sees
    firm_for: int = 60  # results, before its hyperparameters are fitted
    firm_noise: float = 0.03
    daring: float = 0.8
    spread: int = 24  # each first trial is the furthest from the others among this many rows
    neighbours: int = 12
    confirm_at: int = 25  # results, when the best is repeated if nothing has been
    local_after: int = 8  # results


@dataclass
class Tuned:
    # Priors. A judgement says less than a number, so tastes get firmer ones.
    peaked: Shape = Shape(7, (0.6, 2.0), (0.24, 0.7), 0.5, (11, 30, 3.5, 0.003), 2.5)
    unshaped: Shape = Shape(2, (0.35, 1.5), (0.5, 0.7), 0.6, (4, 4, 1.5, 0.003), 2.5)
    table: Shape = Shape(0, (0.7, 1.5), (0.5, 0.5), 0.9, (2, 1, 0.3, 0.003), 3, 1, (-1, -0.1))
    peaked_taste: Shape = Shape(12, (0.8, 0.8), (0.27, 0.4), 0.4, (20, 20, 4, 0.003), 1.3)
    unshaped_taste: Shape = Shape(1, (0.8, 0.8), (0.27, 0.4), 0.4, (20, 4, 4, 0.003), 1.3)
    faint_taste: Shape = Shape(0, (0.2, 1.5), (0.33, 0.7), 0.5, (3, 0.25, 0.25, 0.005), 1.5, 3)
    level: Shape = Shape(0, (0.6, 1.5), (0.45, 0.6), 0.6, (12, 2, 2, 0.003), 2.5, warps=())
    graded_level: Shape = Shape(0, (1.2, 1.0), (0.35, 0.4), 0.5, (80, 8, 16, 0.003), 1.5)
    noises: tuple[LogNormal, ...] = ((0.04**2, 4), (1e-8, 4), (0.15**2, 1.2), (0.35**2, 1.2), (0.25**2, 1.2))
    offset_variance: LogNormal = (0.3, 2.5)
    odds_of_sharing: LogNormal = (12, 1.5)
    very_uneven: float = 1.5
    hunch_variance: float = 0.12  # the share of the doubt about the top that a hunch leaves
    overruling_sds: float = 1.3  # by which later answers must put other settings above a favourite
    hunch_log_odds: float = 0.5
    crowd_log_odds: float = 1.5  # that a person is like the others
    newcomer_sd: float = 0.15  # of how far a person goes along with the crowd
    drift_trials: int = 60  # as many count like the whole range of a parameter
    evened: float = 0.6  # how far a table's columns move to even spacing: they are crowded where it matters

    trace_power: float = 0.5  # of a mixture's parts

    ideal: Ideal = Ideal()
    screening: Screens = Screens()

    # Likelihoods.
    lapse: float = 0.04
    tie_width: float = 0.2
    rival_gaps: tuple[float, ...] = (-0.45, -0.15, 0.15, 0.45)  # what a slider's position was preferred to
    block_sd: float = 0.6
    bad_outliers: float = 0.01
    good_outliers: float = 3e-4  # a very good result is more often real: it is what the search is for
    outlier_variances: tuple[float, float] = (1.0, 100.0)  # a bad one still warns the search off a little
    outlier_gap: float = 2.0  # in ranges of the other results
    crash_gap: float = 1000  # likewise, beyond which bad results are set aside whatever the evidence

    # Fitting. A growth is the share by which the answers grow between two fits.
    exact_below: float = 0.05**2  # a noise variance, as a share of the results'
    smooth_kernel: bool = True
    second_start: bool = True
    fewest_judgements: int = 12
    fewest_for_choice: int = 5
    answers_per_rival: int = 55
    startling_sds: float = 4.0
    form_growth: float = 0.25
    late_form_growth: float = 0.4  # for numbers
    late_from: int = 22
    refit_growth: float = 0.14
    crowd_growth: float = 0.1
    crowd_refit_growth: float = 0.4
    level_widening: float = 1.5  # further, as trials crowd along a boundary and say little of its steepness
    widening: tuple[float, float] = (0.3, 5)  # of intervals, for judgements and for numbers

    # Feasibility: the least chance of keeping within the limits on outcomes.
    chance_if_measured: float = 0.01
    chance_if_unmeasured: float = 0.8  # crossing would teach nothing
    chance_of_a_start: float = 0.05
    chance_of_the_best: float = 0.95
    chance_if_cautious: float = 0.99
    cautious_step: float = 0.09  # the longest step out from a result
    stride: float = 0.7  # the share of that which the way to a discrete next value counts as
    most_hidden: float = 0.12  # the share of the room that a rise may have used unseen, in noise
    as_near: float = 1.4  # results within this many times the distance of the nearest count as near
    onset: float = 0.045  # an outcome may grow e-fold over this distance
    steepening: float = 2.5  # times the slope that the model foresees
    trust_in_a_start: float = 0.3  # its room, as a share, before it is run
    daily_room: float = 0.5  # of the least room that a block's trials have left, the next leaves this share
    failure_weight: float = 4  # a failure teaches little
    abandoned_after: int = 3  # later trials that have ended, plus twice those open
    pending_gaps: tuple[float, float] = (2e-3, 0.04)  # at least, and where results are noisy

    # Strategies.
    first_spread: int = 4
    inner: float = 0.6  # the first trials keep within this share of each range
    unadvised_every: int = 3
    fantasy_repeats: int = 4  # one noisy result seldom changes a decision, and several do
    looks_ahead: bool = True
    rough_opening: int = 2  # with `fidelity`, the first trials for each parameter are spread out
    opening_effort: float = 0.1  # and cost about this share of the real thing
    trial_overhead: float = 0.1  # added to each cost, or the cheapest level would be asked without end
    share_in_full: float = 0.2  # of the spending, at least, is on the real thing
    dearest_rough: float = 0.4  # a rough trial that costs more of the real thing's price saves too little
    fidelity_log_sd: float = 1.2  # of its lengthscale, beyond the others'
    settling: float = 0.3  # a rough result's error is taken to fall as this power of its effort
    daring: float = 0.7  # with few trials to spend, explore as if the sd were this share of itself
    hope_sds: float = 2.5
    behind: float = 0.3  # the reference point, in extents of the front, which makes its ends worth extending
    barred: float = 0.03  # a cautious trial that can get no further from the others goes sideways
    sideways_greed: float = 2.0
    straddle: float = 1.5  # widens the band in which a boundary is looked for
    tell_apart: float = 0.06  # closer options look alike
    gallery_widths: tuple[float, ...] = (1.5, 2.2, 3.3)
    near_best: float = 0.4  # far from the best, people tell options apart less well than the GP supposes
    line_reach: float = 3.0  # either way, in distances to the rival that the line aims at

    # Settled: the regret is under this share of a typical setting's, with this chance.
    settled_regret: float = 0.035
    settled_chance: float = 0.9
    settled_power: float = 1.4  # for an ideal point, regret is this power of the distance
    settled_misplaced: float = 0.02  # for a threshold: the share of the space expected on the wrong side

    inference: Inference = Inference()

    @contextmanager
    def changed(self, **changes: Any) -> Iterator[None]:
        """For an ablation. It holds for the whole process."""
        before = dict(vars(self))
        vars(self).update(vars(replace(self, **changes)))
        try:
            yield
        finally:
            vars(self).update(before)


TUNED = Tuned()
