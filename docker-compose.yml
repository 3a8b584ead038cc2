x-service: &service
  build:
    context: .
    target: cpu
  volumes:
    - data:/data
  read_only: true
  tmpfs:
    - /tmp
  cap_drop:
    - ALL
  init: true
  stop_grace_period: 70s # longer than FEEDHORN_DRAIN_SECONDS
  restart: unless-stopped

# Without keys, ports are published to this machine alone. Set keys before you publish one further.
x-access: &access
  FEEDHORN_API_KEYS: ${FEEDHORN_API_KEYS:-}
  FEEDHORN_ALLOW_ANONYMOUS: "true"
  FEEDHORN_ALLOWED_HOSTS: feedhorn,feedhorn-gpu,cluster

x-database: &database
  FEEDHORN_DATABASE_URL: postgresql://feedhorn:${POSTGRES_PASSWORD:-feedhorn}@database/feedhorn

# Each service keeps its host name, by which it finds the jobs and the scratch space that its last container left.
services:
  feedhorn:
    <<: *service
    hostname: feedhorn
    environment: *access
    ports:
      - "127.0.0.1:8000:8000"

  feedhorn-gpu:
    <<: *service
    hostname: feedhorn-gpu
    profiles: [gpu]
    build:
      context: .
      target: gpu
    environment: *access
    ports:
      - "127.0.0.1:8001:8000"
    volumes:
      - gpu-data:/data
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: all
              capabilities: [gpu]

  cluster:
    <<: *service
    hostname: cluster
    profiles: [cluster]
    command: [serve, --job-workers, "0"]
    environment:
      <<: [*access, *database]
    ports:
      - "127.0.0.1:8002:8000"
    volumes:
      - cluster-data:/data
    networks: [default, jobs]
    depends_on:
      database:
        condition: service_healthy
      worker:
        condition: service_started

  worker:
    <<: *service
    hostname: worker
    profiles: [cluster]
    command: [worker]
    environment: *database
    volumes:
      - cluster-data:/data
    networks: [jobs]
    healthcheck:
      disable: true # it has no port
    deploy:
      replicas: 2
    depends_on:
      database:
        condition: service_healthy

  database:
    profiles: [cluster]
    image: postgres:17
    environment:
      POSTGRES_USER: feedhorn
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-feedhorn}
    volumes:
      - database:/var/lib/postgresql/data
    networks: [jobs]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, feedhorn]
      interval: 2s
      retries: 30
    restart: unless-stopped

networks:
  jobs:
    internal: true

volumes:
  data:
  gpu-data:
  cluster-data:
  database:
