#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

struct mg_context;

namespace gemmbench {

/// A read-only HTTP server with a fixed set of paths, which answers from its own threads.
class Server {
 public:
  struct Page {
    std::string content_type;
    /// The body is these, joined. They are shared so that a large one is not copied.
    std::vector<std::shared_ptr<const std::string>> parts;
  };
  using Pages = std::map<std::string, std::function<Page()>>;

  /// `address` is "HOST:PORT", where port 0 is any free one. Throws an InputError.
  Server(const std::string& address, Pages pages);

  int port() const;

 private:
  Pages pages_;
  std::unique_ptr<mg_context, void (*)(mg_context*)> context_;
};

}  // namespace gemmbench
