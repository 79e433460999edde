# Scrapes `gemmbench serve` on this machine. For a Pushgateway, name that instead.
rule_files: [rules.yml]
scrape_configs:
  - job_name: gemmbench
    scrape_interval: 1m
    honor_labels: true
    static_configs:
      - targets: ["127.0.0.1:9464"]
