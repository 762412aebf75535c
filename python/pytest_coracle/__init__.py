"""A Kubernetes cluster for pytest. Whatever is exported here is a promise to users."""

from .cluster import Clock, Cluster, Faults
from .process import CoracleError

__all__ = ["Clock", "Cluster", "CoracleError", "Faults"]
