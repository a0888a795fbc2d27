# PostgreSQL, the server, workers and a sample bot. docs/operating.md explains it.
name: botyard

x-botyard: &botyard
  build: .
  restart: unless-stopped
  depends_on:
    database:
      condition: service_healthy
  networks: [backend, bots]
  ulimits:
    nofile: 65536

x-environment: &environment
  BOTYARD_DATABASE: postgres://botyard:${POSTGRES_PASSWORD:?set it in .env, with letters and digits only}@database/botyard
  # The sample bot's address alone, so that no bot's URL can reach the database or the server.
  BOTYARD_ALLOW_NET: 172.30.77.10/32
  BOTYARD_ALLOW_UPLOADS: ${BOTYARD_ALLOW_UPLOADS:-false}
  BOTYARD_LOG_FORMAT: json

services:
  database:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: botyard
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env, with letters and digits only}
    volumes: [database:/var/lib/postgresql/data]
    networks: [backend]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=botyard]
      interval: 2s
      retries: 30

  server:
    <<: *botyard
    command: [serve, --no-worker]
    # Any other BOTYARD_* variable of `serve`, such as the site's name or the sign-in provider.
    env_file: [{ path: server.env, required: false }]
    environment:
      <<: *environment
      BOTYARD_ADMIN_TOKEN: ${BOTYARD_ADMIN_TOKEN:?set it in .env to a long random token}
      # Connections to the published port come from the network's gateway, so that is where a proxy on the host appears.
      BOTYARD_TRUSTED_PROXY: 172.30.77.1
    ports: ["127.0.0.1:8080:8080"]

  worker:
    <<: *botyard
    command: [worker, --metrics-listen, "0.0.0.0:9090"]
    environment: *environment
    deploy:
      replicas: 2

  # Register it as http://sample-bot:8787/
  sample-bot:
    build: .
    restart: unless-stopped
    command: [host, "engine:level=3", --listen, "0.0.0.0:8787"]
    networks:
      bots:
        ipv4_address: 172.30.77.10

networks:
  backend:
    internal: true
  bots:
    ipam:
      config:
        - subnet: 172.30.77.0/24
          gateway: 172.30.77.1
          ip_range: 172.30.77.128/25

volumes:
  database:
