# First: sudo deploy/setup.sh compose HOST
name: tonelark

services:
  nginx:
    image: nginx:stable
    restart: unless-stopped
    ports: ["80:80", "443:443"]
    volumes:
      - ./nginx.conf:/etc/nginx/nginx.conf:ro
      - /etc/tonelark/workers.conf:/etc/tonelark/workers.conf:ro
      - /etc/tonelark/server.crt:/etc/tonelark/server.crt:ro
      - /etc/tonelark/server.key:/etc/tonelark/server.key:ro
    depends_on:
      # nginx looks up the workers' addresses only when it starts.
      worker: {condition: service_healthy, restart: true}

  worker:
    build: {context: .., dockerfile: deploy/Dockerfile}
    restart: unless-stopped
    deploy: {replicas: 2}
    env_file: /etc/tonelark/service.env
    environment:
      # Only nginx can reach a worker, so its X-Forwarded-For is to be believed.
      FORWARDED_ALLOW_IPS: "*"
    volumes:
      - data:/data
      - /etc/tonelark/ca.crt:/etc/tonelark/ca.crt:ro
    stop_grace_period: 30s
    cap_drop: [ALL]
    depends_on:
      postgres: {condition: service_healthy}

  postgres:
    image: postgres:15
    restart: unless-stopped
    command: [-c, log_min_error_statement=panic, -c, log_error_verbosity=terse]
    environment:
      POSTGRES_USER: tonelark
      POSTGRES_PASSWORD_FILE: /run/secrets/database
    secrets: [database]
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, tonelark]
      interval: 5s

  mosquitto:
    image: eclipse-mosquitto:2
    restart: unless-stopped
    ports: ["8883:8883"]
    volumes:
      - ./mosquitto.conf:/mosquitto/config/mosquitto.conf:ro
      - /etc/tonelark/mosquitto:/etc/tonelark/mosquitto:ro

secrets:
  database: {file: /etc/tonelark/database.password}

volumes:
  data:
  database:
