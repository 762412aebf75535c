apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - bases/example.com_widgets.yaml
patches:
  - path: patches/cainjection_in_widgets.yaml
configurations:
  - kustomizeconfig.yaml
