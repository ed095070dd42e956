# Three replicas on one PostgreSQL. docs/deploy.md says how to make the .env file that this needs.
services:
  handrail:
    build: .
    # Plain HTTP is published on loopback only. For other machines, put a front that ends TLS before it.
    command: [serve, --listen, "0.0.0.0:7878", --behind-tls]
    ports: ["127.0.0.1:7878-7880:7878"]
    deploy: { replicas: 3 }
    environment:
      HANDRAIL_DATABASE_URL: postgres://handrail@postgres/handrail?sslmode=disable
      PGPASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
      HANDRAIL_WEBHOOK_URL: ${HANDRAIL_WEBHOOK_URL:-}
    read_only: true
    cap_drop: [ALL]
    restart: unless-stopped
    stop_grace_period: 30s
    depends_on:
      postgres: { condition: service_healthy }

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: handrail
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: ["data:/var/lib/postgresql/data"]
    restart: unless-stopped
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=handrail]
      interval: 2s
      retries: 30

volumes:
  data:
