// Parameters and results, in PostgreSQL's binary forms.

#pragma once

#include <postgres_ext.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "store/sql/session.h"

namespace mantlet::store::postgres {

// Turns `?` and `?N` into `$N`.
std::string with_numbered_parameters(std::string_view sql);

// 0 leaves it to the statement, which may want a text or a `Column`.
std::vector<Oid> types_of(const Parameters& parameters);

// Of any width.
std::int64_t decode_integer(std::string_view bytes);

// As libpq takes them. It borrows the text.
struct Arguments {
  explicit Arguments(const Parameters& parameters);
  Arguments(const Arguments&) = delete;

  std::vector<const char*> values;
  std::vector<int> lengths;

 private:
  std::vector<std::int64_t> integers_;
};

// An array of integers or of texts, so that one statement takes many rows.
class Column {
 public:
  void add(std::int64_t number);
  void add(std::string_view text);

  bool empty() const { return count_ == 0; }
  // For a parameter that the SQL casts, as in `?::bigint[]`. It must not be empty.
  std::string encoded() const;

 private:
  Oid type_ = 0;
  std::int32_t count_ = 0;
  std::string elements_;
};

}  // namespace mantlet::store::postgres
