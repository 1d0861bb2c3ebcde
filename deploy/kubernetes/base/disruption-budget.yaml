apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: muster
spec:
  maxUnavailable: 1
  # No node is ready while the database is away, and that must not block a machine's drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: muster}
