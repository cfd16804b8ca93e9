"""One folder or module per study, which declares a `STUDY`. No study imports another."""
