{{- define "orthoner.name" -}}
{{ .Release.Name | trunc 55 | trimSuffix "-" }}
{{- end }}

{{/* Takes a list of the root and the component's name. */}}
{{- define "orthoner.labels" -}}
app.kubernetes.io/name: orthoner
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{/* Takes a list of the root and the component's values. */}}
{{- define "orthoner.pod" -}}
automountServiceAccountToken: false
# A service named orthoner-triton would otherwise add variables that look like settings.
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  seccompProfile: {type: RuntimeDefault}
imagePullSecrets: {{ toJson (first .).Values.imagePullSecrets }}
nodeSelector: {{ toJson (last .).nodeSelector }}
tolerations: {{ toJson (last .).tolerations }}
{{- end }}

{{- define "orthoner.confined" -}}
securityContext:
  readOnlyRootFilesystem: true
  allowPrivilegeEscalation: false
  capabilities: {drop: [ALL]}
{{- end }}

{{/* The settings as TOML. JSON's strings, numbers and lists are TOML's too. */}}
{{- define "orthoner.settings" -}}
{{- $_ := required "Set settings.bootstrap to your brokers, as HOST:PORT." .Values.settings.bootstrap }}
{{- $settings := deepCopy .Values.settings }}
{{- if and .Values.triton.enabled (not $settings.triton) }}
{{- $_ := set $settings "triton" (printf "%s-triton:8001" (include "orthoner.name" .)) }}
{{- end }}
{{- range $key, $value := $settings }}
{{ $key }} = {{ toJson $value }}
{{- end }}
{{- end }}
