{{/* It begins with "bellwether", as the alert rules expect of a job, and leaves room for the suffixes of a StatefulSet's labels. */}}
{{- define "bellwether.name" -}}
{{- hasPrefix "bellwether" .Release.Name | ternary .Release.Name (print "bellwether-" .Release.Name) | replace "." "-" | trunc 44 | trimSuffix "-" -}}
{{- end -}}

{{- define "bellwether.labels" -}}
app.kubernetes.io/name: bellwether
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "bellwether.tokenSecret" -}}
{{- .Values.tokenSecret | default (print (include "bellwether.name" .) "-token") -}}
{{- end -}}

{{/* The command of a repair that is under way, or nothing. Values kept from an older chart have no such section. */}}
{{- define "bellwether.repair" -}}
{{- dig "command" "" (.Values.repair | default dict) | trim -}}
{{- end -}}

{{/*
The spec of a pod that runs .program, with more of the spec in .spec, more variables in .env, and the claims
of the volumes "data" and "backups", if any, in .claims. It ends inside the container, so that the caller can add to that.
*/}}
{{- define "bellwether.pod" -}}
{{- $name := include "bellwether.name" .root }}
{{- $values := get .root.Values .program }}
{{- $user := dict "runAsNonRoot" true "runAsUser" 10001 "runAsGroup" 10001 "fsGroup" 10001 "fsGroupChangePolicy" "OnRootMismatch" "seccompProfile" (dict "type" "RuntimeDefault") }}
{{- mergeOverwrite (dict "securityContext" $user) .spec $values.pod | toYaml }}
serviceAccountName: {{ $name }}
automountServiceAccountToken: false
enableServiceLinks: false # their variables begin with BELLWETHER_, as settings do
imagePullSecrets: {{ toJson .root.Values.imagePullSecrets }}
volumes:
  - {name: tmp, emptyDir: {}}
  - {name: settings, configMap: {name: {{ $name }}}}
  - {name: token, secret: {secretName: {{ include "bellwether.tokenSecret" .root | quote }}}}
  - name: secrets
    projected:
      sources: [{{ range .root.Values.secrets }}{secret: {name: {{ quote . }}}}, {{ end }}]
  {{- range $volume, $claim := .claims }}
  - {name: {{ $volume }}, persistentVolumeClaim: {claimName: {{ quote $claim }}}}
  {{- end }}
containers:
  - name: {{ .program }}
    image: {{ .root.Values.image | quote }}
    command: [{{ .program }}]
    # Variables, not flags, so that a command run by `kubectl exec` has the same settings.
    env:
      - {name: BELLWETHER_CONFIG, value: /etc/bellwether/settings/bellwether.yaml}
      - {name: BELLWETHER_TOKEN_FILE, value: /etc/bellwether/token/token}
      - {name: BELLWETHER_DATA_DIR, value: /var/lib/bellwether/{{ .program }}}
      {{- if eq .program "ingest" }}
      - {name: BELLWETHER_MEMORY, value: {{ quote $values.resources.requests.memory }}}
      {{- end }}
      {{- range $variable, $value := .env }}
      - {name: BELLWETHER_{{ $variable }}, value: {{ quote $value }}}
      {{- end }}
    resources: {{- toYaml $values.resources | nindent 6 }}
    securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
    volumeMounts:
      - {name: data, mountPath: /var/lib/bellwether}
      - {name: tmp, mountPath: /tmp}
      - {name: settings, mountPath: /etc/bellwether/settings, readOnly: true}
      - {name: token, mountPath: /etc/bellwether/token, readOnly: true}
      - {name: secrets, mountPath: /etc/bellwether/secrets, readOnly: true}
      {{- if hasKey (.claims | default dict) "backups" }}
      - {name: backups, mountPath: /backups}
      {{- end }}
{{- end -}}
