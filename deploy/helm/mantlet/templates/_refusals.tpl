{{/* Values that are each well formed, and cannot work together. */}}
{{- define "mantlet.refusals" -}}
{{- $most := ternary .autoscaling.maxReplicas .replicas .autoscaling.enabled | int -}}

{{- if not .image.repository -}}
  {{- fail "Set image.repository. No image is published: build the Dockerfile, and push it to your registry." -}}
{{- end -}}
{{- if not .existingSecret -}}
  {{- fail "Set existingSecret to a Secret with MANTLET_TOKEN, MANTLET_SECRET_KEY and, for PostgreSQL, DATABASE_URL." -}}
{{- end -}}

{{- if and (eq .store "sqlite") (gt $most 1) -}}
  {{- fail "Several replicas need PostgreSQL. Set store to postgresql, or replicas to 1 with no autoscaling." -}}
{{- end -}}
{{- if and (eq .store "sqlite") (not .existingClaim) -}}
  {{- fail "SQLite would be lost with its pod. Set existingClaim to a PersistentVolumeClaim." -}}
{{- end -}}
{{- if and .existingClaim (gt $most 1) -}}
  {{- fail "existingClaim is for one replica. Several keep their state in PostgreSQL and at snapshots.url." -}}
{{- end -}}
{{- if and .sandboxes.enabled (not .snapshots.url) (not .existingClaim) -}}
  {{- fail "Sandboxes would be lost with their pod. Set snapshots.url, or existingClaim for one replica." -}}
{{- end -}}

{{- $owners := dict "store" "store" "snapshots" "snapshots.url" "policy" "policy" "secretKey" "existingSecret" -}}
{{- range $key, $owner := $owners -}}
  {{- if hasKey ($.config | default dict) $key -}}
    {{- fail (printf "The chart sets config.%s. Use the value %s." $key $owner) -}}
  {{- end -}}
{{- end -}}
{{- range $name, $owner := dict "mantlet.yaml" "config" "policy.yaml" "policy" -}}
  {{- if hasKey ($.files | default dict) $name -}}
    {{- fail (printf "The chart writes the file %s. Use the value %s." $name $owner) -}}
  {{- end -}}
{{- end -}}

{{- if and .ingress.enabled (not .ingress.host) -}}
  {{- fail "An Ingress needs ingress.host." -}}
{{- end -}}
{{- if .autoscaling.enabled -}}
  {{- if gt (int .autoscaling.minReplicas) $most -}}
    {{- fail "autoscaling.minReplicas is above autoscaling.maxReplicas." -}}
  {{- end -}}
  {{- if not (or ((.resources).requests).cpu ((.resources).limits).cpu) -}}
    {{- fail "Autoscaling needs resources.requests.cpu, of which autoscaling.cpuPercent is a share." -}}
  {{- end -}}
{{- end -}}
{{- end }}

{{/* An older API server silently drops hostUsers and procMount, and keeps the looser seccomp profile. */}}
{{- define "mantlet.refusalsOfCluster" -}}
{{- $version := .Capabilities.KubeVersion.Version -}}
{{- if and .Values.sandboxes.enabled (semverCompare "<1.33.0-0" $version) -}}
  {{- fail (printf "Sandboxes need the user namespaces of Kubernetes 1.33, and this is %s." $version) -}}
{{- end -}}
{{- end }}
