# The benchmark's tools.
