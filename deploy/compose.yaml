# Kafka, Triton, workers, Prometheus and Grafana on one host. Choose one profile:
#   docker compose -f deploy/compose.yaml --profile gpu up --scale worker=4
#   docker compose -f deploy/compose.yaml --profile cpu up
# On the GPU, multilingual-xl reads all text. For the cascade, in which it reads only the doubtful
# sentences, first export ORTHONER_SECOND_MODEL=multilingual-xl.
name: orthoner

x-triton: &triton
  image: nvcr.io/nvidia/tritonserver:26.06-py3
  command:
    - tritonserver
    - --model-repository=/models
    - --disable-auto-complete-config
    - --model-control-mode=poll # A version that is added to the folder is loaded.
  volumes: ["../model_repo:/models:ro"]
  shm_size: 256m
  networks:
    default:
      aliases: [triton]

services:
  kafka:
    image: apache/kafka:4.1.0
    ports: ["127.0.0.1:9092:9092"]
    environment:
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: HOST://:9092,INNER://:19092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:9092,INNER://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,INNER:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INNER
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_NUM_PARTITIONS: "12"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: "1"

  triton-cpu:
    <<: *triton
    profiles: [cpu]

  triton-gpu:
    <<: *triton
    profiles: [gpu]
    volumes: ["../model_repo:/models:ro", "xl:/models/multilingual-xl:ro"]
    depends_on:
      copy-xl: {condition: service_completed_successfully}
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]

  # The checkout holds only the part of multilingual-xl that we trained. This image has all of it.
  copy-xl:
    profiles: [gpu]
    image: orthoner:0.2.0-xl
    build: {context: .., dockerfile: deploy/Dockerfile, target: xl}
    # Only what is newer, as a running Triton would load every file that changes.
    entrypoint: [cp, -ru, --preserve=timestamps, /opt/orthoner/model_repo/multilingual-xl/., /xl]
    user: root # A new volume belongs to root.
    volumes: ["xl:/xl"]
    network_mode: none
    read_only: true
    cap_drop: [ALL]

  # Workers wait for Kafka and Triton by themselves, so nothing here orders the start.
  worker:
    image: orthoner:0.2.0
    build: {context: .., dockerfile: deploy/Dockerfile}
    command: [worker, --create-topics]
    environment:
      ORTHONER_BOOTSTRAP: kafka:19092
      ORTHONER_TRITON: triton:8001
      ORTHONER_INPUT: documents
      ORTHONER_OUTPUT: entities
      ORTHONER_DEAD_LETTER: failed
      ORTHONER_GROUP: orthoner
      # These two come from your shell, if it has them.
      ORTHONER_SECOND_MODEL:
      ORTHONER_CASCADE_SHARE:
    deploy: {replicas: 2}
    read_only: true
    cap_drop: [ALL]
    stop_grace_period: 35s
    restart: on-failure:3

  prometheus:
    image: prom/prometheus:v3.5.0
    ports: ["127.0.0.1:9090:9090"]
    volumes: ["./monitoring:/etc/prometheus:ro"]

  grafana:
    image: grafana/grafana:12.1.0
    ports: ["127.0.0.1:3000:3000"]
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /dashboards/orthoner.json
    volumes:
      - ./monitoring/dashboard.json:/dashboards/orthoner.json:ro
      - ./monitoring/grafana-datasource.yaml:/etc/grafana/provisioning/datasources/prometheus.yaml:ro
      - ./monitoring/grafana-dashboards.yaml:/etc/grafana/provisioning/dashboards/orthoner.yaml:ro

volumes:
  xl:
