apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "mantlet.metadata" . | nindent 2 }}
data: {{ include "mantlet.files" . }}
