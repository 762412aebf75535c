apiVersion: example.com/v1
kind: Database
metadata:
  name: orders
spec:
  image: postgres:17
  replicas: 2
  exposed: true
  settings:
    max_connections: "200"
