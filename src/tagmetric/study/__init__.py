"""The study: what Snakemake plans and runs, how the results are judged, and how they are shown."""
