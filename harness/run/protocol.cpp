#include "harness/run/protocol.h"

#include <sys/socket.h>

#include <nlohmann/json.hpp>

#include "harness/gemm/result_json.h"

namespace gemmbench {
namespace {

using Json = nlohmann::ordered_json;

// Each struct's members, once for both directions.
auto members(BackendOptions& x) {
  return std::tie(x.target, x.library, x.keep_dir, x.module_dir, x.data_dir, x.threads, x.prepack,
                  x.timeout_s);
}
auto members(CheckOptions& x) {
  return std::tie(x.seed, x.repeat, x.dump_dir, x.explain, x.survey);
}
auto members(RunSettings& x) {
  return std::tie(x.kernels, x.budgets, x.binary_sources, x.options, x.check, x.until, x.cold_cache,
                  x.time_budget_s, x.memory_bytes);
}
auto members(DeviceInfo& x) {
  return std::tie(x.id, x.name, x.target, x.driver_version, x.mode, x.problem, x.environment,
                  x.host_memory, x.memory_bytes, x.cache_bytes, x.emulation_flops, x.compute_units);
}
auto members(CompileJob& x) {
  return std::tie(x.command, x.files, x.ir_pattern, x.binary, x.ir_command, x.version_command,
                  x.outputs, x.probe);
}
auto members(Case& x) {
  return std::tie(x.result, x.kernel, x.recipe, x.jobs, x.own_jobs, x.portable_keys, x.preferred,
                  x.binaries, x.settled, x.backend);
}
auto members(Setup& x) {
  return std::tie(x.module, x.settings, x.device);
}
auto members(Request& x) {
  return std::tie(x.kind, x.setup, x.subject);
}
auto members(Reply& x) {
  return std::tie(x.kind, x.text, x.devices, x.cases, x.offered_kernels);
}

template <class T>
concept Record = requires(T& x) { members(x); };
template <class T>
concept Optional = requires(T& x) { x.has_value(); };
template <class T>
concept RecordList = Record<typename T::value_type> && !Optional<T>;

template <class T>
Json pack(T& value) {
  if constexpr (std::is_same_v<T, Result>) {
    return result_to_json(value);
  } else if constexpr (Record<T>) {
    return std::apply([](auto&... each) { return Json::array({pack(each)...}); }, members(value));
  } else if constexpr (Optional<T>) {
    return value ? pack(*value) : Json();
  } else if constexpr (RecordList<T>) {
    Json list = Json::array();
    for (auto& item : value) {
      list.push_back(pack(item));
    }
    return list;
  } else {
    return value;
  }
}

template <class T>
void unpack(const Json& json, T& value) {
  if constexpr (std::is_same_v<T, Result>) {
    value = result_from_json(json);
  } else if constexpr (Record<T>) {
    size_t next = 0;
    std::apply([&](auto&... each) { (unpack(json.at(next++), each), ...); }, members(value));
  } else if constexpr (Optional<T>) {
    if (!json.is_null()) {
      unpack(json, value.emplace());
    }
  } else if constexpr (RecordList<T>) {
    for (const Json& item : json) {
      unpack(item, value.emplace_back());
    }
  } else {
    json.get_to(value);
  }
}

void send_all(int socket, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t sent = ::send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) {
      return;
    }
    bytes.remove_prefix(std::max<ssize_t>(sent, 0));
  }
}

// A message is its length and then MessagePack, which unlike JSON text carries any bytes in a
// string.
template <class Message>
void send_message(int socket, Message message) {
  std::string bytes(sizeof(uint32_t), '\0');
  Json::to_msgpack(pack(message), bytes);
  const auto length = static_cast<uint32_t>(bytes.size() - sizeof(uint32_t));
  std::memcpy(bytes.data(), &length, sizeof(length));
  send_all(socket, bytes);
}

/// The size of the message that starts with `start`, as far as that tells.
size_t message_bytes(std::string_view start) {
  uint32_t length = 0;
  if (start.size() >= sizeof(length)) {
    std::memcpy(&length, start.data(), sizeof(length));
  }
  return sizeof(length) + length;
}

}  // namespace

template <class Message>
std::optional<Message> Channel::receive(int flags) {
  constexpr size_t longest = size_t{1} << 28;
  constexpr size_t block_bytes = size_t{1} << 16;
  while (!is_broken() && inbox_.size() < message_bytes(inbox_)) {
    const size_t had = inbox_.size();
    inbox_.resize(std::min(message_bytes(inbox_), had + block_bytes));
    const ssize_t count = recv(descriptor(), &inbox_[had], inbox_.size() - had, flags);
    const int error = count < 0 ? errno : 0;
    inbox_.resize(had + std::max<ssize_t>(count, 0));
    if (error == EAGAIN) {
      return std::nullopt;
    }
    closed_ = count <= 0 && error != EINTR;
    garbled_ = message_bytes(inbox_) > longest;
  }
  if (is_broken()) {
    return std::nullopt;
  }
  try {
    const std::string bytes = std::exchange(inbox_, {});
    Message message;
    unpack(Json::from_msgpack(bytes.begin() + sizeof(uint32_t), bytes.end()), message);
    return message;
  } catch (const std::exception&) {
    garbled_ = true;  // A worker whose memory is damaged may say anything.
    return std::nullopt;
  }
}

void Channel::send(const Request& request) {
  send_message(descriptor(), request);
}
void Channel::send(const Reply& reply) {
  send_message(descriptor(), reply);
}
std::optional<Request> Channel::receive_request() {
  return receive<Request>(0);
}
std::optional<Reply> Channel::poll_reply() {
  return receive<Reply>(MSG_DONTWAIT);
}

std::string encode(RunSettings settings) {
  std::string bytes;
  Json::to_msgpack(pack(settings), bytes);
  return bytes;
}

}  // namespace gemmbench
