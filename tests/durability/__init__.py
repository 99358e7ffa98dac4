"""Trials that nothing is lost. The scenario tests run them briefly, and scripts/torture at length."""
