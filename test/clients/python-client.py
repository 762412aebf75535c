"""Creates, patches and watches a ConfigMap, and prints the events that it saw."""
from kubernetes import client, config, watch

config.load_kube_config()
api = client.CoreV1Api()
start = api.list_namespaced_config_map("default").metadata.resource_version
api.create_namespaced_config_map("default", {"metadata": {"name": "python"}, "data": {"a": "1"}})
api.patch_namespaced_config_map("python", "default", {"data": {"a": "2"}})
api.delete_namespaced_config_map("python", "default")

for event in watch.Watch().stream(api.list_namespaced_config_map, "default", resource_version=start, timeout_seconds=1):
    print(event["type"], event["object"].data["a"])
