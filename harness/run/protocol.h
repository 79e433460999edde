#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "backends/support/file_descriptor.h"
#include "harness/run/case.h"
#include "harness/run/settings.h"

// What the supervisor and a worker say to each other. Both ends are the same executable.
namespace gemmbench {

/// The first request of a worker. With a device it opens that; without, it lists them.
struct Setup {
  std::string module;
  RunSettings settings;
  std::optional<DeviceInfo> device;
};

struct Request {
  enum class Kind { setup, plan, run };

  Kind kind = Kind::setup;
  std::optional<Setup> setup;
  std::optional<Case> subject;  ///< for `plan`, a case with no kernel yet
};

struct Reply {
  /// Any number of `stage` replies come before the one that ends a request.
  enum class Kind { done, stage, bad_input, failed };

  Kind kind = Kind::done;
  std::string text;  ///< the backend's name, or the error
  std::vector<DeviceInfo> devices;
  std::vector<Case> cases;
  std::set<std::string> offered_kernels;
};

/// One end of a socket that carries whole messages.
class Channel {
 public:
  explicit Channel(FileDescriptor socket) : socket_(std::move(socket)) {}

  int descriptor() const { return socket_.get(); }

  /// A peer that has gone is not an error here: it shows when its answer is awaited.
  void send(const Request& request);
  void send(const Reply& reply);

  /// Blocks, and returns nothing once the peer has gone.
  std::optional<Request> receive_request();
  /// Never blocks, since a worker may stop at any byte. Returns nothing until a reply is whole.
  std::optional<Reply> poll_reply();

  /// Whether the peer has gone, or has sent something that is not a message.
  bool is_broken() const { return closed_ || garbled_; }
  bool is_garbled() const { return garbled_; }

 private:
  template <class Message>
  std::optional<Message> receive(int flags);

  FileDescriptor socket_;
  std::string inbox_;  ///< as much of the next message as has come
  bool closed_ = false;
  bool garbled_ = false;
};

/// Bytes that are equal for settings under which a worker does the same.
std::string encode(RunSettings settings);

}  // namespace gemmbench
