"""Collaborative similarity metric learning (Wang and Liu 2013). docs/csml.md has the mathematics."""
