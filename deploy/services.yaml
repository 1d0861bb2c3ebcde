# What compose.yaml and compose.cluster.yaml share. It is not run by itself.
x-confined: &confined
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  muster:
    <<: *confined
    build: ..
    environment:
      MUSTER_LOAD: /examples/frontier.json
      # Each user of this also sets MUSTER_ALLOW_HOST, without which a web page could get in by DNS rebinding.
      MUSTER_INSECURE: "true"
      MUSTER_ADVERTISE: 127.0.0.1
      # The server cannot see which port its dashboard is published on.
      MUSTER_ALLOW_ORIGIN: http://127.0.0.1:${HTTP_PORT:-8080},http://localhost:${HTTP_PORT:-8080}
    read_only: true
    tmpfs: [/tmp]
    # Time to checkpoint every world. A kill loses nothing that was acknowledged, but the next start has to replay.
    stop_grace_period: 60s

  prometheus:
    <<: *confined
    image: prom/prometheus:v3.5.0
    profiles: [monitoring]
    command: [--config.file=/etc/prometheus/prometheus.yaml, --storage.tsdb.path=/prometheus]
    ports:
      - 127.0.0.1:${PROMETHEUS_PORT:-9090}:9090
    volumes:
      - ./monitoring/prometheus.yaml:/etc/prometheus/prometheus.yaml:ro,z
      - ./monitoring/alerts.yaml:/etc/prometheus/alerts.yaml:ro,z
      - metrics:/prometheus

  grafana:
    <<: *confined
    image: grafana/grafana:12.1.0
    profiles: [monitoring]
    environment:
      # Anybody may look and nobody can log in, so there is no password.
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_ANONYMOUS_ORG_ROLE: Viewer
      GF_AUTH_BASIC_ENABLED: "false"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/provisioning/dashboards/muster.json
    ports:
      - 127.0.0.1:${GRAFANA_PORT:-3000}:3000
    volumes:
      - ./monitoring/grafana/datasources:/etc/grafana/provisioning/datasources:ro,z
      - ./monitoring/grafana/dashboards:/etc/grafana/provisioning/dashboards:ro,z
