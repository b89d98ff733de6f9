apiVersion: 1
providers:
  - name: Bellwether
    type: file
    options:
      path: /etc/grafana/provisioning/dashboards
