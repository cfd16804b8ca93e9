"""`audit`, step by step."""

import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
from sklearn import config_context

from foldwise.auditing import checks, given, models
from foldwise.auditing.data import Data, gather
from foldwise.auditing.measure import AuditContext, cross_validate
from foldwise.auditing.results import Audit, Difference
from foldwise.auditing.scoring import AT_THRESHOLD, asked_scores, check_outputs, task_for
from foldwise.cv.estimators import offers
from foldwise.cv.leakage import LeakError
from foldwise.cv.problem import Options
from foldwise.cv.refit import executing
from foldwise.cv.rows import check_count
from foldwise.diagnostics.diagnostic import unsaid
from foldwise.display.wording import describe, listing, option, quote
from foldwise.inference.compare import about_fitted
from foldwise.inference.comparison import Comparison, check_baseline, rank
from foldwise.inference.interval import reported_limits
from foldwise.inference.segments import by_segment
from foldwise.metrics.losses import RowLoss, Task, brier, zero_one
from foldwise.metrics.scoring import positive_class
from foldwise.seeds import stream
from foldwise.tables.columns import MIN_ROWS


def audit(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    task: Task | None = None,
    loss: str | RowLoss | None = None,
    scoring: Any = None,
    k: int | None = None,
    level: float = 0.95,
    groups: Any = None,
    sample_weight: Any = None,
    time: Any = None,
    drop: Sequence[Any] = (),
    keep: Sequence[Any] = (),
    prepare: bool | None = None,
    max_rows: int | None = None,
    quick: bool = False,
    certify: bool = False,
    details: bool = False,
    random_state: int = 0,
    n_jobs: int | None = None,
    max_fits: int | None = None,
    repeats: int = 1,
    gap: Any = None,
    cache: str | os.PathLike | None = None,
    progress: bool | None = None,
    baseline: Any = None,
    margin: float | Mapping[str, float] = 0,
    threshold: float | None = None,
    by: Any = None,
    importance: bool = False,
    pos_label: Any = None,
    independent: bool = False,
) -> Audit:
    """Say how good a model is, how sure that is, which k to use, and whether it is stable.

    Parameters
    ----------
    estimator : estimator or name, or a list or dict of them
        A name, such as ``"ridge"`` or ``"forest"``, is a key of `foldwise.catalogue.KINDS`.
        Several models are compared on the same folds.
    X : DataFrame, array or sparse matrix
        A DataFrame may be raw, with text, dates and gaps.
    y : array of one target per row
        Rows whose target is missing are counted and left out.
    task : "classification" or "regression", optional
        By default that of the estimator; for a name, it is read from the scores and from `y`.
    loss, scoring
        As for `risk_interval`. The first score ranks the models. By default the loss does, and
        the scores that suit the task are shown beside it. Where one class has four fifths of the
        rows, the ROC AUC does, or failing that the balanced accuracy.
    k : int, optional
        As for `risk_interval`, but 5 by default for a very large table.
    groups, sample_weight, time : array or column name, optional
        As for `risk_interval`. A named column is no feature unless it is in `keep`.
    drop, keep : lists of column names
        Columns to leave out, and columns to use though they look like identifiers or free text.
    prepare : bool, optional
        Whether to impute, scale and encode inside each fold. By default a name is prepared for,
        and your own estimator only if it cannot fit the table as it is.
    max_rows : int, optional
        A larger table is sampled, with a warning. The default depends on the model.
    quick : bool
        Measure only the estimates and their intervals, and not stability or the choice of k.
    certify : bool
        Also give the proved limits of `certify` for the best model. The loss must be bounded.
    details : bool
        Also keep the held-out predictions, and measure the learning curve, the k-sweep and the
        most influential rows.
    level, random_state, n_jobs, progress, pos_label, independent, max_fits, repeats, gap, cache
        As for `risk_interval`. The last four apply to the fits of the estimate and of `importance`.
    baseline, margin
        As for `compare`. A name in the catalogue that is not among the models is added to them.
        The models pass only if they do so under every score in `scoring`.
    threshold : float, optional
        As for `risk_interval`, for the scores in `scoring`, which are then by default the balanced
        accuracy, recall, specificity and precision.
    by : column name, list of names or array, optional
        Also give the best model's score in each segment, as `Predictions.by` does. With a
        `baseline`, give the gains in each segment too, as `compare` does.
    importance : bool
        Also say what each column adds to the best model, which is refitted without each.

    Returns
    -------
    Audit
        It prints as the answer, then the warnings, then the details.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> result = audit("ridge", *load_diabetes(return_X_y=True))
    >>> result.task, result.stability, result.high < result.baseline
    ('regression', 'stable', True)
    """
    options = Options.among(locals())
    wanted, baseline = models.with_baseline(models.name_models(estimator), baseline)
    for each in [0, *margin.values()] if isinstance(margin, Mapping) else [margin]:
        check_baseline(baseline, each, wanted)
    task = task or models.task_of(*wanted.values()) or task_for(scoring, loss)
    options = replace(options, task=task)
    if threshold is not None and scoring is None:
        options = replace(options, scoring=AT_THRESHOLD)
    # The lines of a file of predictions may be repeats, so they are not yet rows to look at.
    is_given = all(isinstance(each, given.Given) for each in wanted.values())
    data = gather(X, y, replace(options, independent=independent or is_given), drop, keep, by)
    data = replace(data, options=replace(data.options, independent=independent))
    estimators = {} if is_given else models.build(wanted, data.task)
    if is_given:
        predictions, data = given.read(wanted, data)
        for name, model in predictions.items():
            remedy = (
                "give a column of numbers from 0 to 1. Labels can be judged by --scoring recall, "
                "and a marker by --scoring roc_auc"
            )
            check_outputs(quote(name), {"predict", *model.outputs}.__contains__, data, remedy)
    margins = _margins(margin, data, scoring is not None and baseline is not None)
    used = data if is_given else _sample(data, estimators, max_rows)
    # Inside this context, `progress=False` holds for every step.
    silence = executing(0, progress=False if progress is False else None)
    with warnings.catch_warnings(record=True, action="default") as caught, silence:
        fits = {}
        for name, each in estimators.items():
            prepared = True if prepare is None and models.in_catalogue(wanted[name]) else prepare
            fits[name] = _fit(name, each, data, used, prepared, len(wanted) > 1)
            _check_questions(fits[name], used, len(wanted), importance, certify)
        # The fits above have checked the parameters.
        with config_context(skip_parameter_validation=True):
            if fits:
                predictions = cross_validate(fits, used)
            # A margin is in the units of the leading score, so the data must not choose that.
            context = AuditContext(used, fits, predictions, quick, loss is not None or bool(margin))
            result = _rank_models(context, data, _compare(context, baseline, margins), details)
            result = _ask_of_the_best(result, context, importance, certify)
    return _with_doubts(result, context, data, estimators, caught)


def _margins(margin: Any, data: Data, is_gate: bool) -> dict[str, float]:
    """By the scores on which the models are compared, the leading one first.

    A score that has an ideal value, as a calibration slope has, shows no gains.
    """
    loss, scores = asked_scores(data)
    scores = scores or loss
    names = [
        name for i, name in enumerate(scores) if not i or (is_gate and scores[name].target is None)
    ]
    if not isinstance(margin, Mapping):
        return dict.fromkeys(names, margin)
    if unknown := [name for name in margin if name not in names]:
        raise ValueError(
            f"{option('margin')} names {listing(unknown)}, but the gate is on {listing(names)}"
        )
    return {name: margin.get(name, 0) for name in names}


def _sample(data: Data, estimators: dict[str, Any], max_rows: int | None) -> Data:
    """As many of the rows as the slowest model's budget allows."""
    if max_rows is None:
        max_rows = min(models.budget_of(each, data.width).rows for each in estimators.values())
    check_count(option("max_rows"), max_rows, MIN_ROWS)
    return data.on_rows(data.sample(max_rows, stream(data.options.random_state, "audit", "rows")))


def _fit(
    name: str, estimator: Any, data: Data, used: Data, prepare: bool | None, has_rivals: bool
) -> models.Fitted:
    """Fit the `used` rows, and refuse a leak. Of several models, only some may profit from one."""
    remedy = "choose a model with predict_proba, such as logistic, forest or boosting"
    check_outputs(name, partial(offers, estimator), data, remedy)
    rng = stream(data.options.random_state, "audit", "dense")
    try:
        fitted = models.fit_to_all(name, estimator, used, prepare)
        for dense in data.dense_samples(len(used.y), rng):
            models.on_inputs(estimator, dense, fitted.inputs)
    except LeakError as error:
        raise LeakError(f"for {quote(name)}, {error}" if has_rivals else str(error)) from None
    return fitted


def _check_questions(
    fitted: models.Fitted, data: Data, n_models: int, importance: bool, certify: bool
) -> None:
    """Refuse, before the long work, what cannot be answered for this model."""
    problem = fitted.problem
    judge, *_ = problem.scores(data.options).values()
    if importance or n_models > 1:
        judge.check_has_gains()
    if importance:
        models.columns_of(fitted, data)
    if certify and (problem.time is not None or data.options.sample_weight is not None):
        raise ValueError(
            f"{option('certify')} cannot go with {option('time')} or {option('sample_weight')}: "
            "its proof needs independent rows of equal weight"
        )
    if certify and problem.loss.function not in (zero_one, brier):
        raise ValueError(
            f"{option('certify')} needs a bounded loss, zero_one or brier, not the "
            f"{describe(problem.loss.name)}. If you know its range, pass that to foldwise.certify "
            "as `bounds`"
        )


def _compare(
    context: AuditContext, baseline: Any, margins: dict[str, float]
) -> dict[str, Comparison]:
    """The models on the same folds, under each score that has a margin."""
    options, found = context.options, {}
    for i, (score, margin) in enumerate(margins.items()):
        values = [own.scores[score] if i else own.judged for own in context.scored.values()]
        level, seed, segments = (
            float(options.level),
            int(options.random_state),
            context.data.segments,
        )
        found[score] = rank(context.predictions, values, level, seed, baseline, margin, segments)
    return found


def _rank_models(
    context: AuditContext, data: Data, compared: dict[str, Comparison], details: bool
) -> Audit:
    """Each model's figures, and how they compare. `data` has the rows before they were sampled."""
    options, scored, fits = data.options, context.scored, context.fits
    (_, comparison), *further = compared.items()
    examined, judged = (
        [context.examine(name, details) for name in scored],
        scored[comparison.best].judged,
    )
    useless = {} if all(each.inputs == "all" for each in fits.values()) else data.useless
    classes, groups = data.problem.classes, context.data.problem.group_labels
    constant, rival = context.loss_constant, context.score_constant
    losses = {name: own.loss for name, own in scored.items() if own.loss}
    first = next(iter(context.predictions.values()))
    return Audit(
        target=data.target,
        task=data.task,
        n_classes=None if classes is None else len(classes),
        n_rows=first.plan.n_distinct or len(data.y),
        n_rows_used=first.plan.n_distinct or len(context.data.y),
        n_rows_without_target=data.n_without_target,
        n_groups=None if groups is None else len(np.unique(groups)),
        columns=[str(name) for name in data.table if name not in useless] if fits else [],
        dropped={str(name): str(reason) for name, reason in (data.set_aside | useless).items()},
        seed=int(options.random_state),
        quick=context.quick,
        weighted=options.sample_weight is not None,
        positive_class=positive_class(
            options.scoring, data.y, classes, options.threshold, options.pos_label, first.positive
        ),
        judged_by=None if judged is scored[comparison.best].loss else judged.score.name,
        contested_by=context.contest[1].values.score.label,
        baseline=None if constant is None else constant.values.estimate,
        baseline_rule=None if constant is None else constant.rule,
        score_baseline=None if rival is None else (rival.values.estimate, rival.rule),
        models=examined,
        differences=[
            Difference(a, b, *reported_limits(losses[a] - losses[b], comparison.level))
            for a, b in combinations(losses, 2)
        ],
        comparison=comparison,
        further=dict(further),
        threshold=options.threshold,
        methods=comparison.methods if len(examined) > 1 else comparison.selected.methods,
    )


def _ask_of_the_best(
    result: Audit, context: AuditContext, importance: bool, certify: bool
) -> Audit:
    """Its score in each segment and period, what each column adds to it, and its proved limits."""
    best, judge = result.best, context.scored[result.best].judged.score
    return replace(
        result,
        segments={
            column: by_segment(context.predictions[best], segments, judge, result.level)
            for column, segments in context.data.segments.items()
        },
        periods=context.periods(best),
        importance=context.importance(best) if importance else None,
        certificate=context.certificate(best) if certify else None,
    )


def _with_doubts(
    result: Audit,
    context: AuditContext,
    data: Data,
    estimators: dict[str, Any],
    caught: list[warnings.WarningMessage],
) -> Audit:
    """The warnings and notes of every step, each once, and the gravest of them as cautions."""
    about_data = checks.doubts_about(data, result.seed, has_features=bool(estimators))
    about_data += unsaid(checks.about_rare_classes(result, data), about_data)
    about_intervals = checks.about_intervals(result, is_unasked=data.options.scoring is None)
    about_models = list(checks.about_models(result, context.fits, context.data))
    diagnostics = [
        *checks.rows_left_out(data, context.data),
        *about_data,
        *about_intervals,
        *about_models,
        *checks.about_segments(result),
        *context.diagnostics,
        *(about_fitted(estimators) if len(estimators) > 1 else ()),
    ]
    diagnostics += checks.relayed(caught, diagnostics)
    cautions = checks.cautions(about_data + about_models, about_intervals)
    return replace(result, cautions=cautions, diagnostics=list(dict.fromkeys(diagnostics)))
