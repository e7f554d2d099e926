// A file beside a database says that its records have gone to PostgreSQL. The database itself is
// left whole, but nothing opens it: an approval could be spent once in each copy.

#pragma once

#include <optional>
#include <string>

namespace mantlet::store {

struct Departure {
  // Random. The copy has it too.
  std::string id;
  // As messages show it.
  std::string destination;
  // Until then the copy may or may not have been committed.
  bool has_arrived = false;
};

// These throw Unavailable.
std::optional<Departure> find_departure(const std::string& database);
void refuse_if_departed(const std::string& database);

// These two are for the holder of the database's Vacancy.
void record_departure(const std::string& database, const Departure& departure);
void forget_departure(const std::string& database);

// What became of the database, and how to go on or back.
std::string explain(const Departure& departure, const std::string& database);

}  // namespace mantlet::store
