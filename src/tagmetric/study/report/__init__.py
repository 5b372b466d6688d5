"""From metrics to tables, figures and pages."""
