# The base, small enough for a laptop, with the example battle and a PostgreSQL that has no replica and no backups.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: muster
resources:
  - ../base
  - postgres.yaml
patches:
  - path: small-nodes.yaml
