{{- /* A store can be repaired only while its ingester is stopped, so the StatefulSet has no replicas meanwhile. */}}
{{- with $command := include "bellwether.repair" . }}
{{- $name := include "bellwether.name" $ }}
{{- range $number := $.Values.repair.ingesters | default (until (int $.Values.ingest.replicas)) }}
{{- $claims := dict "data" (printf "data-%s-ingest-%d" $name (int $number)) }}
{{- with $.Values.repair.backups }}{{ $_ := set $claims "backups" . }}{{ end }}
{{- $labels := printf "%s\napp.kubernetes.io/component: repair" (include "bellwether.labels" $) }}
---
apiVersion: batch/v1
kind: Job
metadata:
  # A Job cannot be changed, so each upgrade makes a new one.
  name: {{ $name }}-repair-{{ int $number }}-{{ print (toJson $.Values) $.Release.Revision | sha256sum | trunc 5 }}
  labels: {{- $labels | nindent 4 }}
spec:
  backoffLimit: 3 # the ingester may take a moment to let go of its store
  template:
    metadata:
      labels: {{- $labels | nindent 8 }}
    spec:
      {{- include "bellwether.pod" (dict "root" $ "program" "ingest" "claims" $claims "spec" (dict "restartPolicy" "Never")) | nindent 6 }}
          args: {{ regexSplit " +" $command -1 | toJson }}
{{- end }}
{{- end }}
