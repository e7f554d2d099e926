http:
  routers:
    mantlet:
      entryPoints: [mantlet]
      rule: PathPrefix(`/`)
      service: mantlet
  services:
    mantlet:
      loadBalancer:
        servers:
          - url: http://mantlet-1:7420
          - url: http://mantlet-2:7420
          - url: http://mantlet-3:7420
        healthCheck: { path: /readyz, interval: 1s, timeout: 5s }
        # Each piece of a stream is passed on at once.
        responseForwarding: { flushInterval: -1ms }
