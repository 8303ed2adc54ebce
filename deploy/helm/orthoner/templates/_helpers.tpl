{{/*
`helm upgrade --reuse-values` brings no new defaults. So whatever chart 0.1.0 lacked may be missing,
and is read as (.Values.serve).enabled is.
*/}}

{{- define "orthoner.name" -}}
{{ .Release.Name | trunc 55 | trimSuffix "-" }}
{{- end }}

{{/* Takes a list of the root and the component's name. Helm allows names that a Service does not. */}}
{{- define "orthoner.serviceName" -}}
{{- $name := include "orthoner.name" (first .) }}
{{- if not (regexMatch "^[a-z][-a-z0-9]*$" $name) }}
{{- fail (printf "The release name %s cannot name a Service. Choose one that starts with a letter and has no dots." $name) }}
{{- end }}
{{- $name }}-{{ last . }}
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
{{- range $key, $value := pick (last .) "affinity" "topologySpreadConstraints" "priorityClassName" }}
{{- if $value }}
{{ $key }}: {{ toJson $value }}
{{- end }}
{{- end }}
{{- with include "orthoner.serviceAccount" (first .) }}
serviceAccountName: {{ quote . }}
{{- end }}
{{- end }}

{{- define "orthoner.serviceAccount" -}}
{{- with .Values.serviceAccount }}
{{- .name | default (ternary (include "orthoner.name" $) "" (not (empty .create))) }}
{{- end }}
{{- end }}

{{/* Takes a list of the usual annotations and the component's values. */}}
{{- define "orthoner.annotations" -}}
{{- range $key, $value := mergeOverwrite (first .) ((last .).podAnnotations | default dict) }}
{{ quote $key }}: {{ quote $value }}
{{- end }}
{{- end }}

{{/* More items for the list above. */}}
{{- define "orthoner.items" -}}
{{- range . }}
- {{ toJson . }}
{{- end }}
{{- end }}

{{/* A folder in the volume, as Triton would take the lost+found at its root for a model. */}}
{{- define "orthoner.ownModelsMount" -}}
{{- if (.Values.ownModels).claimName }}
- {name: own-models, mountPath: /own-models, subPath: model_repo, readOnly: true}
{{- end }}
{{- end }}

{{- define "orthoner.ownModelsVolume" -}}
{{- with (.Values.ownModels).claimName }}
- {name: own-models, persistentVolumeClaim: {claimName: {{ quote . }}}}
{{- end }}
{{- end }}

{{/* Empty if there are none. */}}
{{- define "orthoner.hasWorkers" -}}
{{- if dig "enabled" true .Values.worker }}true{{ end }}
{{- end }}

{{/* Takes a list of the root and the component's name. */}}
{{- define "orthoner.disruptionBudget" -}}
{{- $labels := include "orthoner.labels" . -}}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "orthoner.name" (first .) }}-{{ last . }}
  labels: {{- $labels | nindent 4 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {{- $labels | nindent 6 }}
{{- end }}

{{- define "orthoner.confined" -}}
securityContext:
  readOnlyRootFilesystem: true
  allowPrivilegeEscalation: false
  capabilities: {drop: [ALL]}
{{- end }}

{{- define "orthoner.inputPattern" -}}
{{ get .Values.settings "input-pattern" | default .Values.settings.input_pattern | default "" }}
{{- end }}
