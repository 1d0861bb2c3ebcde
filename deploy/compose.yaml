# One node with an example battle, for this machine alone: it has no tokens, so publish no port beyond 127.0.0.1.
# `--profile monitoring` adds Prometheus and Grafana.
name: muster

services:
  muster:
    extends: {file: services.yaml, service: muster}
    environment:
      MUSTER_ALLOW_HOST: muster
      MUSTER_NNG: tcp://0.0.0.0:${NNG_PORT:-5555}
      MUSTER_WS: 0.0.0.0:${WS_PORT:-5556}
    ports:
      - 127.0.0.1:${HTTP_PORT:-8080}:8080
      - 127.0.0.1:${GRPC_PORT:-50051}:50051
      # World.streams names the ports that the server listens on, so these are the same on both sides.
      - 127.0.0.1:${NNG_PORT:-5555}:${NNG_PORT:-5555}
      - 127.0.0.1:${WS_PORT:-5556}:${WS_PORT:-5556}
    volumes:
      - worlds:/data

  prometheus:
    extends: {file: services.yaml, service: prometheus}
    volumes:
      - ./monitoring/one-node.yaml:/etc/prometheus/targets.yaml:ro,z

  grafana:
    extends: {file: services.yaml, service: grafana}

volumes:
  worlds:
  metrics:
