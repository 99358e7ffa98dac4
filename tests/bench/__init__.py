"""The benchmark. scripts/bench runs it, and docs/performance.md describes what each row measures."""
