"""Every headline workload. Importing a module registers its workloads, in the order of the tables."""

from importlib import import_module

from benchmarks.workloads import WORKLOADS

__all__ = ["WORKLOADS"]

for module in ["as_it_comes", "features", "any_condition", "picks"]:
    import_module(f"benchmarks.{module}")
