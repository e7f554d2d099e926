apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "mantlet.metadata" . | nindent 2 }}
  {{- with .Values.serviceAccount.annotations }}
  annotations: {{ toJson . }}
  {{- end }}
automountServiceAccountToken: false
