# A killed run resumes by itself: its unfinished files are made again, and the directory lock is
# the operating system's (workflow/rules/common.smk), which a dead process does not keep.
rerun-incomplete: true
nolock: true
show-failed-logs: true
scheduler: greedy
# Tables, figures and pages are made in Snakemake's own process, which has loaded the libraries.
# Starting Python anew for each would take longer than making it.
force-use-threads: true
# Snakemake's scheduler wakes once per timespan for every job that has ended, which at the
# default of one second takes a tenth of a core from a full run.
max-jobs-per-timespan: 1000/5s
