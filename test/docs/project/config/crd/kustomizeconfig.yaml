varReference:
  - path: metadata/annotations
