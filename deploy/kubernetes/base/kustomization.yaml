# A cluster of nodes, on a PostgreSQL of your own. It needs the Secret `muster`: see docs/deploying.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: muster
resources:
  - namespace.yaml
  - deployment.yaml
  - service.yaml
  - disruption-budget.yaml
  - autoscaler.yaml
images:
  - name: muster
    newTag: 0.2.0
