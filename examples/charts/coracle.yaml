# yaml-language-server: $schema=../../config.schema.json
#
# ingress-nginx and cert-manager on simulated pods, each as a release of that name in a namespace of that name:
#
#   coracle up --config examples/charts/coracle.yaml -f ingress-nginx.yaml -f cert-manager.yaml
#
# Helm can install them into that cluster instead. Keep the lines of the chart that you use.

# What `helm template` prints has no Namespace.
manifests: [namespaces.yaml]

simulate:
  # ingress-nginx's controller mounts a Secret that this Job would write.
  - image: "*/kube-webhook-certgen"
    tlsSecrets:
      - name: ingress-nginx-admission
        dnsNames: [ingress-nginx-controller-admission, ingress-nginx-controller-admission.ingress-nginx.svc]
        keys: { cert: cert, key: key, ca: ca }

# Nothing serves these, so an Ingress or an Issuer is checked only against its schema.
allowWebhooks:
  - ingress-nginx/ingress-nginx-controller-admission
  - cert-manager/cert-manager-webhook
