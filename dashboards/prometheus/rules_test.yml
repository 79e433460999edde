# promtool test rules rules_test.yml
rule_files: [rules.yml]
evaluation_interval: 5m
tests:
  - name: only an unexpected failure alerts
    interval: 5m
    input_series:
      - series: gemmbench_case_status{backend="aie", shape="1x2x3", types="i32", status="compile-error"}
        values: 1 1
      - series: gemmbench_case_status{backend="aie", shape="4x2x3", status="wrong", expected="true"}
        values: 1 1
      - series: gemmbench_case_status{backend="aie", shape="5x2x3", status="unsupported"}
        values: 1 1
      - series: gemmbench_case_status{backend="aie", shape="6x2x3", status="pass"}
        values: 1 1
    alert_rule_test:
      - eval_time: 5m
        alertname: GemmbenchCaseFailing
        exp_alerts:
          - exp_labels: {severity: warning, backend: aie, shape: 1x2x3, types: i32, status: compile-error}
            exp_annotations: {summary: "1x2x3 i32 on aie: compile-error"}

  - name: a fall back to emulation alerts, and a backend that was always emulated does not
    interval: 5m
    input_series:
      - series: gemmbench_case_status{backend="rocm", mode="hardware", status="pass"}
        values: 1 1 stale
      - series: gemmbench_case_status{backend="rocm", mode="emulated", status="pass"}
        values: _ _ 1 1 1
      - series: gemmbench_case_status{backend="aie", mode="emulated", status="pass"}
        values: 1 1 1 1 1
    alert_rule_test:
      - {eval_time: 5m, alertname: GemmbenchHardwareGone, exp_alerts: []}
      - eval_time: 20m
        alertname: GemmbenchHardwareGone
        exp_alerts:
          - exp_labels: {severity: warning, backend: rocm}
            exp_annotations: {summary: "rocm ran on hardware, and is now emulated or only compiled"}

  - name: a compile of minutes alerts
    interval: 5m
    input_series:
      - series: gemmbench_compile_seconds{backend="xe", shape="1x2x3", types="mxfp4"}
        values: 20 600
    alert_rule_test:
      - {eval_time: 0m, alertname: GemmbenchCompileSlow, exp_alerts: []}
      - eval_time: 5m
        alertname: GemmbenchCompileSlow
        exp_alerts:
          - exp_labels: {severity: warning, backend: xe, shape: 1x2x3, types: mxfp4}
            exp_annotations: {summary: "1x2x3 mxfp4 on xe compiles in 10m 0s"}

  - name: results go stale after a missed night, and are then lost
    interval: 5m
    input_series:
      - series: gemmbench_run_timestamp_seconds{suite="nightly"}
        values: 0x480
    alert_rule_test:
      - {eval_time: 35h, alertname: GemmbenchResultsStale, exp_alerts: []}
      - {eval_time: 37h, alertname: GemmbenchNoResults, exp_alerts: []}
      - eval_time: 37h
        alertname: GemmbenchResultsStale
        exp_alerts:
          - exp_labels: {severity: warning, suite: nightly}
            exp_annotations: {summary: "The suite nightly has not run for 36 hours"}
      - eval_time: 42h
        alertname: GemmbenchNoResults
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "Prometheus sees no results of gemmbench"}

  - name: a suspect is no alert, and nor is a history that is unreadable for a moment
    interval: 5m
    input_series:
      - series: gemmbench_regression{case="a", subject="time_s", level="suspect"}
        values: 1x6
      - series: gemmbench_regression{case="b", subject="ir_lines", level="alert"}
        values: 1x6
      - series: gemmbench_history_readable
        values: 1 0x5
    alert_rule_test:
      - eval_time: 5m
        alertname: GemmbenchRegression
        exp_alerts:
          - exp_labels: {severity: warning, case: b, subject: ir_lines, level: alert}
            exp_annotations: {summary: "b has regressed in ir_lines"}
      - {eval_time: 10m, alertname: GemmbenchHistoryUnreadable, exp_alerts: []}
      - eval_time: 25m
        alertname: GemmbenchHistoryUnreadable
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "gemmbench serve cannot read its history, and shows earlier results"}
