apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: { name: v1.api.example.com }
spec:
  group: api.example.com
  version: v1
  groupPriorityMinimum: 100
  versionPriority: 10
  service: { namespace: system, name: my-api }
