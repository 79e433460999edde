#pragma once

#include <string>

#include "harness/gemm/result.h"
#include "reports/exporter/http_client.h"

namespace gemmbench {

/// Throws an InputError unless this is an http or https URL.
void check_gateway_url(const HttpClient& http, const std::string& url);

/// Replaces the metrics of the run's group on a Pushgateway, so that none of an earlier night stay.
/// The group is the run's suite and, unless the label `job` names that, its host. A URL that has
/// /metrics/job/ in it names its own group. Throws an InputError.
void push_metrics(const HttpClient& http, const std::string& url, const Run& run);

/// The text, less the user, password and query of any URL in it.
std::string without_credentials(std::string text);

}  // namespace gemmbench
