# Alerts for gemmbench's metrics, whether they come from `gemmbench serve`, a Pushgateway or a .prom
# file. Only `serve` has a history, so only it can raise the last two.
groups:
  - name: gemmbench
    rules:
      - alert: GemmbenchCaseFailing
        expr: gemmbench_case_status{status!~"pass|compiled|unsupported", expected!="true"}
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.shape }} {{ $labels.types }} on {{ $labels.backend }}: {{ $labels.status }}"

      - alert: GemmbenchHardwareGone
        expr: |
          count by (backend) (last_over_time(gemmbench_case_status{mode="hardware"}[3d]))
            unless count by (backend) (gemmbench_case_status{mode="hardware"})
            and count by (backend) (gemmbench_case_status{mode!="hardware"})
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.backend }} ran on hardware, and is now emulated or only compiled"

      - alert: GemmbenchCompileSlow
        expr: gemmbench_compile_seconds > 300
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.shape }} {{ $labels.types }} on {{ $labels.backend }} compiles in {{ $value | humanizeDuration }}"

      - alert: GemmbenchResultsStale
        expr: time() - gemmbench_run_timestamp_seconds > 36 * 3600
        labels:
          severity: warning
        annotations:
          summary: "The suite {{ $labels.suite }} has not run for 36 hours"

      - alert: GemmbenchNoResults
        expr: absent(gemmbench_run_timestamp_seconds)
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: "Prometheus sees no results of gemmbench"

      - alert: GemmbenchRegression
        expr: gemmbench_regression{level="alert"}
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.case }} has regressed in {{ $labels.subject }}"

      - alert: GemmbenchHistoryUnreadable
        expr: gemmbench_history_readable == 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "gemmbench serve cannot read its history, and shows earlier results"
