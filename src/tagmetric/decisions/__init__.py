"""From any method's scores to words."""
