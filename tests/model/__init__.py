"""A seeded model test: random steps against the real binary, with every invariant checked after each.

publishers.py holds the truth, tenants.py what each tenant has read and is owed, and world.py the servers.
A feature joins with a function in steps.py or in invariants.py. script.py draws the steps, and play.py runs
them.
"""
from .play import check_script, check_seed
from .script import Script

__all__ = ["Script", "check_script", "check_seed"]
