#include "reports/history/schema.h"

#include <SQLiteCpp/SQLiteCpp.h>
#include <fmt/format.h>

#include "harness/gemm/errors.h"

namespace gemmbench {
namespace {

constexpr int application_id = 0x47454d4d;  // "GEMM"
constexpr int schema_version = 1;

// `results` holds each run whole. The other tables hold what is read of every run on every check.
constexpr const char* tables = R"(
CREATE TABLE runs (
  id INTEGER PRIMARY KEY, uid TEXT NOT NULL UNIQUE, date TEXT NOT NULL, job TEXT NOT NULL,
  commit_id TEXT NOT NULL, host TEXT NOT NULL, cpu TEXT NOT NULL, cases INTEGER NOT NULL);
CREATE TABLE labels (
  run INTEGER NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (run, key)) WITHOUT ROWID;
CREATE TABLE results (run INTEGER PRIMARY KEY, json_zstd BLOB NOT NULL);
CREATE TABLE series (
  id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, key_on_any_device TEXT NOT NULL,
  name TEXT NOT NULL, backend TEXT NOT NULL, device TEXT NOT NULL, mode TEXT NOT NULL,
  flops REAL NOT NULL);
CREATE TABLE setups (
  id INTEGER PRIMARY KEY, kernel TEXT NOT NULL, kernel_version TEXT NOT NULL,
  compiler_version TEXT NOT NULL, driver_version TEXT NOT NULL, binary_hash TEXT NOT NULL,
  UNIQUE (kernel, kernel_version, compiler_version, driver_version, binary_hash));
CREATE TABLE points (
  run INTEGER NOT NULL, series INTEGER NOT NULL, setup INTEGER NOT NULL, status TEXT NOT NULL,
  expected INTEGER NOT NULL, control_s REAL, other_control_s REAL, time_s REAL, compile_s REAL,
  compile_peak_bytes REAL, load_s REAL, ir_lines REAL, binary_bytes REAL, effective_bits REAL,
  PRIMARY KEY (run, series)) WITHOUT ROWID;
CREATE TABLE accepted (
  run INTEGER NOT NULL, series INTEGER NOT NULL, subject TEXT NOT NULL, date TEXT NOT NULL,
  reason TEXT NOT NULL, PRIMARY KEY (run, series, subject)) WITHOUT ROWID;
)";

/// Whether the tables are there; throws if something else is.
bool has_schema(SQLite::Database& database) {
  SQLite::Statement state(
      database,
      "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master) "
      "FROM pragma_application_id, pragma_user_version");
  state.executeStep();
  const int owner = state.getColumn(0);
  const int version = state.getColumn(1);
  if (owner == 0 && version == 0 && state.getColumn(2).getInt() == 0) {
    return false;
  }
  if (owner != application_id) {
    throw InputError("this database is not a gemmbench history");
  }
  if (version != schema_version) {
    throw InputError(fmt::format("its schema is version {}, and this gemmbench reads {}: update it",
                                 version, schema_version));
  }
  return true;
}

}  // namespace

void open_schema(SQLite::Database& database, bool may_create) {
  if (has_schema(database)) {
    return;
  }
  if (!may_create) {
    throw InputError("the history is empty");
  }
  SQLite::Transaction transaction(database, SQLite::TransactionBehavior::IMMEDIATE);
  if (!has_schema(database)) {  // Another writer may have been first.
    database.exec(tables);
    database.exec(fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}",
                              application_id, schema_version));
  }
  transaction.commit();
}

}  // namespace gemmbench
