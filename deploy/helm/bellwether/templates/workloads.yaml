{{- $name := include "bellwether.name" . }}
{{- $ingesters := list }}
{{- range until (int .Values.ingest.replicas | max 1 | int) }}
{{- $ingesters = append $ingesters (printf "http://%s-ingest-%d.%s-ingest.%s.svc:7070" $name . $name $.Release.Namespace) }}
{{- end }}
{{- /* A seeder takes requests while it has any set: /readyz would hide the last good one whenever it is stale.
Its wait gives a new one time to load the votes before an upgrade stops the other. It is a delay of the probe,
because some versions of Kubernetes ignore minReadySeconds where pods start in parallel. */}}
{{- $services := dict
  "ingest" (dict "port" 7070 "ready" "/readyz" "wait" 0 "env" dict)
  "seeder" (dict "port" 8080 "ready" "/servingz" "wait" (gt (int .Values.seeder.replicas) 1 | ternary 60 0) "env" (dict "INGEST" (join "," $ingesters))) }}
{{- range $program, $service := $services }}
{{- $values := get $.Values $program }}
{{- $labels := printf "%s\napp.kubernetes.io/component: %s" (include "bellwether.labels" $) $program }}
---
# Gives each pod a name, ready or not, for the seeders and for Prometheus.
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}-{{ $program }}
  labels: {{- $labels | nindent 4 }}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {{- $labels | nindent 4 }}
  ports: [{name: http, port: {{ $service.port }}}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ $name }}-{{ $program }}
  labels: {{- $labels | nindent 4 }}
spec:
  serviceName: {{ $name }}-{{ $program }}
  replicas: {{ and (eq $program "ingest") (include "bellwether.repair" $) | empty | ternary $values.replicas 0 }}
  podManagementPolicy: Parallel
  selector:
    matchLabels: {{- $labels | nindent 6 }}
  template:
    metadata:
      labels: {{- $labels | nindent 8 }}
      annotations:
        checksum/settings: {{ sha256sum $.Values.settings }}
    spec:
      {{- $spread := dict "maxSkew" 1 "topologyKey" "kubernetes.io/hostname" "whenUnsatisfiable" "ScheduleAnyway" "labelSelector" (dict "matchLabels" (fromYaml $labels)) }}
      {{- $env := merge (dict "LISTEN" (printf "0.0.0.0:%d" $service.port)) $service.env }}
      {{- include "bellwether.pod" (dict "root" $ "program" $program "env" $env "spec" (dict "topologySpreadConstraints" (list $spread))) | nindent 6 }}
          ports: [{name: http, containerPort: {{ $service.port }}}]
          # A store is opened, and migrated if need be, before its service listens.
          startupProbe: {httpGet: {path: /healthz, port: http}, periodSeconds: 5, timeoutSeconds: 5, failureThreshold: 720}
          livenessProbe: {httpGet: {path: /healthz, port: http}, periodSeconds: 10, timeoutSeconds: 5, failureThreshold: 6}
          readinessProbe: {httpGet: {path: {{ $service.ready }}, port: http}, initialDelaySeconds: {{ $service.wait }}, periodSeconds: 5, timeoutSeconds: 5}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: {{ $values.storage }}}}
        {{- with $values.storageClass }}
        storageClassName: {{ quote . }}
        {{- end }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ $name }}-{{ $program }}
  labels: {{- $labels | nindent 4 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {{- $labels | nindent 6 }}
{{- end }}
---
# The page and the API. Each seeder numbers its own sets, so a client stays with one.
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  labels: {{- include "bellwether.labels" . | nindent 4 }}
spec:
  sessionAffinity: ClientIP
  selector:
    {{- include "bellwether.labels" . | nindent 4 }}
    app.kubernetes.io/component: seeder
  ports: [{name: http, port: 8080}]
