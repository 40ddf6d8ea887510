import numpy as np
import pytest
from scipy import special, stats

from occamkit.lab.studies import regression
from occamkit.lab.studies.conjugate import RATES, SCALE, SHAPE, order_prior, posteriors


@pytest.mark.parametrize("rate", [1.0, 0.25])
def test_the_formulas_match_numerical_integration(rate):
    x = np.array([[1, 0.8], [1, -1.1], [1, 0.0], [1, 0.5]])
    y = np.array([0.3, -0.2, 0.0, 0.4])
    # A grid over ln(variance) and beta/sigma, for both orders. The slope of order 0 is zero.
    axis = np.linspace(-9, 9, 61)
    log_variance, *units = np.meshgrid(np.linspace(-9, 21, 101), axis, axis, sparse=True)
    sigma = np.exp(log_variance / 2)
    intercept = units[0] * sigma
    slope = np.array([0 * units[1] * sigma, units[1] * sigma])
    mass = stats.invgamma.pdf(sigma**2, SHAPE, scale=SCALE) * sigma**2
    mass = mass * stats.norm.pdf(units[0]) * stats.norm.pdf(units[1])
    mass = mass * order_prior(2)[:, None, None, None]
    losses = []
    for (_, covariate), response in zip(x, y, strict=True):
        loss = -stats.norm.logpdf(response, intercept + slope * covariate, sigma)
        losses.append((mass * loss).sum() / mass.sum())
        mass = mass * np.exp(-rate * loss)
    mass /= mass.sum()

    found = posteriors(x, y, np.array([rate]))
    assert found.losses[0] == pytest.approx(losses, rel=1e-6)
    assert found.weights[0] == pytest.approx(mass.sum(axis=(1, 2, 3)), rel=1e-6)
    means = [(mass * intercept).sum(), (mass * slope).sum()]
    assert found.coefficients[0] == pytest.approx(means, rel=1e-6)


def one_model_at_a_time(x, y, new_x, new_y, rate):
    """Each order's weight, the averaged coefficients, and the expected loss on a new row."""
    log_weights, means, losses = np.log(order_prior(len(new_x))), [], []
    for size in range(1, len(new_x) + 1):
        used, new = x[:, :size], new_x[:size]
        covariance = np.linalg.inv(np.eye(size) + rate * used.T @ used)
        mean = covariance @ (rate * used.T @ y)
        shape = SHAPE + rate * len(y) / 2
        scale = SCALE + (rate * ((y - used @ mean) ** 2).sum() + mean @ mean) / 2
        log_weights[size - 1] += np.linalg.slogdet(covariance)[1] / 2 - shape * np.log(scale)
        means.append(np.pad(mean, (0, len(new_x) - size)))
        misfit = (new_y - new @ mean) ** 2 * shape / scale + new @ covariance @ new
        losses.append((np.log(2 * np.pi * scale) - special.digamma(shape) + misfit) / 2)
    weights = special.softmax(log_weights)
    return weights, weights @ means, weights @ losses


@pytest.mark.parametrize(("covariates", "rows"), [(50, 100), (20, 8), (4, 2000), (4, 1)])
def test_the_sweep_matches_one_model_at_a_time(covariates, rows):
    x, y = regression.LinearTruth(covariates, 0.5).sample(rows, np.random.default_rng(rows))
    found = posteriors(x, y)
    for at in 0, 2, -1:
        weights, coefficients, _ = one_model_at_a_time(x, y, x[0], y[0], RATES[at])
        assert found.weights[at] == pytest.approx(weights, abs=1e-9)
        assert found.coefficients[at] == pytest.approx(coefficients, abs=1e-9)
        for row in 0, rows // 2, rows - 1:
            loss = one_model_at_a_time(x[:row], y[:row], x[row], y[row], RATES[at])[2]
            assert found.losses[at, row] == pytest.approx(loss, rel=1e-9)


@pytest.mark.parametrize("easy", [0.0, 0.7])
def test_the_risk_matches_a_large_sample(easy):
    source, coefficients = (
        regression.LinearTruth(5, easy),
        np.array([0.1, 0.2, 0.1, 0.0, 0.1, -0.1]),
    )
    x, y = source.sample(200_000, np.random.default_rng(0))
    for beta in coefficients, np.append(0, source.slopes):
        squares = 40 * (y - x @ beta) ** 2
        assert source.relative_risk(beta) == pytest.approx(
            squares.mean(), abs=4 * stats.sem(squares)
        )


def test_bayes_overfits_only_when_the_model_is_wrong(cli):
    study = cli("lab", "regression", "--rows", 100, "--trials", 16, "--jobs", 1, "--json").json
    found = {each["rule"]: each for each in study["results"]}
    assert study["verdict"].startswith("With 100 rows Bayes overfits")
    assert 2.3 < found["bayes"]["risk"] < 3.9
    assert found["safe"]["risk"] < 1.5
    assert found["safe"]["order"] < 5 < 25 < found["bayes"]["order"]
    assert found["safe"]["rate"] < 0.6 < found["safe-control"]["rate"]
    assert max(found["bayes-control"]["risk"], found["safe-control"]["risk"]) < 1.15


def test_the_jobs_do_not_change_the_result():
    one, two = (regression.run(30, 12, covariates=6, jobs=jobs).to_dict() for jobs in (1, 2))
    assert one == two


def test_the_verdict_follows_the_runs(cli):
    ran = cli("lab", "regression", "--rows", "1,100", "--trials", 2, "--p-easy", 0)
    assert ran.text.startswith("With 100 rows Bayes is not clearly worse")


@pytest.mark.parametrize(
    ("flag", "value", "cause"),
    [
        ("--rows", "2001", "2,000"),
        ("--covariates", "3", "from 4 to 200"),
        ("--covariates", "201", "from 4 to 200"),
        ("--p-easy", "1", "below 1"),
        ("--p-easy", "nan", "nan"),
        ("--seed", "-1", "seed"),
    ],
)
def test_bad_input_is_refused(cli, flag, value, cause):
    assert cli("lab", "regression", flag, value).refused(cause)
