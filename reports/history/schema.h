#pragma once

namespace SQLite {  // NOLINT(readability-identifier-naming)
class Database;
}

namespace gemmbench {

/// Makes sure that the database is a history which this version reads. An empty one gets the tables
/// if `may_create`. Any other is refused with an InputError, and left untouched.
void open_schema(SQLite::Database& database, bool may_create);

}  // namespace gemmbench
