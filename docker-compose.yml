# Bellwether and Apache Kafka on one machine. Every port is on loopback. See docs/deploy.md.
#
#   docker compose up -d --build                          the page is at http://localhost:8080
#   docker compose exec seeder cat /run/bellwether/token  and it asks for this
#   docker compose --profile monitoring up -d --build     adds Grafana at http://localhost:3000
name: bellwether

x-service: &service
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging: {driver: local} # it rotates; the default does not

x-bellwether: &bellwether
  <<: *service
  build: .
  read_only: true
  tmpfs: [/tmp] # `bellwether send -` copies a Parquet file or a workbook there

x-settings: &settings
  BELLWETHER_CONFIG: /etc/bellwether/bellwether.yaml
  BELLWETHER_BROKERS: kafka:19092
  BELLWETHER_TOKEN_FILE: /run/bellwether/token

x-after-setup: &after-setup
  setup: {condition: service_completed_successfully}

services:
  kafka:
    <<: *service
    image: apache/kafka:4.4.0
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    environment:
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LOG_DIRS: /var/lib/kafka/data # the image's default is under /tmp, off the volume
      KAFKA_LISTENERS: HOST://:9092,INTERNAL://:19092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:9092,INTERNAL://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,INTERNAL:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INTERNAL
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: "1"
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: "0"
      KAFKA_NUM_PARTITIONS: "4"
      KAFKA_LOG_RETENTION_HOURS: "336" # twice the default horizon, so that a store can be rebuilt
    stop_grace_period: 1m
    healthcheck:
      test: [CMD, bash, -c, ": </dev/tcp/127.0.0.1/19092"]
      interval: 5s
      start_period: 2m

  # Makes the token, once, and the input topic, which sending nothing creates.
  setup:
    <<: *bellwether
    restart: "no"
    command:
      - sh
      - -ec
      - |
        umask 027
        test -s /run/bellwether/token || head -c 24 /dev/urandom | base64 >/run/bellwether/token
        : | bellwether send -
    environment: *settings
    volumes: ["./config:/etc/bellwether:ro", "token:/run/bellwether"]
    depends_on:
      kafka: {condition: service_healthy}

  # Its feed is the whole graph and only the seeder needs it, so no port is published.
  ingest:
    <<: *bellwether
    command: [ingest]
    environment:
      <<: *settings
      BELLWETHER_LISTEN: 0.0.0.0:7070
    volumes: ["./config:/etc/bellwether:ro", "token:/run/bellwether:ro", "ingest:/var/lib/bellwether"]
    depends_on: *after-setup
    healthcheck:
      test: [CMD, wget, -qO-, "http://127.0.0.1:7070/readyz"]
      interval: 10s
      start_period: 1m

  seeder:
    <<: *bellwether
    command: [seeder]
    ports: ["127.0.0.1:8080:8080"]
    environment:
      <<: *settings
      BELLWETHER_LISTEN: 0.0.0.0:8080
      BELLWETHER_INGEST: http://ingest:7070
    volumes: ["./config:/etc/bellwether:ro", "token:/run/bellwether:ro", "seeder:/var/lib/bellwether"]
    depends_on: *after-setup
    healthcheck:
      test: [CMD, wget, -qO-, "http://127.0.0.1:8080/readyz"]
      interval: 10s
      start_period: 1m

  # An endless synthetic stream for the dashboard. It runs through a pipeline of its own, so
  # that no made-up step can reach your topic, store or seed sets.
  replay:
    <<: *bellwether
    profiles: [monitoring]
    command: [bellwether, demo]
    ports: ["127.0.0.1:8081:8081"]
    environment:
      BELLWETHER_LISTEN: 0.0.0.0:8081
      BELLWETHER_TOKEN_FILE: /run/bellwether/token
    volumes: ["token:/run/bellwether:ro"]
    mem_limit: 1g
    depends_on: *after-setup

  prometheus:
    <<: *service
    profiles: [monitoring]
    image: prom/prometheus:v3.5.0
    ports: ["127.0.0.1:9090:9090"]
    group_add: ["10001"] # to read the token
    volumes: ["./deploy/prometheus:/etc/prometheus:ro", "token:/run/bellwether:ro", "prometheus:/prometheus"]
    depends_on: *after-setup

  # Anyone on this machine may look, as metrics name no account. The password of admin is the token.
  grafana:
    <<: *service
    profiles: [monitoring]
    image: grafana/grafana:12.1.1
    ports: ["127.0.0.1:3000:3000"]
    group_add: ["10001"]
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_SECURITY_ADMIN_PASSWORD__FILE: /run/bellwether/token
      GF_SERVER_ENFORCE_DOMAIN: "true"
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/provisioning/dashboards/bellwether.json
    volumes: ["./deploy/grafana:/etc/grafana/provisioning:ro", "token:/run/bellwether:ro", "grafana:/var/lib/grafana"]
    depends_on: *after-setup

volumes:
  kafka:
  ingest:
  seeder:
  token:
  prometheus:
  grafana:
