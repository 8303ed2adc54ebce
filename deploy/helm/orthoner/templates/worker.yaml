{{- $name := printf "%s-worker" (include "orthoner.name" .) }}
{{- $labels := include "orthoner.labels" (list . "worker") }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}
  labels: {{- $labels | nindent 4 }}
data:
  orthoner.toml: | {{- include "orthoner.settings" . | indent 4 }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  labels: {{- $labels | nindent 4 }}
spec:
  {{- if not .Values.keda.enabled }}
  replicas: {{ .Values.worker.replicas }}
  {{- end }}
  selector:
    matchLabels: {{- $labels | nindent 6 }}
  template:
    metadata:
      labels: {{- $labels | nindent 8 }}
      annotations:
        checksum/settings: {{ include "orthoner.settings" . | sha256sum | quote }}
        prometheus.io/scrape: "true"
        prometheus.io/port: "9464"
    spec:
      {{- include "orthoner.pod" (list . .Values.worker) | nindent 6 }}
      # The drain, and then time to leave the group.
      terminationGracePeriodSeconds: {{ index .Values.settings "drain-timeout" | default 25 | int | add 10 }}
      containers:
        - name: worker
          image: {{ .Values.image | quote }}
          args: [worker]
          env:
            - {name: ORTHONER_CONFIG, value: /etc/orthoner/settings/orthoner.toml}
          {{- with .Values.secrets.variables }}
          envFrom:
            - secretRef: {name: {{ quote . }}}
          {{- end }}
          ports:
            - {name: http, containerPort: 9464}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          resources: {{ toJson .Values.worker.resources }}
          {{- include "orthoner.confined" . | nindent 10 }}
          volumeMounts:
            - {name: settings, mountPath: /etc/orthoner/settings, readOnly: true}
            {{- if .Values.secrets.files }}
            - {name: secrets, mountPath: /etc/orthoner/secrets, readOnly: true}
            {{- end }}
      volumes:
        - name: settings
          configMap: {name: {{ $name }}}
        {{- with .Values.secrets.files }}
        - name: secrets
          secret: {secretName: {{ quote . }}, defaultMode: 288}  # read-only, for owner and group
        {{- end }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ $name }}
  labels: {{- $labels | nindent 4 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {{- $labels | nindent 6 }}
