"""GPyOpt's models. Their inputs have a column for each level of a categorical variable."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from dialin import gp
from dialin.errors import Error, NotFound, finite, whole
from dialin.gp.linalg import Array
from dialin.gpyopt.errors import ignore, refuse
from dialin.gpyopt.experiment_design import fresh_seed

if TYPE_CHECKING:
    from dialin.gpyopt.bridge import Bridge

_NUDGE = 1e-6


class BOModel:
    """A subclass gives `updateModel`, `predict` and `get_fmin`, and proposals then follow it."""

    MCMC_sampler = False
    analytical_gradient_prediction = False

    def updateModel(self, X_all: Array, Y_all: Array, X_new: Array | None, Y_new: Array | None) -> None:
        raise NotImplementedError

    def predict(self, X: ArrayLike) -> tuple[Array, Array]:
        """The mean and the standard deviation, as columns."""
        raise NotImplementedError

    def get_fmin(self) -> float:
        raise NotImplementedError

    def predict_withGradients(self, X: ArrayLike) -> tuple[Array, Array, Array, Array]:
        X = np.atleast_2d(X)
        return (
            *self.predict(X),
            slopes(lambda x: self.predict(x)[0], X),
            slopes(lambda x: self.predict(x)[1], X),
        )


def slopes(function: Callable[[Array], Array], x: Array) -> Array:
    """Central differences of a function that gives a column."""
    steps = _NUDGE * np.maximum(abs(x).max(0), 1e-3)
    return np.hstack([(function(x + h) - function(x - h)) / (2 * h.sum()) for h in np.diag(steps)])


class GPModel(BOModel):
    """GPyOpt's Gaussian process. In an optimiser it predicts with dialin's own model; alone, with `gp.fit`.

    Args:
        kernel: One from `dialin.gp`, which then makes the proposals too. GPy's are ignored, with a warning.
        exact_feval: Results have no noise.
        noise_var, optimize_restarts, ARD: For the plain fit, which is made only when it is read.
        max_iters: 0 keeps the hyperparameters as given.
        optimizer, num_inducing, verbose, mean_function: They have no effect.

    Raises:
        InvalidConfigError: `sparse` is not offered.

    Example:
        >>> import numpy as np, dialin.gpyopt as GPyOpt
        >>> model, x = GPyOpt.models.GPModel(exact_feval=True), np.arange(5.0)[:, None]
        >>> model.updateModel(x, 2 * x, None, None)
        >>> mean, sd = model.predict(np.array([[1.5]]))
        >>> print(mean.round())
        [[3.]]
    """

    analytical_gradient_prediction = True
    surrogate: Any = None

    def __init__(
        self,
        kernel: Any = None,
        noise_var: float | None = None,
        exact_feval: bool = False,
        optimizer: str = "bfgs",
        max_iters: int = 1000,
        optimize_restarts: int = 5,
        sparse: bool = False,
        num_inducing: int = 10,
        verbose: bool = True,
        ARD: bool = False,
        mean_function: Any = None,
    ) -> None:
        if sparse:
            refuse("sparseGP")
        if kernel is not None and not isinstance(kernel, gp.Kernel):
            ignore(
                "kernel",
                "GPy's kernels cannot be used. Pass one from dialin.gp, or leave the choice to dialin.",
            )
            kernel = None
        if mean_function is not None:
            ignore("mean_function", "Subtract it from the results instead.")
        self.kernel, self.exact_feval, self.ARD = kernel, bool(exact_feval), ARD
        self.noise_var = None if noise_var is None else abs(finite("noise_var", noise_var))
        self.max_iters = whole("max_iters", max_iters, 0)
        self.optimize_restarts = whole("optimize_restarts", optimize_restarts, 0, 1000)
        self.model: Posterior | None = None

    @property
    def follows_engine(self) -> bool:
        """False where the script has settled the model itself."""
        return self.kernel is None and self.max_iters > 0 and type(self) in (GPModel, RFModel)

    def updateModel(
        self, X_all: Array, Y_all: Array, X_new: Array | None = None, Y_new: Array | None = None
    ) -> None:
        self.model = Posterior(self, np.array(X_all, float), np.array(Y_all, float).reshape(-1, 1))

    @property
    def _posterior(self) -> "Posterior":
        if self.model is None:
            raise NotFound(
                "The model has no data yet. Call run_optimization or suggest_next_locations first."
            )
        return self.model

    def predict(self, X: ArrayLike, with_noise: bool = True) -> tuple[Array, Array]:
        mean, variance = self._posterior.predict(X, include_likelihood=with_noise)
        return mean, np.sqrt(variance)

    def predict_covariance(self, X: ArrayLike, with_noise: bool = True) -> Array:
        return self._posterior.predict(X, full_cov=True, include_likelihood=with_noise)[1]

    def get_fmin(self) -> float:
        return float(self._posterior.at_data[0].min())

    def get_model_parameters(self) -> Array:
        fitted = self._posterior.regression
        return np.append(np.exp(fitted.kernel.logs), fitted.noise**2)[None]

    def get_model_parameters_names(self) -> list[str]:
        kernel = self._posterior.regression.kernel
        names, scales = [f"kernel[[{i}]]" for i in range(len(kernel.logs))], len(kernel.logs) - 1
        if kind := {gp.Matern: "Mat52", gp.RBF: "rbf"}.get(type(kernel)):  # type: ignore[arg-type]
            names = [
                f"{kind}.variance",
                *(f"{kind}.lengthscale" + f"[[{i}]]" * (scales > 1) for i in range(scales)),
            ]
        return [f"GP_regression.{name}" for name in [*names, "Gaussian_noise.variance"]]


class RFModel(GPModel):
    """A random forest in place of the GP. It takes the keywords of scikit-learn's."""

    def __init__(self, **keywords: Any) -> None:
        try:
            from sklearn.ensemble import RandomForestRegressor
        except ModuleNotFoundError:
            raise Error(
                'This needs scikit-learn. In your clone of dialin, run: pip install ".[sklearn]"'
            ) from None
        super().__init__()
        self.surrogate = RandomForestRegressor(**{"n_estimators": 30} | keywords)


class Posterior:
    """What scripts use of GPy's regression, which they reach as `model.model`."""

    def __init__(self, owner: GPModel, X: Array, Y: Array) -> None:
        self._owner, self.X, self.Y, self.input_dim = owner, X, Y, X.shape[1]
        # The study that proposes, and the centre and spread that turn its units into those of Y.
        self.engine: tuple[Bridge, float, float] | None = None

    @cached_property
    def regression(self) -> gp.Regression:
        """GPyOpt's own model of these data. It is fitted only if something reads it."""
        owner, learn = self._owner, self._owner.max_iters > 0
        guess = np.sqrt(0.01 * self.Y.var() if owner.noise_var is None else owner.noise_var)
        return gp.fit(
            self.X,
            self.Y,
            owner.kernel or gp.Matern(np.ones(self.input_dim if owner.ARD else 1)),
            restarts=max(owner.optimize_restarts - 2, 0),  # two starts are always made
            noise=1e-3 if owner.exact_feval else None if learn else guess,
            noise_guess=guess,
            mean=0.0,
            learn=learn,
        )

    def _latent(self, X: Array) -> tuple[Array, Array]:
        if self.engine is None:
            return self.regression.predict(X)
        bridge, centre, spread = self.engine
        rows, (mean, sd) = bridge.space.zip_inputs(X), np.empty((2, len(X)))
        inside = bridge.space.in_range(rows)
        found = bridge.predict(rows[inside])
        mean[inside], sd[inside] = (found.mean - centre) / spread, found.sd / spread
        if not inside.all():
            mean[~inside], sd[~inside] = self.regression.predict(X[~inside])
        return mean, sd

    @cached_property
    def at_data(self) -> tuple[Array, Array]:
        return self._latent(self.X)

    @cached_property
    def _noise_variance(self) -> float:
        if self.engine is None:
            return self.regression.noise**2
        mean, sd = self.at_data  # at the fitted noise, this average equals it
        return 0.0 if self._owner.exact_feval else float(np.mean((self.Y[:, 0] - mean) ** 2 + sd**2))

    def predict(
        self, Xnew: ArrayLike, full_cov: bool = False, include_likelihood: bool = True
    ) -> tuple[Array, Array]:
        """The mean and the variance."""
        X = np.array(Xnew, float, ndmin=2)
        X = X.T if self.input_dim == 1 and np.ndim(Xnew) == 1 else X
        mean, sd = self._latent(X)
        noise = self._noise_variance if include_likelihood else 0.0
        if not full_cov:
            return mean[:, None], sd[:, None] ** 2 + noise
        stretch = sd / self.regression.predict(X)[1]  # a study tells only of one point at a time
        return mean[:, None], self.regression.covariance(X) * np.outer(stretch, stretch) + noise * np.eye(
            len(X)
        )

    def predict_noiseless(self, Xnew: ArrayLike, full_cov: bool = False) -> tuple[Array, Array]:
        return self.predict(Xnew, full_cov, include_likelihood=False)

    def posterior_samples_f(self, X: ArrayLike, size: int = 10) -> Array:
        """Points by 1 by draws."""
        (mean, variance), (plain_mean, plain_sd) = self.predict_noiseless(X), self.regression.predict(X)
        standard = (self.regression.sample(X, size, fresh_seed()) - plain_mean) / plain_sd
        return np.asarray(mean + np.sqrt(variance) * standard.T)[:, None]

    def plot(self, *_: Any, **__: Any) -> None:
        self.regression.plot()

    plot_density = plot

    def __str__(self) -> str:
        return self.regression.summary()
