{{- $policy := .Values.networkPolicy -}}
{{- if $policy.enabled -}}
{{- $replicas := dict "podSelector" (dict "matchLabels" (include "mantlet.selector" . | fromYaml)) -}}
{{- $database := ternary $policy.database list (eq .Values.store "postgresql") -}}
{{- $bucket := ternary list $policy.bucket (empty .Values.snapshots.url) -}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "mantlet.metadata" . | nindent 2 }}
spec:
  podSelector: {{ toJson $replicas.podSelector }}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{port: 7420}]
      from:
        - {{ toJson $replicas }}
        {{- range $policy.clients }}
        - {{ toJson . }}
        {{- end }}
  egress:
    - ports: [{port: 7420}]
      to:
        - {{ toJson $replicas }}
    {{- range $rules := list $policy.dns $database $bucket $policy.tools }}
    {{- range $rules }}
    - {{ toJson . }}
    {{- end }}
    {{- end }}
{{- end }}
