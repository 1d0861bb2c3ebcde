apiVersion: apps/v1
kind: Deployment
metadata:
  name: muster
spec:
  template:
    spec:
      containers:
        - name: muster
          env:
            - {name: MUSTER_LOAD, value: /examples/frontier.json}
            - {name: MUSTER_MAX_FRAME_MEMORY, value: 64MiB}
            - {name: MUSTER_MAX_UPLOAD, value: 64MiB}
          resources:
            requests: {cpu: 250m, memory: 1Gi}
            limits: {memory: 1Gi}
