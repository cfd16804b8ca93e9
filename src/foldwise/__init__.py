"""How far can a cross-validation number be from the true risk, and why?

The names in ``__all__`` are the public interface; every submodule is internal. They load on first
use, so that importing one submodule does not import the rest.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from foldwise.auditing.audit import audit
    from foldwise.auditing.results import Audit, Details, Difference, ModelAudit
    from foldwise.diagnostics.diagnostic import Diagnostic
    from foldwise.inference.certificate.certify import Certificate, certify
    from foldwise.inference.choice.choose import Choice, choose_k
    from foldwise.inference.comparison.compare import compare
    from foldwise.inference.comparison.result import Comparison
    from foldwise.inference.curve.curve import learning_curve
    from foldwise.inference.curve.forecast import Forecast
    from foldwise.inference.curve.result import LearningCurve
    from foldwise.inference.estimate.cross_validation import (
        CrossValidation,
        cross_val_predict,
        cross_validate,
    )
    from foldwise.inference.importance.importance import importance
    from foldwise.inference.importance.result import Importance
    from foldwise.inference.interval.result import RiskInterval
    from foldwise.inference.predictions.fitting import fit_folds, make_plan
    from foldwise.inference.predictions.predictions import Plan, Predictions
    from foldwise.inference.risk import risk_interval
    from foldwise.inference.segments.result import Segments
    from foldwise.inference.stability.beta import Stability, stability
    from foldwise.metrics.declared import make_score
    from foldwise.metrics.losses import make_loss

_EXPORTS = {
    "foldwise.auditing.audit": ["audit"],
    "foldwise.auditing.results": ["Audit", "Details", "Difference", "ModelAudit"],
    "foldwise.diagnostics.diagnostic": ["Diagnostic"],
    "foldwise.inference.certificate.certify": ["Certificate", "certify"],
    "foldwise.inference.choice.choose": ["Choice", "choose_k"],
    "foldwise.inference.comparison.compare": ["compare"],
    "foldwise.inference.comparison.result": ["Comparison"],
    "foldwise.inference.estimate.cross_validation": [
        "CrossValidation",
        "cross_val_predict",
        "cross_validate",
    ],
    "foldwise.inference.curve.curve": ["learning_curve"],
    "foldwise.inference.curve.forecast": ["Forecast"],
    "foldwise.inference.curve.result": ["LearningCurve"],
    "foldwise.inference.importance.importance": ["importance"],
    "foldwise.inference.importance.result": ["Importance"],
    "foldwise.inference.segments.result": ["Segments"],
    "foldwise.inference.interval.result": ["RiskInterval"],
    "foldwise.inference.predictions.fitting": ["fit_folds", "make_plan"],
    "foldwise.inference.predictions.predictions": ["Plan", "Predictions"],
    "foldwise.inference.risk": ["risk_interval"],
    "foldwise.inference.stability.beta": ["Stability", "stability"],
    "foldwise.metrics.declared": ["make_score"],
    "foldwise.metrics.losses": ["make_loss"],
}
__all__ = sorted(name for names in _EXPORTS.values() for name in names)


def __getattr__(name: str) -> Any:
    for module, names in _EXPORTS.items():
        if name in names:
            return getattr(import_module(module), name)
    raise AttributeError(f"module 'foldwise' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
