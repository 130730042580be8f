# SQLite on a volume:  docker compose up
# PostgreSQL, with more workers (docs/running.md):
#   POSTGRES_PASSWORD=… docker compose --profile postgres up --scale worker=3

x-rowcall: &rowcall
  build: .
  restart: unless-stopped
  init: true
  environment:
    ROWCALL_DATABASE_URL: ${POSTGRES_PASSWORD:+postgresql://rowcall:${POSTGRES_PASSWORD}@postgres/rowcall}
    ROWCALL_PUBLIC_URL: ${ROWCALL_PUBLIC_URL:-}
    ROWCALL_TRUSTED_PROXIES: ${ROWCALL_TRUSTED_PROXIES:-}
    ROWCALL_LLM_URL: ${ROWCALL_LLM_URL:-}
    ROWCALL_LLM_MODEL: ${ROWCALL_LLM_MODEL:-}
    ROWCALL_LLM_KEY: ${ROWCALL_LLM_KEY:-}
    ROWCALL_LLM_OPTIONS: ${ROWCALL_LLM_OPTIONS:-}
    ROWCALL_LLM_TIMEOUT_SECONDS: ${ROWCALL_LLM_TIMEOUT_SECONDS:-}
  volumes:
    - data:/data
  depends_on:
    postgres:
      condition: service_healthy
      required: false

services:
  web:
    <<: *rowcall
    command: serve --no-worker
    ports:
      - 127.0.0.1:8000:8000
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:8000/healthz')"]
      interval: 15s

  worker:
    <<: *rowcall
    command: worker

  postgres:
    profiles: [postgres]
    image: postgres:17
    command: -c max_connections=300
    restart: unless-stopped
    environment:
      POSTGRES_USER: rowcall
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=rowcall]
      interval: 3s
      retries: 20

volumes:
  data:
  postgres:
