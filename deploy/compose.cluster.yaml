# Three nodes and PostgreSQL behind HAProxy, for this machine alone: it has no tokens, so publish no port beyond 127.0.0.1.
# `--profile monitoring` adds Prometheus and Grafana.
name: muster-cluster

x-node: &node
  extends: {file: services.yaml, service: muster}
  volumes:
    - secrets:/secrets:ro
  depends_on:
    postgres: {condition: service_healthy}

x-settings: &settings
  MUSTER_STORE: postgresql://muster@postgres/muster
  PGPASSFILE: /secrets/pgpass
  MUSTER_ALLOW_HOST: node1,node2,node3
  # Longer than HAProxy takes to see that a node is not ready.
  MUSTER_DRAIN_SECONDS: "3"

services:
  # Only a world's owner has its NNG streams, so each node publishes its own, on the ports that it names in World.streams.
  node1:
    <<: *node
    environment: {<<: *settings, MUSTER_PEER_ADDRESS: node1, MUSTER_NNG: "tcp://0.0.0.0:5561", MUSTER_WS: "0.0.0.0:5571"}
    ports: ["127.0.0.1:5561:5561", "127.0.0.1:5571:5571"]

  node2:
    <<: *node
    environment: {<<: *settings, MUSTER_PEER_ADDRESS: node2, MUSTER_NNG: "tcp://0.0.0.0:5562", MUSTER_WS: "0.0.0.0:5572"}
    ports: ["127.0.0.1:5562:5562", "127.0.0.1:5572:5572"]

  node3:
    <<: *node
    environment: {<<: *settings, MUSTER_PEER_ADDRESS: node3, MUSTER_NNG: "tcp://0.0.0.0:5563", MUSTER_WS: "0.0.0.0:5573"}
    ports: ["127.0.0.1:5563:5563", "127.0.0.1:5573:5573"]

  haproxy:
    image: haproxy:2.6
    command: [haproxy, -f, /config/haproxy.cfg]
    restart: unless-stopped
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    ports:
      - 127.0.0.1:${HTTP_PORT:-8080}:8080
      - 127.0.0.1:${GRPC_PORT:-50051}:50051
    volumes:
      - ./cluster/haproxy.cfg:/config/haproxy.cfg:ro,z
    depends_on:
      node1: {condition: service_healthy}
      node2: {condition: service_healthy}
      node3: {condition: service_healthy}

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: muster
      POSTGRES_PASSWORD_FILE: /secrets/password
    healthcheck:
      # Over TCP, which the server that sets the database up does not listen on.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=muster]
      interval: 2s
      start_period: 2m
    stop_grace_period: 60s
    volumes:
      - database:/var/lib/postgresql/data
      - secrets:/secrets:ro
    depends_on:
      password: {condition: service_completed_successfully}

  password:
    image: debian:bookworm-slim
    command: [sh, /config/make-password]
    network_mode: none
    volumes:
      - ./cluster/make-password:/config/make-password:ro,z
      - secrets:/secrets

  prometheus:
    extends: {file: services.yaml, service: prometheus}
    volumes:
      - ./monitoring/three-nodes.yaml:/etc/prometheus/targets.yaml:ro,z

  grafana:
    extends: {file: services.yaml, service: grafana}

volumes:
  database:
  secrets:
  metrics:
