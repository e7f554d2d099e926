# Three replicas behind a load balancer, on one machine. docs/containers.md says how to start them.

name: mantlet

x-confined: &confined
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]

x-bucket-key: &bucket-key
  AWS_ACCESS_KEY_ID: mantlet
  AWS_SECRET_ACCESS_KEY: ${S3_SECRET_KEY:?set it in deploy/.env}

x-environment: &environment
  <<: *bucket-key
  AWS_ENDPOINT_URL: http://seaweedfs:8333
  AWS_REGION: us-east-1
  MANTLET_SECRET_KEY: ${MANTLET_SECRET_KEY:?set it in deploy/.env}
  MANTLET_TOKEN: ${MANTLET_TOKEN:?set it in deploy/.env}
  PGPASSWORD: ${POSTGRES_PASSWORD:?set it in deploy/.env}

x-replica: &replica
  <<: *confined
  build: ..
  platform: linux/amd64
  # The delay lets the balancer see that it is unready.
  command: [serve, --listen, "0.0.0.0:7420", --drain-delay, 3s, --drain, 30s, --log-format, json]
  # Those two, and time to save the sandboxes.
  stop_grace_period: 90s
  security_opt:
    - no-new-privileges=true
    # Only sandboxes need these three.
    - seccomp=./seccomp.json
    - systempaths=unconfined
    - apparmor=${MANTLET_APPARMOR:-mantlet}
  tmpfs: [/tmp]
  volumes: ["./compose/mantlet:/etc/mantlet:ro"]
  networks: [default, storage]
  depends_on:
    postgres: { condition: service_healthy }
    bucket: { condition: service_completed_successfully }

x-seaweedfs: &seaweedfs chrislusf/seaweedfs:4.18

services:
  mantlet-1:
    <<: *replica
    environment: { <<: *environment, MANTLET_ADVERTISE_URL: "http://mantlet-1:7420" }
  mantlet-2:
    <<: *replica
    environment: { <<: *environment, MANTLET_ADVERTISE_URL: "http://mantlet-2:7420" }
  mantlet-3:
    <<: *replica
    environment: { <<: *environment, MANTLET_ADVERTISE_URL: "http://mantlet-3:7420" }

  balancer:
    <<: *confined
    image: traefik:v3.7
    user: "65534:65534"
    security_opt: [no-new-privileges=true]
    volumes: ["./compose/traefik:/etc/traefik:ro"]
    ports: ["127.0.0.1:${MANTLET_PORT:-7420}:7420"]
    healthcheck:
      test: [CMD, traefik, healthcheck]
      interval: 5s
    depends_on:
      mantlet-1: { condition: service_healthy }
      mantlet-2: { condition: service_healthy }
      mantlet-3: { condition: service_healthy }

  postgres:
    image: postgres:18
    restart: unless-stopped
    security_opt: [no-new-privileges=true]
    environment:
      POSTGRES_USER: mantlet
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in deploy/.env}
    volumes: ["postgres:/var/lib/postgresql"]
    networks: [storage]
    healthcheck:
      # Over TCP, which the image's first, temporary server does not answer.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=mantlet]
      interval: 5s
      start_period: 60s

  seaweedfs:
    image: *seaweedfs
    restart: unless-stopped
    security_opt: [no-new-privileges=true]
    command:
      - server
      - -dir=/data
      # Its master, filer and volume server ask for no key, so they stay within the container.
      - -ip=127.0.0.1
      - -s3
      - -s3.ip.bind=0.0.0.0
      - -s3.port.iceberg=0
      - -master.peers=none
      - -master.telemetry=false
      - -master.volumePreallocate=false
      - -master.volumeSizeLimitMB=1024
      - -volume.max=0
    environment: *bucket-key
    volumes: ["seaweedfs:/data"]
    networks: [storage]
    healthcheck:
      test: [CMD, wget, --quiet, --output-document=/dev/null, "http://127.0.0.1:8333/healthz"]
      interval: 5s
      start_period: 60s

  bucket:
    image: *seaweedfs
    security_opt: [no-new-privileges=true]
    entrypoint: [sh, -c]
    # For its first 15 seconds SeaweedFS says that it is healthy, and refuses most writes.
    command:
      - sleep 15; echo s3.bucket.create -name mantlet | weed shell -master=127.0.0.1:9333
    network_mode: service:seaweedfs
    depends_on:
      seaweedfs: { condition: service_healthy }

networks:
  storage: { internal: true }

volumes:
  postgres:
  seaweedfs:
