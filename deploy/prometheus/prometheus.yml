# One job is one pipeline: its ingesters and its seeders. The rules and the
# dashboard group by job, and expect its name to begin with bellwether.
global:
  scrape_interval: 5s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: bellwether
    authorization: {credentials_file: /run/bellwether/token}
    static_configs:
      - targets: ["ingest:7070", "seeder:8080"]

  # The demo serves both services' metrics on one port.
  - job_name: bellwether-synthetic
    authorization: {credentials_file: /run/bellwether/token}
    static_configs:
      - targets: ["replay:8081"]
        labels: {instance: demo-seeder}
      - targets: ["replay:8081"]
        labels: {instance: demo-ingest, __metrics_path__: /ingest/metrics}
