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
  return std::tie(x.seed, x.repeat, x.dump_dir);
}
auto members(RunSettings& x) {
  return std::tie(x.kernels, x.options, x.check, x.until, x.cold_cache, x.time_budget_s,
                  x.memory_bytes);
}
auto members(DeviceInfo& x) {
  return std::tie(x.id, x.name, x.target, x.driver_version, x.mode, x.problem, x.environment,
                  x.host_memory, x.memory_bytes, x.cache_bytes, x.emulation_flops, x.compute_units);
}
auto members(CompileJob& x) {
  return std::tie(x.command, x.files, x.ir_pattern, x.binary, x.ir_command, x.version_command);
}
auto members(Case& x) {
  return std::tie(x.result, x.kernel, x.recipe, x.jobs, x.own_jobs, x.binaries, x.settled,
                  x.backend);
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

/// Moves all of `bytes` with `transfer`, which is send or recv.
template <class Transfer, class Byte>
bool transfer_all(Transfer transfer, int socket, Byte* data, size_t bytes) {
  while (bytes > 0) {
    const ssize_t moved = transfer(socket, data, bytes, MSG_NOSIGNAL);
    if (moved == 0 || (moved < 0 && errno != EINTR)) {
      return false;
    }
    data += std::max<ssize_t>(moved, 0);
    bytes -= std::max<ssize_t>(moved, 0);
  }
  return true;
}

// A message is its length and then MessagePack, which unlike JSON text carries any bytes in a
// string.
template <class Message>
void send_message(int socket, Message message) {
  std::string bytes(sizeof(uint32_t), '\0');
  Json::to_msgpack(pack(message), bytes);
  const auto length = static_cast<uint32_t>(bytes.size() - sizeof(uint32_t));
  std::memcpy(bytes.data(), &length, sizeof(length));
  transfer_all(::send, socket, bytes.data(), bytes.size());
}

template <class Message>
std::optional<Message> receive_message(int socket) {
  constexpr uint32_t longest = 1U << 28;
  uint32_t length = 0;
  if (!transfer_all(::recv, socket, reinterpret_cast<char*>(&length), sizeof(length)) ||
      length > longest) {
    return std::nullopt;
  }
  std::string bytes(length, '\0');
  if (!transfer_all(::recv, socket, bytes.data(), length)) {
    return std::nullopt;
  }
  try {
    Message message;
    unpack(Json::from_msgpack(bytes), message);
    return message;
  } catch (const std::exception&) {
    return std::nullopt;  // A worker whose memory is damaged may say anything.
  }
}

}  // namespace

void Channel::send(const Request& request) {
  send_message(descriptor(), request);
}
void Channel::send(const Reply& reply) {
  send_message(descriptor(), reply);
}
std::optional<Request> Channel::receive_request() {
  return receive_message<Request>(descriptor());
}
std::optional<Reply> Channel::receive_reply() {
  return receive_message<Reply>(descriptor());
}

}  // namespace gemmbench
