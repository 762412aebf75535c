apiVersion: example.com/v1
kind: Database
metadata:
  name: orders
spec:
  image: postgres:16
  settings:
    max_connections: "50"
