# A server with PostgreSQL and a Dask cluster. docs/deploying.md says how to start it.

x-svgarden: &svgarden
  build: .
  init: true
  restart: unless-stopped

services:
  web:
    <<: *svgarden
    environment:
      SVGARDEN_PUBLIC_URL: ${SVGARDEN_PUBLIC_URL:-}
      SVGARDEN_DATABASE_URL: postgresql://svgarden@database/svgarden
      PGPASSWORD: &password ${POSTGRES_PASSWORD:?choose one and put it in .env}
      SVGARDEN_SCHEDULER: tcp://scheduler:8786
      FORWARDED_ALLOW_IPS: ${FORWARDED_ALLOW_IPS:-127.0.0.1}
    # Loopback, for a reverse proxy that adds TLS. Docker's published ports bypass the host's firewall.
    ports: ["${PUBLISH:-127.0.0.1:8000}:8000"]
    networks: [outside, storage, cluster]
    volumes: [data:/data]
    depends_on:
      database: { condition: service_healthy }
      scheduler: { condition: service_healthy }

  database:
    image: postgres:15-bookworm
    restart: unless-stopped
    environment:
      POSTGRES_USER: svgarden
      POSTGRES_PASSWORD: *password
    networks: [storage]
    volumes: [database:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=svgarden]
      interval: 5s
      start_period: 60s

  scheduler:
    <<: *svgarden
    command: [dask, scheduler, --host=scheduler, --port=8786, --no-dashboard, "--dashboard-address=127.0.0.1:0"]
    networks: [cluster]
    healthcheck:
      test: [CMD, python, -c, "import socket; socket.create_connection(('scheduler', 8786))"]
      interval: 5s

  worker:
    <<: *svgarden
    command: [dask, worker, "tcp://scheduler:8786", --no-nanny, --no-dashboard, "--dashboard-address=127.0.0.1:0"]
    networks: [cluster]
    volumes: [kernels:/data]
    healthcheck: { disable: true }
    depends_on:
      scheduler: { condition: service_healthy }
    deploy: { replicas: 2 }

# Whoever reaches the scheduler can run code on the workers, so the cluster has a closed network of its own.
networks:
  outside:
  storage: { internal: true }
  cluster: { internal: true }

volumes:
  data:
  database:
  kernels:
