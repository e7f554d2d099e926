#include "store/postgres/encoding.h"

#include <endian.h>

#include <algorithm>
#include <charconv>
#include <stdexcept>

namespace mantlet::store::postgres {
namespace {

constexpr Oid kBytea = 17;
constexpr Oid kBigint = 20;
// PostgreSQL takes no message of 1 GiB.
constexpr std::size_t kMaxTextBytes = 1'000'000'000;

void append_word(std::string& bytes, auto word) {
  const std::uint32_t big_endian = htobe32(static_cast<std::uint32_t>(word));
  bytes.append(reinterpret_cast<const char*>(&big_endian), sizeof big_endian);
}

std::int64_t to_big_endian(std::int64_t number) {
  return static_cast<std::int64_t>(htobe64(static_cast<std::uint64_t>(number)));
}

}  // namespace

std::string with_numbered_parameters(std::string_view sql) {
  std::string numbered;
  int highest = 0;
  for (std::size_t mark = 0; (mark = sql.find('?')) != std::string_view::npos;) {
    int number = highest + 1;
    const char* rest = std::from_chars(sql.data() + mark + 1, sql.end(), number).ptr;
    highest = std::max(highest, number);
    numbered.append(sql.substr(0, mark)).append("$").append(std::to_string(number));
    sql = {rest, sql.end()};
  }
  return numbered.append(sql);
}

std::vector<Oid> types_of(const Parameters& parameters) {
  std::vector<Oid> types;
  for (const auto& parameter : parameters) {
    types.push_back(std::holds_alternative<std::int64_t>(parameter) ? kBigint : 0);
  }
  return types;
}

std::int64_t decode_integer(std::string_view bytes) {
  std::uint64_t number = 0;
  for (const char byte : bytes) {
    number = number << 8U | static_cast<unsigned char>(byte);
  }
  return static_cast<std::int64_t>(number);
}

Arguments::Arguments(const Parameters& parameters) {
  // So that the pointers into it hold.
  integers_.reserve(parameters.size());
  for (const auto& parameter : parameters) {
    std::string_view bytes;
    if (const auto* number = std::get_if<std::int64_t>(&parameter)) {
      integers_.push_back(to_big_endian(*number));
      bytes = {reinterpret_cast<const char*>(&integers_.back()), sizeof *number};
    } else {
      bytes = std::get<std::string_view>(parameter);
    }
    if (bytes.size() > kMaxTextBytes) throw std::length_error("A record has more than 1 GB.");
    // A null pointer would stand for NULL.
    values.push_back(bytes.empty() ? "" : bytes.data());
    lengths.push_back(static_cast<int>(bytes.size()));
  }
}

void Column::add(std::int64_t number) {
  const std::int64_t big_endian = to_big_endian(number);
  add(std::string_view(reinterpret_cast<const char*>(&big_endian), sizeof big_endian));
  type_ = kBigint;
}

void Column::add(std::string_view text) {
  append_word(elements_, text.size());
  elements_.append(text);
  type_ = kBytea;
  ++count_;
}

std::string Column::encoded() const {
  constexpr int kDimensions = 1;
  constexpr int kHasNulls = 0;
  constexpr int kFirstIndex = 1;
  std::string array;
  for (const int word : {kDimensions, kHasNulls, static_cast<int>(type_), count_, kFirstIndex}) {
    append_word(array, word);
  }
  return array + elements_;
}

}  // namespace mantlet::store::postgres
