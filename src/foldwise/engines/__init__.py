"""Fast engines. Each returns what refitting the same scikit-learn estimator returns.

An engine is a module with two functions. ``read(estimator)`` returns the options that it needs.
``predict(problem, splits, options, wanted)`` returns `Fits`, and marks the doubtful ones, which are
then refitted. Either raises `guard.Unserved` to leave all to refitting, and any other error has the
same effect.
"""
