apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: muster
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: muster}
  minReplicas: 3
  # Four connections each, within PostgreSQL's default of 100.
  maxReplicas: 12
  # At these shares, two nodes of three can carry the third's worlds.
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 60}
    - type: Resource
      resource:
        name: memory
        target: {type: Utilization, averageUtilization: 50}
  behavior:
    # A new node takes only new worlds, so adding many at once would not help.
    scaleUp:
      stabilizationWindowSeconds: 60
      policies: [{type: Pods, value: 2, periodSeconds: 60}]
    # Each node that goes interrupts its worlds' streams, and ends its ephemeral worlds.
    scaleDown:
      stabilizationWindowSeconds: 900
      policies: [{type: Pods, value: 1, periodSeconds: 300}]
