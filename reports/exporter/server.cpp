#include "reports/exporter/server.h"

#include <civetweb.h>
#include <fmt/format.h>

#include <array>

#include "harness/gemm/errors.h"

namespace gemmbench {
namespace {

int refuse(mg_connection* connection, int status, const char* why) {
  mg_send_http_error(connection, status, "%s", why);
  return status;
}

int answer(mg_connection* connection) {
  const mg_request_info& request = *mg_get_request_info(connection);
  const auto& pages = *static_cast<const Server::Pages*>(request.user_data);
  const std::string_view method = request.request_method;
  const auto found = pages.find(request.local_uri != nullptr ? request.local_uri : "");
  if (found == pages.end()) {
    return refuse(connection, 404, "There is only / and /metrics.");
  }
  if (method != "GET" && method != "HEAD") {
    return refuse(connection, 405, "Nothing here can be changed.");
  }
  const Server::Page page = found->second();
  long long length = 0;
  for (const auto& part : page.parts) {
    length += std::ssize(*part);
  }
  mg_send_http_ok(connection, page.content_type.c_str(), length);
  for (size_t i = 0; method == "GET" && i < page.parts.size(); ++i) {
    mg_write(connection, page.parts[i]->data(), page.parts[i]->size());
  }
  return 200;
}

}  // namespace

Server::Server(const std::string& address, Pages pages)
    : pages_(std::move(pages)), context_(nullptr, mg_stop) {
  mg_init_library(MG_FEATURES_IPV6);
  mg_callbacks callbacks{};
  callbacks.begin_request = answer;
  std::array<const char*, 7> options = {"listening_ports",    address.c_str(), "num_threads", "16",
                                        "request_timeout_ms", "10000"};
  context_.reset(mg_start(&callbacks, &pages_, options.data()));
  if (!context_) {
    throw InputError(fmt::format(
        "cannot listen on {}: the port is in use, or the address is not this machine's", address));
  }
}

int Server::port() const {
  mg_server_port bound{};
  mg_get_server_ports(context_.get(), 1, &bound);
  return bound.port;
}

}  // namespace gemmbench
