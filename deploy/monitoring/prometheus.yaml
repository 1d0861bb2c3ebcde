global:
  scrape_interval: 5s
  evaluation_interval: 15s

rule_files: [alerts.yaml]

scrape_configs:
  - job_name: muster
    # Each compose file mounts its own list of nodes under this name.
    file_sd_configs:
      - files: [targets.yaml]
