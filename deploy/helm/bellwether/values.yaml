# docs/deploy.md shows how to install the chart.

# No image is published. Build the Dockerfile, and push it where your cluster can pull it.
image: bellwether:dev
imagePullSecrets: []

# The text of a settings file, such as --set-file settings=bellwether.yaml. It is passed on as it is, so
# an id such as 007 stays text. The chart itself sets listen, data-dir, token-file, ingest and ingest's memory.
settings: |
  brokers: [kafka:9092]

# Names of Secrets. Each of their keys becomes a file in /etc/bellwether/secrets, which the settings can name.
secrets: []

# A Secret whose key "token" holds the bearer token. If empty, the chart makes one and keeps it across upgrades.
# Set it if you render the chart without a cluster, as Argo CD does, or each render would change the token.
tokenSecret: ""

# For a cloud identity, such as eks.amazonaws.com/role-arn for MSK.
serviceAccount:
  annotations: {}

ingest:
  replicas: 1 # at most one for each partition of the topic is useful
  storage: 20Gi
  storageClass: ""
  resources:
    requests: {cpu: 500m, memory: 1Gi} # the request is also its --memory
    limits: {memory: 1280Mi}
  pod: {} # added to the pod's spec: nodeSelector, tolerations, affinity and so on

seeder:
  replicas: 2 # one publishes and the others stand by; all answer requests
  storage: 5Gi # the history, and a cache of about 40 bytes a step
  storageClass: ""
  resources:
    requests: {cpu: "1", memory: 4Gi}
    limits: {memory: 4Gi} # it keeps within 75% of this
  pod: {}

# While it has a command, the ingesters are stopped, and a Job runs `ingest COMMAND` on each store. See docs/runbook.md.
repair:
  command: "" # such as "resume", "rebuild --accept-loss" or "restore /backups/monday"
  ingesters: [] # their numbers, from 0; all of them if empty
  backups: "" # a PersistentVolumeClaim to mount at /backups

# For the Prometheus Operator.
monitoring:
  enabled: false # adds a ServiceMonitor
  labels: {} # that your Prometheus selects by
  rules: "" # the text of a rules file, such as --set-file monitoring.rules=deploy/prometheus/alerts.yml
