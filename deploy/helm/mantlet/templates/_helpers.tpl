{{- define "mantlet.name" -}}
{{- $isNamed := contains .Chart.Name .Release.Name -}}
{{- ternary .Release.Name (printf "%s-%s" .Release.Name .Chart.Name) $isNamed -}}
{{- end }}

{{- define "mantlet.selector" -}}
app.kubernetes.io/name: {{ .Chart.Name | quote }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "mantlet.metadata" -}}
name: {{ include "mantlet.name" . | quote }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "mantlet.selector" . | nindent 2 }}
  app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
  app.kubernetes.io/managed-by: {{ .Release.Service | quote }}
{{- end }}

{{/* The files of /etc/mantlet, as one line of JSON, from which no text can break out. */}}
{{- define "mantlet.files" -}}
{{- $config := deepCopy (.Values.config | default dict) -}}
{{- $files := deepCopy (.Values.files | default dict) -}}
{{- $_ := set $config "secretKey" "${MANTLET_SECRET_KEY}" -}}
{{- if eq .Values.store "postgresql" -}}
  {{- $_ := set $config "store" "${DATABASE_URL}" -}}
{{- end -}}
{{- with .Values.snapshots.url -}}
  {{- $_ := set $config "snapshots" . -}}
{{- end -}}
{{- with .Values.policy -}}
  {{- $_ := set $config "policy" "policy.yaml" -}}
  {{- $_ := set $files "policy.yaml" (ternary . (toPrettyJson .) (kindIs "string" .)) -}}
{{- end -}}
{{- set $files "mantlet.yaml" (toPrettyJson $config) | toJson -}}
{{- end }}

{{/* The text of a variable, in which Kubernetes would otherwise replace $(NAME). */}}
{{- define "mantlet.literal" -}}
{{- replace "$" "$$" . | toJson -}}
{{- end }}
