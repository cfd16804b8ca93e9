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
    from foldwise.inference.choose_k import Choice, choose_k
    from foldwise.inference.compare import compare
    from foldwise.inference.comparison import Comparison
    from foldwise.inference.cross_validation import (
        CrossValidation,
        cross_val_predict,
        cross_validate,
    )
    from foldwise.inference.fitting import fit_folds, make_plan, risk_interval
    from foldwise.inference.importance import Importance, importance
    from foldwise.inference.interval import RiskInterval
    from foldwise.inference.learning_curve import Forecast, LearningCurve, learning_curve
    from foldwise.inference.plan import Plan
    from foldwise.inference.predictions import Predictions
    from foldwise.inference.segments import Segments
    from foldwise.inference.stability import Stability, stability
    from foldwise.metrics.general import make_score
    from foldwise.metrics.losses import make_loss

_EXPORTS = {
    "foldwise.auditing.audit": ["audit"],
    "foldwise.auditing.results": ["Audit", "Details", "Difference", "ModelAudit"],
    "foldwise.diagnostics.diagnostic": ["Diagnostic"],
    "foldwise.inference.certificate.certify": ["Certificate", "certify"],
    "foldwise.inference.choose_k": ["Choice", "choose_k"],
    "foldwise.inference.compare": ["compare"],
    "foldwise.inference.comparison": ["Comparison"],
    "foldwise.inference.cross_validation": [
        "CrossValidation",
        "cross_val_predict",
        "cross_validate",
    ],
    "foldwise.inference.fitting": ["fit_folds", "make_plan", "risk_interval"],
    "foldwise.inference.importance": ["Importance", "importance"],
    "foldwise.inference.interval": ["RiskInterval"],
    "foldwise.inference.learning_curve": ["Forecast", "LearningCurve", "learning_curve"],
    "foldwise.inference.plan": ["Plan"],
    "foldwise.inference.predictions": ["Predictions"],
    "foldwise.inference.segments": ["Segments"],
    "foldwise.inference.stability": ["Stability", "stability"],
    "foldwise.metrics.general": ["make_score"],
    "foldwise.metrics.losses": ["make_loss"],
}
__all__ = sorted(name for names in _EXPORTS.values() for name in names)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("foldwise")
    for module, names in _EXPORTS.items():
        if name in names:
            globals()[name] = getattr(import_module(module), name)
            return globals()[name]
    raise AttributeError(f"module 'foldwise' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
