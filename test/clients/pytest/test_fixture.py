"""A user's suite. Each test that changes something is followed by one that must not see it."""

import os
import subprocess
from datetime import datetime, timedelta, timezone

import pytest
import urllib3
from kubernetes import client, config
from pytest_coracle import CoracleError

POD = {"restartPolicy": "Never", "containers": [{"name": "a", "image": "worker"}]}
URLS = set()


@pytest.fixture(scope="session")
def coracle_options():
    return {"nodes": 2}


@pytest.fixture(scope="module", autouse=True)
def yearly(coracle_cluster):
    spec = {"schedule": f"0 0 1 {(datetime.now().month + 2) % 12 + 1} *", "jobTemplate": {"spec": {"template": {"spec": POD}}}}
    with coracle_cluster.restoring():
        yield client.BatchV1Api().create_namespaced_cron_job("default", {"metadata": {"name": "yearly"}, "spec": spec})


@pytest.fixture
def core(cluster):
    URLS.add(cluster.url)
    return client.CoreV1Api(cluster.api_client)


@pytest.mark.parametrize("turn", [1, 2])
def test_the_clock_and_objects_come_back(cluster, core, turn):
    jobs = lambda: client.BatchV1Api().list_namespaced_job("default").items
    assert abs(cluster.clock.now() - datetime.now(timezone.utc)) < timedelta(minutes=5)
    assert jobs() == []
    assert cluster.history(object="jobs") == []
    cluster.clock.advance(timedelta(days=180))
    assert [job.status.succeeded for job in jobs()] == [1]
    assert cluster.history(object="jobs")
    for node in core.list_node().items:
        cluster.wait_for("v1", "Node", node.metadata.name, "Ready")


@pytest.mark.parametrize("rules, phase", [([{"image": "worker", "exitCode": 3}], "Failed"), (None, "Running")])
def test_rules_come_back(cluster, core, rules, phase):
    if rules:
        cluster.simulate(rules)
    core.create_namespaced_pod("default", {"metadata": {"name": "a"}, "spec": POD})
    cluster.clock.advance("1m")
    cluster.settled()
    assert cluster.wait_for("v1", "Pod", "a", lambda pod: pod["status"]["podIP"])["status"]["phase"] == phase
    core.delete_namespaced_pod("a", "default", grace_period_seconds=0)
    assert cluster.wait_for("v1", "Pod", "a", "deleted") is None


def test_a_fault_hits_and_is_counted(cluster, core):
    fault = cluster.faults.add("error", code=500, verb="list", for_=timedelta(hours=1))
    with pytest.raises(client.ApiException, match="500"):
        core.list_node()
    assert [each["hits"] for each in cluster.faults.list()] == [1]
    cluster.faults.remove(fault["id"])
    assert len(core.list_node().items) == 2


def test_an_outage_is_left_behind(cluster, core):
    cluster.faults.add("outage", for_="1h")
    with pytest.raises(urllib3.exceptions.HTTPError):
        core.list_node()


def test_a_stall_is_left_behind(cluster, core):
    assert core.list_node().items
    cluster.faults.add("stall", for_="1h")


def test_it_is_the_default_cluster(cluster, core):
    assert cluster.faults.list() == []
    assert URLS == {cluster.url}
    config.load_kube_config()
    assert client.ApiClient().configuration.host == cluster.url
    assert os.environ["KUBECONFIG"] == str(cluster.kubeconfig_path)
    assert subprocess.check_output(["node", "node_modules/coracle/dist/coracle.cjs", "simulate"]) == b"There are no rules.\n"


def test_other_users_have_only_their_roles(cluster):
    with pytest.raises(client.ApiException, match="403"):
        client.CoreV1Api(cluster.api_client_for("jane")).list_node()
    assert client.CoreV1Api(cluster.api_client_for("joe", ["system:masters"])).list_node().items
    assert "nodes" in str(cluster.permissions_used("jane"))


def test_mistakes_are_named(cluster):
    with pytest.raises(TypeError, match="timedelta"):
        cluster.clock.advance(60)
    with pytest.raises(CoracleError, match="1d is not a duration"):
        cluster.clock.advance("1d")
    with pytest.raises(CoracleError, match="needs a code"):
        cluster.faults.add("error")
    with pytest.raises(CoracleError, match=r"(?s)to meet <lambda>.*KeyError\('absent'\)"):
        cluster.wait_for("v1", "Node", "node-1", lambda node: node["absent"], timeout="10ms")
