{{- include "mantlet.refusals" .Values -}}
{{- include "mantlet.refusalsOfCluster" . -}}
{{- $isIPv6 := eq .Values.ipFamily "IPv6" -}}
{{- $shutdown := .Values.shutdown -}}
{{- $sandboxes := .Values.sandboxes -}}
{{- $checksum := dict "checksum/config" (include "mantlet.files" . | sha256sum) -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "mantlet.metadata" . | nindent 2 }}
spec:
  {{- if not .Values.autoscaling.enabled }}
  replicas: {{ int .Values.replicas }}
  {{- end }}
  strategy:
    {{- if .Values.existingClaim }}
    type: Recreate
    {{- else }}
    # A pod stops only once there is another to take over its runs and sandboxes.
    type: RollingUpdate
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
    {{- end }}
  selector:
    matchLabels:
      {{- include "mantlet.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{ merge (include "mantlet.selector" . | fromYaml) .Values.podLabels | toJson }}
      # The server reads its configuration once, so a change must replace the pods.
      annotations: {{ merge $checksum .Values.podAnnotations | toJson }}
    spec:
      serviceAccountName: {{ include "mantlet.name" . | quote }}
      automountServiceAccountToken: false
      # A Service named mantlet would otherwise set MANTLET_PORT and others.
      enableServiceLinks: false
      terminationGracePeriodSeconds: {{ add $shutdown.delaySeconds $shutdown.drainSeconds $shutdown.saveSeconds }}
      {{- if $sandboxes.enabled }}
      # Kubernetes unmasks /proc only for a pod in a user namespace.
      hostUsers: false
      {{- end }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        # Otherwise each start opens the store and its key to the group.
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: mantlet
          image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | toJson }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - serve
            - --listen={{ ternary "[::]" "0.0.0.0" $isIPv6 }}:7420
            {{- if eq .Values.store "postgresql" }}
            - --advertise=http://{{ ternary "[$(POD_IP)]" "$(POD_IP)" $isIPv6 }}:7420
            {{- end }}
            - --drain-delay={{ int $shutdown.delaySeconds }}s
            - --drain={{ int $shutdown.drainSeconds }}s
            {{- range .Values.extraArgs }}
            - {{ toJson . }}
            {{- end }}
          envFrom:
            - secretRef: {name: {{ toJson .Values.existingSecret }}}
          env:
            - name: POD_IP
              valueFrom: {fieldRef: {fieldPath: status.podIP}}
            - {name: MANTLET_LOG_FORMAT, value: json}
            # Without it each pod would make an admin token, in a folder that ends with the pod.
            - name: MANTLET_TOKEN
              valueFrom: {secretKeyRef: {name: {{ toJson .Values.existingSecret }}, key: MANTLET_TOKEN}}
            {{- with .Values.snapshots.endpoint }}
            - {name: AWS_ENDPOINT_URL, value: {{ include "mantlet.literal" . }}}
            {{- end }}
            {{- with .Values.snapshots.region }}
            - {name: AWS_REGION, value: {{ include "mantlet.literal" . }}}
            {{- end }}
            {{- range .Values.extraEnv }}
            - {{ toJson . }}
            {{- end }}
          ports:
            - {name: http, containerPort: 7420}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 150
          # Never the store: a restart would not mend that, and would undo what sandboxes have not saved.
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 2
          resources: {{ toJson .Values.resources }}
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
            {{- if $sandboxes.enabled }}
            # The kernel gives a jail a /proc of its own only where none of this one is covered.
            procMount: Unmasked
            seccompProfile: {type: Localhost, localhostProfile: {{ toJson $sandboxes.seccompProfile }}}
            {{- with $sandboxes.appArmorProfile }}
            appArmorProfile: {type: Localhost, localhostProfile: {{ toJson . }}}
            {{- end }}
            {{- end }}
          volumeMounts:
            - {name: config, mountPath: /etc/mantlet, readOnly: true}
            - {name: state, mountPath: /var/lib/mantlet}
            - {name: tmp, mountPath: /tmp}
            {{- range .Values.extraVolumeMounts }}
            - {{ toJson . }}
            {{- end }}
      volumes:
        - name: config
          configMap: {name: {{ include "mantlet.name" . | quote }}}
        - name: state
          {{- with .Values.existingClaim }}
          persistentVolumeClaim: {claimName: {{ toJson . }}}
          {{- else }}
          emptyDir: {}
          {{- end }}
        - name: tmp
          emptyDir: {}
        {{- range .Values.extraVolumes }}
        - {{ toJson . }}
        {{- end }}
      topologySpreadConstraints:
        {{- range list "topology.kubernetes.io/zone" "kubernetes.io/hostname" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "mantlet.selector" $ | nindent 14 }}
          matchLabelKeys: [pod-template-hash]
        {{- end }}
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ toJson . }}
        {{- end }}
      {{- end }}
      {{- range $field := list "nodeSelector" "tolerations" "affinity" }}
      {{- with get $.Values $field }}
      {{ $field }}: {{ toJson . }}
      {{- end }}
      {{- end }}
