global:
  scrape_interval: 15s
  evaluation_interval: 15s
rule_files: [alerts.yaml]
scrape_configs:
  - job_name: orthoner
    dns_sd_configs:
      - {names: [worker], type: A, port: 9464}
  - job_name: triton
    static_configs:
      - targets: ["triton:8002"]
