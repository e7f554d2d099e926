entryPoints:
  mantlet:
    address: ":7420"
    transport:
      # The default would cut off an upload after a minute. Mantlet has limits of its own.
      respondingTimeouts: { readTimeout: 0 }
  traefik:
    address: 127.0.0.1:8080
ping: {}
providers:
  file: { filename: /etc/traefik/routes.yaml }
global: { checkNewVersion: false, sendAnonymousUsage: false }
