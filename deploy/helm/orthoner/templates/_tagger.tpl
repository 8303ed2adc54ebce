{{/*
What the workers and the server share. Takes `root`, `component`, its `values`, its `settings`,
`args`, `port` and `isAutoscaled`.
*/}}
{{- define "orthoner.tagger" -}}
{{- $root := .root }}
{{- $name := printf "%s-%s" (include "orthoner.name" $root) .component }}
{{- $labels := include "orthoner.labels" (list $root .component) }}
{{- $toml := include "orthoner.toml" (list $root .settings) }}
{{- $annotations := dict "checksum/settings" (sha256sum $toml) "prometheus.io/scrape" "true" "prometheus.io/port" .port }}
{{- $lists := $root.Values.lists | default dict -}}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}
  labels: {{- $labels | nindent 4 }}
data:
  orthoner.toml: | {{- $toml | indent 4 }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  labels: {{- $labels | nindent 4 }}
spec:
  {{- if not .isAutoscaled }}
  replicas: {{ .values.replicas }}
  {{- end }}
  selector:
    matchLabels: {{- $labels | nindent 6 }}
  template:
    metadata:
      labels: {{- $labels | nindent 8 }}
        {{- range $key, $value := .values.podLabels }}
        {{ quote $key }}: {{ quote $value }}
        {{- end }}
      annotations: {{- include "orthoner.annotations" (list $annotations .values) | indent 8 }}
    spec:
      {{- include "orthoner.pod" (list $root .values) | nindent 6 }}
      # The drain, and time for a worker to leave its group or for a server's preStop.
      terminationGracePeriodSeconds: {{ index .settings "drain-timeout" | default 25 | int | add 10 }}
      containers:
        - name: {{ .component }}
          image: {{ $root.Values.image | quote }}
          args: {{ toJson .args }}
          env:
            - {name: ORTHONER_CONFIG, value: /etc/orthoner/settings/orthoner.toml}
            {{- include "orthoner.items" .values.extraEnv | indent 12 }}
          {{- with $root.Values.secrets.variables }}
          envFrom:
            - secretRef: {name: {{ quote . }}}
          {{- end }}
          ports:
            - {name: http, containerPort: {{ .port }}}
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
          {{- if eq .component "serve" }}
          # Requests keep coming until every node has heard that this pod is going.
          lifecycle:
            preStop:
              exec: {command: [sleep, "5"]}
          {{- end }}
          resources: {{ toJson .values.resources }}
          {{- include "orthoner.confined" . | nindent 10 }}
          volumeMounts:
            - {name: settings, mountPath: /etc/orthoner/settings, readOnly: true}
            {{- if $root.Values.secrets.files }}
            - {name: secrets, mountPath: /etc/orthoner/secrets, readOnly: true}
            {{- end }}
            {{- if $lists.configMap }}
            # The whole folder: the kubelet never updates a file that is mounted by itself.
            - {name: lists, mountPath: /etc/orthoner/lists, readOnly: true}
            {{- end }}
            {{- include "orthoner.ownModelsMount" $root | indent 12 }}
            {{- include "orthoner.items" .values.extraVolumeMounts | indent 12 }}
      volumes:
        - name: settings
          configMap: {name: {{ $name }}}
        {{- with $root.Values.secrets.files }}
        - name: secrets
          secret: {secretName: {{ quote . }}, defaultMode: 288}  # read-only, for owner and group
        {{- end }}
        {{- with $lists.configMap }}
        {{- if not (or $lists.names $lists.patterns) }}
        {{- fail (printf "Set lists.names or lists.patterns to a key of the ConfigMap %s." .) }}
        {{- end }}
        - name: lists
          configMap: {name: {{ quote . }}}
        {{- end }}
        {{- include "orthoner.ownModelsVolume" $root | indent 8 }}
        {{- include "orthoner.items" .values.extraVolumes | indent 8 }}
---
{{ include "orthoner.disruptionBudget" (list $root .component) }}
{{- end }}

{{/* Takes a list of the root and the settings. JSON's strings, numbers and lists are TOML's too. A null is left out. */}}
{{- define "orthoner.toml" -}}
{{- $root := first . }}
{{- $settings := deepCopy (last .) }}
{{- if and $root.Values.triton.enabled (not $settings.triton) }}
{{- $_ := set $settings "triton" (printf "%s:8001" (include "orthoner.serviceName" (list $root "triton"))) }}
{{- end }}
{{- range $kind, $key := pick ($root.Values.lists | default dict) "names" "patterns" }}
{{- if $key }}
{{- $_ := required (printf "Set lists.configMap to the ConfigMap that holds %s." $key) $root.Values.lists.configMap }}
{{- if get $settings $kind }}
{{- fail (printf "Set lists.%s or settings.%s, not both." $kind $kind) }}
{{- end }}
{{- $_ := set $settings $kind (printf "/etc/orthoner/lists/%s" $key) }}
{{- end }}
{{- end }}
{{- range $key, $value := $settings }}
{{- if not (kindIs "invalid" $value) }}
{{ $key }} = {{ toJson $value }}
{{- end }}
{{- end }}
{{- end }}
