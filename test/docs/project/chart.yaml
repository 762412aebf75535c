apiVersion: v1
kind: Namespace
metadata: { name: system }
---
apiVersion: v1
kind: Service
metadata: { name: webhook, namespace: system }
spec:
  ports: [{ port: 443 }]
