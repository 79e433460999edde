"""`serve` and --push, against a real Prometheus and Pushgateway."""

import json
import re
import socket
import subprocess
import urllib.error
import urllib.parse
from pathlib import Path

import pytest
from servers import eventually, free_port, get, running, serving

CASE = ["--shape", "16x16x16", "--threads", "1", "--time-budget", "0.01"]


def samples(text, metric):
    return [line for line in text.splitlines() if re.match(rf"gemmbench_{metric}[{{ ]", line)]


def next_night(gemmbench, run, **changes):
    run = json.loads(json.dumps(run))
    run["context"] |= {"run_id": "next", "date": "2099-01-01T00:00:00Z"}
    run["cases"][0] |= changes
    (gemmbench.folder / "next.json").write_text(json.dumps(run))
    return "next.json"


@pytest.fixture
def gateway(tmp_path, require_tool):
    address = f"127.0.0.1:{free_port()}"
    program = require_tool("prometheus-pushgateway")
    options = [f"--web.listen-address={address}", "--persistence.file=", "--log.level=error"]
    with running(program, *options, folder=tmp_path):
        eventually(lambda: get(f"http://{address}/-/ready"))
        yield f"http://{address}"


def test_serve_follows_the_history_and_a_failing_case_loses_its_speed(gemmbench, require_tool):
    run = gemmbench(*CASE, "--history", "h.db").results
    with serving(gemmbench.path, "h.db", folder=gemmbench.folder) as url:
        assert url.startswith("http://127.0.0.1:")
        before = get(url + "metrics")
        assert len(samples(before, "throughput_flops")) == 1
        assert 0 <= float(samples(before, "results_age_seconds")[0].split()[-1]) < 600
        subprocess.run(
            [require_tool("promtool"), "check", "metrics"], input=before, text=True, check=True
        )
        gemmbench("history", "add", "h.db", next_night(gemmbench, run, status="wrong"))
        eventually(lambda: 'status="wrong"' in get(url + "metrics"))
        after = get(url + "metrics")
        assert samples(after, "throughput_flops") == samples(after, "kernel_seconds") == []
        assert 'level="alert"' in samples(after, "regression")[0]

        (gemmbench.folder / "h.db").write_text("no longer a database" * 100)
        eventually(lambda: "gemmbench_history_readable 0" in get(url + "metrics"))
        assert 'status="wrong"' in get(url + "metrics")
        with pytest.raises(urllib.error.HTTPError, match="404"):
            get(url + "h.db")


def test_serve_refuses_a_port_in_use_and_a_missing_file(gemmbench):
    gemmbench(*CASE, "--history", "h.db")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        outcome = gemmbench("serve", "h.db", "--port", taken.getsockname()[1])
    assert outcome.status == 2 and "cannot listen" in outcome.stderr
    assert "none.db" in gemmbench("serve", "none.db").stderr


def test_a_push_replaces_its_own_jobs_metrics_and_no_others(gemmbench, gateway):
    run = gemmbench(*CASE, "--push", gateway).results
    assert gemmbench(*CASE, "--types", "bf16", "--push", gateway + "/?token=x").status == 0
    assert len(samples(get(gateway + "/metrics"), "throughput_flops")) == 2
    failed = next_night(gemmbench, run, status="wrong")
    assert gemmbench("report", failed, "--push", gateway).status == 0
    (left,) = samples(get(gateway + "/metrics"), "throughput_flops")
    assert "bf16" in left


def test_a_failed_push_loses_no_result_and_shows_no_password(gemmbench, gateway):
    url = gateway.replace("//", "//user:secret@") + "/nowhere?token=secret"
    outcome = gemmbench(*CASE, "--history", "h.db", "--push", url)
    assert outcome.status == 2 and "cannot push" in outcome.stderr and "404" in outcome.stderr
    assert outcome.case["status"] == "pass"
    assert "1 cases" in gemmbench("history", "list", "h.db").stdout
    assert "secret" not in outcome.output + json.dumps(outcome.results)
    assert gemmbench(*CASE, "--push", "localhost:9091").stdout == ""


def test_the_alert_rules_pass_their_tests(source, require_tool):
    for arguments in (["test", "rules", "rules_test.yml"], ["check", "config", "prometheus.yml"]):
        folder = source / "dashboards/prometheus"
        subprocess.run([require_tool("promtool"), *arguments], cwd=folder, check=True)


def test_every_query_of_the_grafana_dashboard_finds_data(gemmbench, source, require_tool):
    (gemmbench.folder / "model.csv").write_text("model,m,n,k\nsmall,16,16,16\nsmall,8,16,16\n")
    run = gemmbench("--catalog", "model.csv", *CASE[2:]).results
    costs = {"compile_s": 1.5, "compile_peak_bytes": 2**20, "ir_lines": 99, "load_s": 0.1}
    run["cases"][0] |= costs
    run["cases"].append(run["cases"][1] | {"m": 4, "model": "other"})
    (gemmbench.folder / "first.json").write_text(json.dumps(run))
    run["cases"][2]["status"] = "wrong"
    gemmbench("history", "add", "h.db", "first.json", next_night(gemmbench, run))

    dashboard = json.loads((source / "dashboards/grafana/gemmbench.json").read_text())
    queries = [target["expr"] for panel in dashboard["panels"] for target in panel["targets"]]
    address = f"127.0.0.1:{free_port()}"

    def ask(path, **parameters):
        url = f"http://{address}/api/v1/{path}?{urllib.parse.urlencode(parameters)}"
        return json.loads(get(url))["data"]

    with serving(gemmbench.path, "h.db", folder=gemmbench.folder) as url:
        shipped = source / "dashboards/prometheus"
        config = (shipped / "prometheus.yml").read_text().replace("1m", "200ms")
        config = config.replace("127.0.0.1:9464", urllib.parse.urlsplit(url).netloc)
        config = config.replace("rules.yml", json.dumps(str(shipped / "rules.yml")))
        Path(gemmbench.folder / "p.yml").write_text(config)
        options = ["--config.file=p.yml", "--storage.tsdb.path=tsdb", "--log.level=error"]
        options.append(f"--web.listen-address={address}")
        with running(require_tool("prometheus"), *options, folder=gemmbench.folder):
            eventually(lambda: ask("query", query="gemmbench_case_status")["result"])
            for query in queries:
                found = ask("query", query=re.sub(r"\$\w+", ".*", query))["result"]
                assert found and all(float(each["value"][1]) != 0 for each in found), query
            for variable in dashboard["templating"]["list"][1:]:
                metric, label = re.findall(r"\w+", variable["query"])[1:]
                assert ask(f"label/{label}/values", **{"match[]": metric})


def test_only_a_push_loads_libcurl(gemmbench, gateway):
    traced = {"LD_DEBUG": "files"}
    assert "libcurl" not in gemmbench(*CASE, "--verbose", env=traced).stderr
    assert "libcurl" in gemmbench(*CASE, "--push", gateway, env=traced).stderr
