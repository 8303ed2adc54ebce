{{- if .Values.keda.enabled }}
{{- $name := printf "%s-worker" (include "orthoner.name" .) }}
{{- $settings := .Values.settings }}
{{- $topics := compact (splitList "," (nospace (join "," $settings.input))) }}
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: {{ $name }}
  labels: {{- include "orthoner.labels" (list . "worker") | nindent 4 }}
spec:
  scaleTargetRef: {name: {{ $name }}}
  minReplicaCount: {{ .Values.keda.minReplicas }}
  maxReplicaCount: {{ .Values.keda.maxReplicas }}
  triggers:
    - type: kafka
      metadata:
        bootstrapServers: {{ quote $settings.bootstrap }}
        consumerGroup: {{ quote $settings.group }}
        {{- /* With no topic, KEDA sums the lag over all that the group reads. */}}
        {{- if eq (len $topics) 1 }}
        topic: {{ first $topics | quote }}
        {{- end }}
        lagThreshold: {{ .Values.keda.lagThreshold | int | quote }}
        offsetResetPolicy: {{ $settings.start | default "earliest" | quote }}
      {{- with .Values.keda.authenticationRef }}
      authenticationRef: {name: {{ quote . }}}
      {{- end }}
{{- end }}
