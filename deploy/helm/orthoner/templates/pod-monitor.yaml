{{- if .Values.podMonitor.enabled }}
{{- $labels := include "orthoner.labels" (list . "worker") }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ include "orthoner.name" . }}-worker
  labels: {{- $labels | nindent 4 }}
spec:
  selector:
    matchLabels: {{- $labels | nindent 6 }}
  podMetricsEndpoints:
    - port: http
{{- end }}
