#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "reports/history/measures.h"
#include "reports/history/schema.h"

namespace gemmbench {

struct StoredRun {
  int64_t id = 0;
  std::string uid;
  std::string date;
  std::string job;     ///< see job_of
  std::string commit;  ///< the label `commit`
  std::string host;
  std::string cpu;
  int64_t cases = 0;
};

struct StoredSeries {
  std::string key;  ///< see series_key
  std::string key_on_any_device;
  std::string name;
  std::string backend;
  std::string device;
  Mode mode = Mode::hardware;
  double flops = 0;
};

/// The software that a case ran on.
struct StoredSetup {
  std::string kernel;
  std::string kernel_version;
  std::string compiler_version;
  std::string driver_version;
  std::string binary_hash;
};

/// One series in one run. `series` and `setup` are places in the Index.
struct Point {
  size_t series = 0;
  size_t setup = 0;
  Status status = Status::pass;
  bool expected = false;
  Controls controls;
  Figures figures{};
};

/// A change that someone has made the new normal, as of a run.
struct Acceptance {
  int64_t run_id = 0;
  size_t series = 0;
  std::string subject;
};

struct Index {
  std::vector<StoredRun> runs;  ///< oldest first
  std::vector<StoredSeries> series;
  std::vector<StoredSetup> setups;
  std::vector<Acceptance> acceptances;
};

/// Runs, kept in one SQLite file. Every change is one transaction, and waits for other writers.
/// Every failure is an InputError that names the file.
class History {
 public:
  enum class Access { existing, create };
  using RunVisitor = std::function<void(size_t run, std::span<const Point> points)>;

  History(std::filesystem::path file, Access access);
  /// An empty one, in memory.
  History();
  ~History();

  /// Returns false, and changes nothing, if the run is there already with at least as many cases.
  bool add(const Run& run);

  /// Throws if `add` would be refused for lack of permission.
  void check_writable();

  /// Fills `index`, then gives each run's points in turn, all from one moment's state of the file.
  void scan(Index& index, const RunVisitor& visit);

  /// The runs alone, oldest first, which is quick.
  std::vector<StoredRun> runs();

  /// A run as it was added.
  Run load(const StoredRun& run);

  /// Changes that were accepted as of this run go with it.
  void remove(const StoredRun& run);

  void accept(std::span<const Acceptance> changes, const std::string& reason);

 private:
  template <class Body>
  auto guarded(Body body);

  std::filesystem::path file_;
  std::unique_ptr<SQLite::Database> database_;
};

}  // namespace gemmbench
