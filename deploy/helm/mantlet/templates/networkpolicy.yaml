{{- $policy := .Values.networkPolicy -}}
{{- if $policy.enabled -}}
{{- $replicas := dict "podSelector" (dict "matchLabels" (include "mantlet.selector" . | fromYaml)) -}}
{{- $database := ternary $policy.database list (eq .Values.store "postgresql") -}}
{{- $endpoint := urlParse .Values.snapshots.endpoint -}}
{{- $port := regexFind ":[0-9]+$" $endpoint.host | trimPrefix ":" | default (ternary 80 443 (eq $endpoint.scheme "http")) -}}
{{- $usual := list (dict "ports" (list (dict "port" (int $port)))) -}}
{{- $bucket := ternary $policy.bucket $usual (kindIs "slice" $policy.bucket) -}}
{{- $bucket = ternary list $bucket (empty .Values.snapshots.url) -}}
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
