image:
  # Required. No image is published: build the Dockerfile, and push it to a registry of yours.
  repository: ""
  # By default the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# Required. The name of a Secret with MANTLET_TOKEN, MANTLET_SECRET_KEY and, for PostgreSQL,
# DATABASE_URL. Each of its keys becomes a variable, so it can also hold AWS_ACCESS_KEY_ID,
# AWS_SECRET_ACCESS_KEY, and whatever `config` names as ${NAME}.
existingSecret: ""

replicas: 3

# postgresql, or sqlite for one replica with a volume.
store: postgresql
# A PersistentVolumeClaim for the state folder, with room for one replica. SQLite needs it.
existingClaim: ""

snapshots:
  # s3://bucket/prefix
  url: ""
  # For a service other than AWS.
  endpoint: ""
  region: ""

# Sandboxes need more than the `restricted` Pod Security Standard gives, and runs do not.
sandboxes:
  enabled: false
  # Where each node has deploy/seccomp.json, below the kubelet's folder `seccomp`.
  seccompProfile: mantlet.json
  # On nodes with AppArmor, load deploy/apparmor, and set this to `mantlet`.
  appArmorProfile: ""

# mantlet.yaml, without store, snapshots, secretKey and policy, which the chart sets.
config: {}
# The policy, as a mapping or as text (--set-file). Without one, every call is allowed.
policy: null
# Other files beside those two, such as a lockfile: the text of each, by name.
files: {}

shutdown:
  # A pod serves on for so long after SIGTERM, while the Service and the Ingress forget it.
  delaySeconds: 10
  # Twice as long as the slowest tool takes.
  drainSeconds: 30
  # For saving the sandboxes that are left after that.
  saveSeconds: 60

# That of a pod's first address, at which the other replicas reach it: IPv4 or IPv6.
ipFamily: IPv4

resources:
  requests: { cpu: "1", memory: 4Gi }
  # Sandboxes hibernate as the pod nears this. Their files count toward it.
  limits: { memory: 4Gi }

service:
  type: ClusterIP
  port: 7420
  annotations: {}

ingress:
  enabled: false
  host: ""
  className: ""
  # A Secret with the host's certificate.
  tlsSecret: ""
  annotations: {}

autoscaling:
  enabled: false
  minReplicas: 3
  maxReplicas: 10
  # Of resources.requests.cpu.
  cpuPercent: 70

disruptionBudget:
  enabled: true
  maxUnavailable: 1

networkPolicy:
  enabled: true
  # Who may call the server, as a NetworkPolicy's peers. By default, the pods of this namespace.
  clients:
    - podSelector: {}
  # The rest are lists of egress rules. One without `to` opens its ports to every address.
  dns:
    - ports: [{ port: 53, protocol: UDP }, { port: 53, protocol: TCP }]
  database:
    - ports: [{ port: 5432 }]
  # It counts if there is a snapshots.url. By default the port of snapshots.endpoint, or else 443.
  bucket: null
  # HTTP tools, MCP servers, webhooks and the collector of traces.
  tools: []

serviceAccount:
  # For web identity, such as eks.amazonaws.com/role-arn.
  annotations: {}

podAnnotations: {}
podLabels: {}
nodeSelector:
  kubernetes.io/arch: amd64
tolerations: []
affinity: {}

# These are Kubernetes' own fields, so in the first two $(NAME) stands for a variable.
extraArgs: []
extraEnv: []
extraVolumes: []
extraVolumeMounts: []
