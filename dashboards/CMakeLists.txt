gemmbench_data(dashboards/grafana grafana/gemmbench.json)
gemmbench_data(dashboards/nightly nightly/github.yml)
gemmbench_data(dashboards/prometheus prometheus/prometheus.yml prometheus/rules.yml
               prometheus/rules_test.yml)
install(PROGRAMS nightly/slurm.sh DESTINATION ${GEMMBENCH_DATA_DIR}/dashboards/nightly)
