{{- if (.Values.serve).enabled }}
{{- $labels := include "orthoner.labels" (list . "serve") }}
{{- $settings := deepCopy .Values.settings }}
{{- /* A request is not framed as the workers' records are. */}}
{{- range $key := list "input-format" "input_format" }}
{{- if eq (toString (get $settings $key)) "registry" }}
{{- $_ := unset $settings $key }}
{{- end }}
{{- end }}
{{- range $key, $value := .Values.serve.settings }}
{{- $_ := set $settings $key $value }}
{{- end }}
{{- /* The pods would refuse to start, and Helm would still call the release a success. */}}
{{- $access := compact (values (pick $settings "token-file" "token_file" "allow-anonymous" "allow_anonymous")) }}
{{- if not (or $access .Values.secrets.variables (regexMatch "ORTHONER_(TOKEN|ALLOW_ANONYMOUS)" (toJson .Values.serve.extraEnv))) }}
{{- fail "The server needs a token. Set secrets.variables to a Secret that holds ORTHONER_TOKEN. Or, to let any pod call it, set serve.settings.allow-anonymous=true." }}
{{- end }}
{{- $args := list "serve" "--host" "0.0.0.0" "--port" "8080" }}
{{ include "orthoner.tagger" (dict "root" . "component" "serve" "values" .Values.serve "settings" $settings "args" $args "port" 8080) }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ include "orthoner.serviceName" (list . "serve") }}
  labels: {{- $labels | nindent 4 }}
spec:
  selector: {{- $labels | nindent 4 }}
  ports:
    - {name: http, port: 8080, targetPort: http}
{{- end }}
