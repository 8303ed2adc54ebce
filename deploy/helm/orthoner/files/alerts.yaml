# docs/deploying.md says what to do about each.
groups:
  - name: orthoner
    rules:
      - alert: OrthonerNoWorkers
        expr: absent(orthoner_info)
        for: 5m
        labels: {severity: critical}
        annotations: {summary: No orthoner worker is being scraped.}
      - alert: OrthonerKafkaDown
        expr: min by (job) (orthoner_kafka_up) == 0 and min by (job) (orthoner_engine_up) == 1
        for: 5m
        labels: {severity: critical}
        annotations: {summary: A worker cannot reach Kafka.}
      - alert: OrthonerEngineDown
        expr: min by (job) (orthoner_engine_up) == 0
        for: 5m
        labels: {severity: critical}
        annotations: {summary: A worker cannot reach Triton or the schema registry.}
      - alert: OrthonerFallingBehind
        expr: |
          sum by (job) (orthoner_lag_records) > 10000
          and sum by (job) (orthoner_lag_records) > sum by (job) (orthoner_lag_records offset 10m)
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "The lag is over 10,000 records, and growing."}
      - alert: OrthonerDeadLetters
        expr: |
          sum by (job) (rate(orthoner_dead_letters_total[10m]))
          / sum by (job) (rate(orthoner_records_total[10m])) > 0.01
        for: 10m
        labels: {severity: warning}
        annotations: {summary: Over 1% of the records become dead letters.}
      - alert: OrthonerUnknownWords
        expr: |
          sum by (job, lang) (rate(orthoner_unknown_words_total[1h]))
          / sum by (job, lang) (rate(orthoner_words_total[1h])) > 0.1
          and sum by (job, lang) (rate(orthoner_words_total[1h])) > 1
        for: 30m
        labels: {severity: info}
        annotations: {summary: "Over 10% of the words in {{ $labels.lang }} have no vector."}
      - alert: OrthonerScoreDrift
        expr: |
          sum by (job, lang) (rate(orthoner_entity_score_sum[1h]))
          / sum by (job, lang) (rate(orthoner_entity_score_count[1h]))
          < sum by (job, lang) (rate(orthoner_entity_score_sum[1d] offset 1h))
          / sum by (job, lang) (rate(orthoner_entity_score_count[1d] offset 1h)) - 0.1
          and sum by (job, lang) (rate(orthoner_entity_score_count[1h])) > 0.1
        for: 30m
        labels: {severity: info}
        annotations: {summary: "The mean score in {{ $labels.lang }} is 0.1 below the last day's."}
