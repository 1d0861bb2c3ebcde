# So that `docker compose up` works from here. See docs/deploying.md.
name: muster
include:
  - deploy/compose.yaml
