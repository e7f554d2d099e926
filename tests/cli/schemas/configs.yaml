# Between them, these use every key of the configuration's schema.
policy: policy.yaml
lockfile: mantlet.lock.json
---
store: runs.db
snapshots: s3://bucket/prefix
secretKey: a key of thirty-two bytes or more
previousSecretKeys: [the key that came before that one]
leaseSeconds: 15
retention: { runs: 30d, approvals: 12h, audit: forever }
---
context:
  principal: { id: a, type: user, roles: [a], claims: {} }
  agent: { id: a }
  environment: a
  tenant: { id: a }
  session: { id: a }
  task: { id: a }
  resources: []
  destination: {}
  trace: {}
  metadata: {}
  usage: {}
---
output:
  allowedContentTypes: [json]
  allowBinary: true
  maxBytes: 1
  redact: [{ id: a, field: a, path: a.b, pattern: a, replacement: a }, { id: b, field: a }]
  redactBuiltInSecrets: true
  deny: [{ id: a, pattern: a, message: a, caseSensitive: true }]
  markUntrusted: true
---
limits:
  timeoutMs: 1
  memoryLimitBytes: 1
  maxStackSizeBytes: 1
  maxSourceBytes: 1
  maxResultBytes: 1
  maxConsoleOutputBytes: 1
  maxHostFunctionArgumentsBytes: 1
  maxHostFunctionOutputBytes: 1
  maxBridgeRequests: 1
  maxInFlightBridgeRequests: 1
  maxContinuationBytes: 1
---
commands:
  text:
    show:
      description: a
      command: /bin/cat
      sha256: "0123456789abcdef0123456789abcdef0123456789abcdef0123456789ABCDEF"
      args: [a, [b]]
      stdin: a
      inputSchema: {}
      allowLeadingDash: [a]
      cwd: work
      env: { A: a }
      read: [work]
      write: [work]
      deny: [private]
      network: true
      timeoutMs: 1
      maxOutputBytes: 1
---
supervisor:
  requireAbsoluteCommand: true
  allowShell: false
  onViolation: deny
  timeoutMs: 1
  maxOutputBytes: 1
  maxStdoutBytes: 1
  maxStderrBytes: 1
  network: true
  env: { inherit: true }
  envAllowlist: [A]
  envDenylist: [B]
  filesystem:
    { cwdRoots: [work], pathArgumentRoots: [work], readRoots: [work], denyRoots: [private] }
  executables: []
---
supervisor:
  defaultTimeoutMs: 1
  maxTimeoutMs: 1
  allowedExecutables:
    - id: a
      command: /bin/cat
      realpath: /bin/cat
      sha256: "0123456789abcdef0123456789abcdef0123456789abcdef0123456789ABCDEF"
      packageName: a
      packageVersion: a
      args: { maxCount: 1, allow: [a], deny: [b], validatePathArguments: true }
      cwdRoots: [work]
      envAllowlist: [A]
      envDenylist: [B]
      network: true
      timeoutMs: 1
      maxOutputBytes: 1
      maxStdoutBytes: 1
      maxStderrBytes: 1
---
http:
  orders:
    refund:
      description: a
      url: "https://orders.example/{id}"
      method: POST
      headers: { A: a }
      body: { a: 1 }
      inputSchema: {}
      timeoutMs: 1
      maxOutputBytes: 1
---
mcpServers:
  files:
    command: cat
    args: [a]
    cwd: work
    env: { A: a }
    envFile: .env
    read: [work]
    write: [work]
    network: true
    unixSockets: true
    type: stdio
    transportType: stdio
    <<: &any-server
      disabled: false
      disabledTools: [a]
      prefix: true
      protocol: auto
      timeoutMs: 1
      startTimeoutMs: 1
      alwaysAllow: []
      autoApprove: []
      description: a
      dev: {}
      gallery: true
      icon: a
      name: a
      timeout: 1
      trust: true
      version: a
      watchPaths: []
  crm:
    url: https://crm.example/mcp
    headers: { A: a }
    env: {}
    oauth: { clientId: a, clientSecret: a, scopes: [a], callbackPort: 8765 }
    type: http
    transportType: http
    <<: *any-server
---
mcpServers:
  one:
    {
      serverUrl: "https://one.example",
      oauth: { redirectUri: "http://127.0.0.1:8765/callback", scopes: a },
    }
  two: { httpUrl: "https://two.example", oauth: false }
  old: { disabled: true, transport: sse }
---
tools:
  orders.refund:
    capabilities: [a]
    usage: { cost: 1, monetaryValue: arguments.amount, currency: EUR }
    inputSchema: {}
    idempotent: true
---
sandbox:
  python: /bin/sh
  preload: [a]
  runtimes: { geo: { python: /bin/sh, preload: [a] } }
  limits: { memoryBytes: 536870912, cpus: 1, diskBytes: 536870912, processes: 1 }
  timeoutMs: 1
  ttlSeconds: 1
  idleSeconds: 1
  maxAwake: 1
  snapshotGraceSeconds: 1
---
telemetry:
  endpoint: https://otlp.example
  protocol: http/json
  headers: { A: a }
  serviceName: a
  resourceAttributes: { a: a }
  sampleRatio: 0.5
---
webhooks:
  - name: a
    url: https://app.example/hook
    secret: whsec_AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA
    events: [run.finished]
    tenant: a
    headers: { A: a }
    includeValues: true
    timeoutMs: 1
    retrySeconds: [1]
    maxConcurrent: 1
    keepSeconds: 1
    allowInsecureHttp: true
---
webhooks:
  - { url: "https://app.example/hook", secret: [whsec_AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA] }
