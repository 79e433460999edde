#include "reports/history/history.h"

#include <SQLiteCpp/SQLiteCpp.h>
#include <SQLiteCpp/VariadicBind.h>
#include <fmt/format.h>
#include <sqlite3.h>
#include <zstd.h>

#include <cmath>

#include "harness/gemm/errors.h"
#include "reports/job.h"
#include "reports/results_file.h"
#include "reports/series.h"

namespace gemmbench {
namespace {

using SQLite::Statement;

constexpr int busy_timeout_ms = 600'000;
constexpr int first_figure_column = 6;

std::string figure_columns() {
  std::string names;
  for (const Measure& measure : measures) {
    names += fmt::format(", {}", measure.column);
  }
  return names;
}

std::string compressed(const std::string& text) {
  std::string packed(ZSTD_compressBound(text.size()), '\0');
  packed.resize(ZSTD_compress(packed.data(), packed.size(), text.data(), text.size(), 6));
  return packed;
}

std::string decompressed(const std::string& packed) {
  constexpr uint64_t largest = uint64_t{4} << 30;
  const uint64_t size = ZSTD_getFrameContentSize(packed.data(), packed.size());
  std::string text(size <= largest ? size : 0, '\0');
  if (ZSTD_decompress(text.data(), text.size(), packed.data(), packed.size()) != size) {
    throw InputError("a stored run is damaged");
  }
  return text;
}

/// Runs a statement that ends in RETURNING id.
template <class... Values>
int64_t returned_id(Statement& statement, const Values&... values) {
  SQLite::bind(statement, values...);
  statement.executeStep();
  const int64_t id = statement.getColumn(0);
  statement.reset();
  return id;
}

void insert_points(SQLite::Database& database, int64_t run_id, const Run& run) {
  Statement series(database,
                   "INSERT INTO series VALUES (NULL, ?, ?, ?, ?, ?, ?, ?) "
                   "ON CONFLICT (key) DO UPDATE SET name = excluded.name RETURNING id");
  Statement setup(database,
                  "INSERT INTO setups VALUES (NULL, ?, ?, ?, ?, ?) "
                  "ON CONFLICT DO UPDATE SET kernel = kernel RETURNING id");
  // Rows of one run that are the same problem share a point.
  Statement point(database, fmt::format("INSERT OR IGNORE INTO points (run, series, setup, status, "
                                        "expected, control_s, other_control_s{}) "
                                        "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                                        figure_columns()));
  for (const Result& result : run.results) {
    const int64_t series_id =
        returned_id(series, series_key(result), series_key_on_any_device(result),
                    series_name(result), result.backend, result.device,
                    std::string(to_string(result.mode)), flops(result.workload.problem));
    const int64_t setup_id =
        returned_id(setup, result.kernel, result.kernel_version, result.compiler_version,
                    result.driver_version, result.binary_hash);
    const Controls controls = controls_of(result);
    // SQLite stores NaN as NULL.
    std::apply(
        [&](auto... figures) {
          SQLite::bind(point, run_id, series_id, setup_id, std::string(to_string(result.status)),
                       result.expected.empty() ? 0 : 1, controls.own_s, controls.other_s,
                       figures...);
        },
        figures_of(result));
    point.exec();
    point.reset();
  }
}

/// Reads a table whose first column is its id into the vector's place of that number.
template <class Row, class Read>
std::vector<Row> read_by_id(SQLite::Database& database, const std::string& table, Read read) {
  std::vector<Row> rows(database.execAndGet("SELECT count(*) FROM " + table).getInt64() + 1);
  for (Statement row(database, "SELECT * FROM " + table); row.executeStep();) {
    rows.at(row.getColumn(0).getInt64()) = read(row);
  }
  return rows;
}

/// Through SQLite's own calls: a year of points is ten million columns.
Point read_point(sqlite3_stmt* row) {
  const auto figure = [&](int column) {
    const double value = sqlite3_column_double(row, column);
    return value > 0 ? value : NAN;
  };
  const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(row, 2));
  const std::string_view status = text == nullptr ? "" : text;
  Point point{.series = static_cast<size_t>(sqlite3_column_int64(row, 0)),
              .setup = static_cast<size_t>(sqlite3_column_int64(row, 1)),
              .status = status == "pass" ? Status::pass : parse_status(status),
              .expected = sqlite3_column_int(row, 3) != 0,
              .controls = {figure(4), figure(5)}};
  for (size_t i = 0; i < measure_count; ++i) {
    point.figures[i] = figure(first_figure_column + static_cast<int>(i));
  }
  return point;
}

void scan_points(SQLite::Database& database, const Index& index, const History::RunVisitor& visit) {
  const std::string query = fmt::format(
      "SELECT series, setup, status, expected, control_s, other_control_s{} FROM points WHERE run "
      "= ?",
      figure_columns());
  sqlite3_stmt* row = nullptr;
  database.check(sqlite3_prepare_v2(database.getHandle(), query.c_str(), -1, &row, nullptr));
  const std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)> owner(row, sqlite3_finalize);
  std::vector<Point> points;
  for (size_t run = 0; run < index.runs.size(); ++run) {
    points.clear();
    sqlite3_bind_int64(row, 1, index.runs[run].id);
    while (sqlite3_step(row) == SQLITE_ROW) {
      const Point& point = points.emplace_back(read_point(row));
      if (point.series >= index.series.size() || point.setup >= index.setups.size()) {
        throw InputError("a point belongs to no series");
      }
    }
    database.check(sqlite3_reset(row));
    visit(run, points);
  }
}

}  // namespace

template <class Body>
auto History::guarded(Body body) {
  try {
    return body();
  } catch (const std::exception& error) {
    throw InputError(fmt::format("{}: {}", file_.string(), error.what()));
  }
}

History::History(std::filesystem::path file, Access access) : file_(std::move(file)) {
  guarded([&] {
    // A reader too opens for writing where it may, to roll back what a killed writer left half
    // done. The path is absolute, since SQLite gives names such as ":memory:" a meaning.
    const int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX |
                      (access == Access::create ? SQLITE_OPEN_CREATE : 0);
    database_ = std::make_unique<SQLite::Database>(std::filesystem::absolute(file_).string(), flags,
                                                   busy_timeout_ms);
    open_schema(*database_, access == Access::create);
  });
}

History::History()
    : file_("history"),
      database_(std::make_unique<SQLite::Database>(":memory:", SQLite::OPEN_READWRITE)) {
  open_schema(*database_, true);
}

History::~History() = default;

void History::check_writable() {
  guarded([&] {
    const SQLite::Transaction rolled_back(*database_, SQLite::TransactionBehavior::IMMEDIATE);
    database_->exec("INSERT INTO labels VALUES (0, '', '')");
  });
}

bool History::add(const Run& run) {
  const RunInfo& info = run.info;
  if (info.id.empty() || !is_utc_date(info.date)) {
    throw InputError(fmt::format(
        "a run needs a run_id, and a date such as 2027-01-31T02:00:00Z, not '{}'", info.date));
  }
  const std::string packed = compressed(results_json(run));
  return guarded([&] {
    SQLite::Transaction transaction(*database_, SQLite::TransactionBehavior::IMMEDIATE);
    Statement upsert(
        *database_,
        "INSERT INTO runs VALUES (NULL, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (uid) "
        "DO UPDATE SET cases = excluded.cases WHERE excluded.cases > cases RETURNING id");
    SQLite::bind(upsert, info.id, info.date, job_of(info), label_of(info, "commit"), info.host,
                 info.cpu, static_cast<int64_t>(run.results.size()));
    if (!upsert.executeStep()) {
      return false;
    }
    const int64_t id = upsert.getColumn(0);
    upsert.reset();
    Statement results(*database_, "REPLACE INTO results VALUES (?, ?)");
    results.bind(1, id);
    results.bind(2, packed.data(), static_cast<int>(packed.size()));
    results.exec();
    for (const auto& [key, value] : info.labels) {
      Statement statement(*database_, "REPLACE INTO labels VALUES (?, ?, ?)");
      SQLite::bind(statement, id, key, value);
      statement.exec();
    }
    insert_points(*database_, id, run);
    transaction.commit();
    return true;
  });
}

std::vector<StoredRun> History::runs() {
  return guarded([&] {
    std::vector<StoredRun> all;
    for (Statement row(*database_, "SELECT * FROM runs ORDER BY date, id"); row.executeStep();) {
      const auto text = [&](int column) { return row.getColumn(column).getString(); };
      all.push_back({row.getColumn(0).getInt64(), text(1), text(2), text(3), text(4), text(5),
                     text(6), row.getColumn(7).getInt64()});
    }
    return all;
  });
}

void History::scan(Index& index, const RunVisitor& visit) {
  const SQLite::Transaction snapshot(*database_);
  index.runs = runs();
  guarded([&] {
    index.series = read_by_id<StoredSeries>(*database_, "series", [](Statement& row) {
      const auto text = [&](int column) { return row.getColumn(column).getString(); };
      return StoredSeries{text(1),
                          text(2),
                          text(3),
                          text(4),
                          text(5),
                          parse_mode(text(6)),
                          row.getColumn(7).getDouble()};
    });
    index.setups = read_by_id<StoredSetup>(*database_, "setups", [](Statement& row) {
      const auto text = [&](int column) { return row.getColumn(column).getString(); };
      return StoredSetup{text(1), text(2), text(3), text(4), text(5)};
    });
    for (Statement row(*database_, "SELECT run, series, subject FROM accepted");
         row.executeStep();) {
      index.acceptances.push_back({row.getColumn(0).getInt64(),
                                   static_cast<size_t>(row.getColumn(1).getInt64()),
                                   row.getColumn(2).getString()});
    }
    scan_points(*database_, index, visit);
  });
}

Run History::load(const StoredRun& run) {
  return guarded([&] {
    const std::string packed =
        database_->execAndGet(fmt::format("SELECT json_zstd FROM results WHERE run = {}", run.id))
            .getString();
    return parse_results(decompressed(packed), "run " + run.uid);
  });
}

void History::remove(const StoredRun& run) {
  guarded([&] {
    SQLite::Transaction transaction(*database_, SQLite::TransactionBehavior::IMMEDIATE);
    for (const char* table : {"points", "results", "labels", "accepted"}) {
      database_->exec(fmt::format("DELETE FROM {} WHERE run = {}", table, run.id));
    }
    database_->exec(fmt::format("DELETE FROM runs WHERE id = {}", run.id));
    transaction.commit();
  });
}

void History::accept(std::span<const Acceptance> changes, const std::string& reason) {
  guarded([&] {
    SQLite::Transaction transaction(*database_, SQLite::TransactionBehavior::IMMEDIATE);
    Statement insert(*database_,
                     "REPLACE INTO accepted VALUES (?, ?, ?, strftime('%Y-%m-%dT%H:%M:%SZ'), ?)");
    for (const Acceptance& change : changes) {
      SQLite::bind(insert, change.run_id, static_cast<int64_t>(change.series), change.subject,
                   reason);
      insert.exec();
      insert.reset();
    }
    transaction.commit();
  });
}

}  // namespace gemmbench
