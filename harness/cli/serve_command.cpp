#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <filesystem>
#include <mutex>
#include <thread>

#include "harness/cli/commands.h"
#include "harness/cli/history_source.h"
#include "harness/cli/note.h"
#include "harness/gemm/errors.h"
#include "harness/run/interrupt.h"
#include "reports/dashboard/page.h"
#include "reports/exporter/history_metrics.h"
#include "reports/exporter/server.h"

namespace gemmbench {
namespace {

struct Rendering {
  std::string html;
  HistoryMetrics metrics;
};

/// What is served. It is rendered when its files change, never while a request waits.
class Site {
 public:
  explicit Site(std::vector<std::string> files)
      : files_(std::move(files)), stamps_(stamps()), rendering_(render()) {}

  void refresh() {
    std::vector<std::filesystem::file_time_type> now = stamps();
    if (now == stamps_) {
      return;
    }
    stamps_ = std::move(now);
    std::shared_ptr<const Rendering> fresh;
    try {
      fresh = render();
    } catch (const std::exception& error) {
      print_note(fmt::format("still serving the earlier results: {}", error.what()));
    }
    const std::scoped_lock lock(mutex_);
    is_current_ = fresh != nullptr;
    rendering_ = is_current_ ? fresh : rendering_;
  }

  Server::Page metrics() const {
    const std::scoped_lock lock(mutex_);
    return {"text/plain; version=0.0.4; charset=utf-8",
            {{rendering_, &rendering_->metrics.results()},
             std::make_shared<std::string>(rendering_->metrics.state(is_current_))}};
  }

  Server::Page page() const {
    const std::scoped_lock lock(mutex_);
    Server::Page html{.content_type = "text/html; charset=utf-8"};
    html.parts.emplace_back(rendering_, &rendering_->html);
    return html;
  }

 private:
  std::vector<std::filesystem::file_time_type> stamps() const {
    std::vector<std::filesystem::file_time_type> times;
    for (const std::string& file : files_) {
      std::error_code missing;
      times.push_back(std::filesystem::last_write_time(file, missing));
    }
    return times;
  }

  std::shared_ptr<const Rendering> render() const {
    std::vector<Run> latest;
    Dashboard page =
        make_dashboard(*open_source(files_), [&](Run run) { latest.push_back(std::move(run)); });
    std::ranges::reverse(latest);
    return std::make_shared<Rendering>(Rendering{std::move(page.html), {latest, page.review}});
  }

  std::vector<std::string> files_;
  std::vector<std::filesystem::file_time_type> stamps_;
  mutable std::mutex mutex_;
  std::shared_ptr<const Rendering> rendering_;
  bool is_current_ = true;
};

}  // namespace

int serve_command(CommandLine& line) {
  std::vector<std::string> files;
  std::string host = "127.0.0.1";
  int port = 9464;
  add_source_options(line, files);
  line.option("--host", "ADDRESS", "The address to listen on; 0.0.0.0 for all (127.0.0.1)", host);
  line.integer("--port", "The port; 0 for any free one (9464)", port, 0, 65535);
  line.parse();
  if (!RE2::FullMatch(host, R"([\w.:-]+)")) {
    throw InputError(fmt::format("--host must be an address or a name, not '{}'", host));
  }
  host = host.find(':') == std::string::npos ? host : '[' + host + ']';
  Site site(files);
  catch_interrupts();
  const Server server(
      fmt::format("{}:{}", host, port),
      {{"/", [&] { return site.page(); }}, {"/metrics", [&] { return site.metrics(); }}});
  fmt::print("Serving http://{0}:{1}/ and http://{0}:{1}/metrics\n", host, server.port());
  std::fflush(stdout);
  while (interrupting_signal() == 0) {
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
    site.refresh();
  }
  return exit_success;
}

}  // namespace gemmbench
