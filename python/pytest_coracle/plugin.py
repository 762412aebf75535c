"""The fixtures and hooks."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

import pytest

from .cluster import Cluster
from .process import CoracleError, Process, find_command

HEADING = "What the cluster saw"
NOTES = pytest.StashKey[list[str]]()


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini("coracle_config", "a Coracle config file, relative to the root folder")
    parser.addini("coracle_command", "what runs Coracle (default: the nearest node_modules has it)", type="args")


@pytest.fixture(scope="session")
def coracle_options() -> Mapping[str, Any]:
    """Override this to give the cluster options, by the library's names."""
    return {}


@pytest.fixture(scope="session")
def coracle_cluster(pytestconfig: pytest.Config, coracle_options: Mapping[str, Any]) -> Iterator[Cluster]:
    """The session's one cluster, for fixtures of a wider scope. What is done to it stays."""
    root = pytestconfig.rootpath
    config = pytestconfig.getini("coracle_config")
    process = Process(pytestconfig.getini("coracle_command") or find_command(root), root)
    try:
        started = Cluster(process, root / config if config else None, coracle_options)
        with _as_default(started):
            yield started
    finally:
        process.stop()
        pytestconfig.stash[NOTES] = process.notes


@pytest.fixture
def cluster(coracle_cluster: Cluster) -> Iterator[Cluster]:
    """A Kubernetes cluster. After the test, it is put back as it was."""
    with coracle_cluster.restoring():
        yield coracle_cluster


@contextmanager
def _as_default(started: Cluster) -> Iterator[None]:
    """Code under test must not reach the developer's own cluster."""
    from kubernetes import client, config

    path = str(started.kubeconfig_path)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KUBECONFIG", path)
        # The client reads that variable once, when it is imported.
        for module in (config, config.kube_config):
            patch.setattr(module, "KUBE_CONFIG_DEFAULT_LOCATION", path, raising=False)
        # These would make a test that runs in a pod choose the cluster around it.
        for name in ("KUBERNETES_SERVICE_HOST", "KUBERNETES_SERVICE_PORT"):
            patch.delenv(name, raising=False)
        patch.setattr(client.Configuration, "_default", started.api_client.configuration)
        yield


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Iterator[None]:
    report = (yield).get_result()
    used = (getattr(item, "funcargs", None) or {}).get("coracle_cluster")
    # By the teardown, the evidence has been restored away.
    if not report.failed or report.when == "teardown" or not isinstance(used, Cluster):
        return
    if f"{HEADING}:" in str(getattr(getattr(report.longrepr, "reprcrash", None), "message", "")):
        return
    with suppress(CoracleError):
        _, _, text = used.explain().partition("\n")
        if text and hasattr(report.longrepr, "addsection"):
            # Unlike captured output, this is in every kind of report.
            report.longrepr.addsection(HEADING, text)
        elif text:
            report.sections.append((HEADING, text))


def pytest_terminal_summary(terminalreporter: Any, config: pytest.Config) -> None:
    for note in config.stash.get(NOTES, []):
        terminalreporter.write_line(note)
