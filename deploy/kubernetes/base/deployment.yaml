# All state is in PostgreSQL, so the nodes need neither volumes nor lasting names. The autoscaler sets their number.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: muster
  labels: {app.kubernetes.io/name: muster}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: muster}
  # A new node is there to take the worlds before an old one lets go of them.
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  minReadySeconds: 10
  template:
    metadata:
      labels: {app.kubernetes.io/name: muster}
    spec:
      automountServiceAccountToken: false
      # These would be variables that start with MUSTER_, as the server's options do.
      enableServiceLinks: false
      # The drain, and then time to checkpoint every world.
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: muster}
      containers:
        - name: muster
          image: muster
          env:
            - name: MUSTER_STORE
              valueFrom:
                secretKeyRef: {name: muster, key: store}
            - name: PGPASSWORD
              valueFrom:
                secretKeyRef: {name: muster, key: password}
            - name: MUSTER_TOKEN_FILE
              value: /secrets/tokens
            - name: MUSTER_PEER_ADDRESS
              valueFrom:
                fieldRef: {fieldPath: status.podIP}
            # Only a world's owner has its WebSocket, so World.streams names the pod.
            - name: MUSTER_ADVERTISE
              valueFrom:
                fieldRef: {fieldPath: status.podIP}
            # A stopping pod goes on serving until every proxy has dropped it.
            - name: MUSTER_DRAIN_SECONDS
              value: "5"
            # There is no CPU limit, since throttling makes ticks late; so the threads follow the request.
            - name: MUSTER_THREADS
              valueFrom:
                resourceFieldRef: {resource: requests.cpu}
            # The worlds may take 75% of the memory limit. Frames and requests must fit in the rest.
            - name: MUSTER_MAX_FRAME_MEMORY
              value: 256MiB
            - name: MUSTER_MAX_UPLOAD
              value: 256MiB
          ports:
            - {name: http, containerPort: 8080}
            - {name: grpc, containerPort: 50051}
            - {name: websocket, containerPort: 5556}
          resources:
            requests: {cpu: "2", memory: 4Gi}
            limits: {memory: 4Gi}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 1
            failureThreshold: 60
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 2
          # It stays 200 while the database is away, when a restart would not help.
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 10
            timeoutSeconds: 5
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: secrets, mountPath: /secrets, readOnly: true}
            - {name: scratch, mountPath: /tmp}
      volumes:
        - name: secrets
          secret:
            secretName: muster
            defaultMode: 0440
            items: [{key: tokens, path: tokens}]
        - name: scratch
          emptyDir: {}
