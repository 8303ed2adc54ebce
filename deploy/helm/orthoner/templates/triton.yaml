{{- if .Values.triton.enabled }}
{{- $name := include "orthoner.serviceName" (list . "triton") }}
{{- $labels := include "orthoner.labels" (list . "triton") }}
{{- $annotations := dict "prometheus.io/scrape" "true" "prometheus.io/port" 8002 }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  labels: {{- $labels | nindent 4 }}
spec:
  replicas: {{ .Values.triton.replicas }}
  # There may be no spare GPU for a second pod. Workers wait out the gap.
  strategy:
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
  selector:
    matchLabels: {{- $labels | nindent 6 }}
  template:
    metadata:
      labels: {{- $labels | nindent 8 }}
        {{- range $key, $value := .Values.triton.podLabels }}
        {{ quote $key }}: {{ quote $value }}
        {{- end }}
      annotations: {{- include "orthoner.annotations" (list $annotations .Values.triton) | indent 8 }}
    spec:
      {{- include "orthoner.pod" (list . .Values.triton) | nindent 6 }}
      terminationGracePeriodSeconds: 40
      initContainers:
        # From the workers' own image, so that both hold the same model.
        - name: models
          image: {{ .Values.image | quote }}
          {{- if .Values.triton.requireGpu }}
          # Triton then stops if it cannot use the GPU, and does not crawl on the CPU.
          command:
            - sh
            - -c
            - cp -r /opt/orthoner/model_repo/. /models && sed -i s/KIND_AUTO/KIND_GPU/ /models/*/config.pbtxt
          {{- else }}
          command: [cp, -r, /opt/orthoner/model_repo/., /models]
          {{- end }}
          {{- include "orthoner.confined" . | nindent 10 }}
          volumeMounts:
            - {name: models, mountPath: /models}
      containers:
        - name: triton
          image: {{ .Values.triton.image | quote }}
          args:
            - tritonserver
            - --model-repository=/models
            {{- if (.Values.ownModels).claimName }}
            - --model-repository=/own-models
            - --model-control-mode=poll
            {{- end }}
            - --disable-auto-complete-config
            # Connections end now and then, which spreads the workers over new replicas.
            - --grpc-max-connection-age=300000
            - --grpc-max-connection-age-grace=60000
            {{- include "orthoner.items" .Values.triton.extraArgs | indent 12 }}
          env:
            - {name: HOME, value: /tmp}
            {{- include "orthoner.items" .Values.triton.extraEnv | indent 12 }}
          ports:
            - {name: http, containerPort: 8000}
            - {name: grpc, containerPort: 8001}
            - {name: metrics, containerPort: 8002}
          startupProbe:
            httpGet: {path: /v2/health/ready, port: http}
            periodSeconds: 5
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /v2/health/live, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /v2/health/ready, port: http}
            timeoutSeconds: 5
          resources: {{ toJson .Values.triton.resources }}
          {{- include "orthoner.confined" . | nindent 10 }}
          volumeMounts:
            - {name: models, mountPath: /models, readOnly: true}
            - {name: scratch, mountPath: /tmp}
            {{- include "orthoner.ownModelsMount" . | indent 12 }}
            {{- include "orthoner.items" .Values.triton.extraVolumeMounts | indent 12 }}
      volumes:
        - {name: models, emptyDir: {}}
        - {name: scratch, emptyDir: {}}
        {{- include "orthoner.ownModelsVolume" . | indent 8 }}
        {{- include "orthoner.items" .Values.triton.extraVolumes | indent 8 }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  labels: {{- $labels | nindent 4 }}
spec:
  selector: {{- $labels | nindent 4 }}
  ports:
    - {name: grpc, port: 8001, targetPort: grpc}
---
{{ include "orthoner.disruptionBudget" (list . "triton") }}
{{- end }}
