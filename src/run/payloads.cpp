#include "run/payloads.h"

#include <algorithm>
#include <stdexcept>

#include "mantlet/json.h"
#include "value/decoding_cost.h"

namespace mantlet::run {
namespace {

void check_size(std::string_view encoded, std::uint32_t max_bytes) {
  if (encoded.size() <= max_bytes) return;
  throw std::invalid_argument("a value exceeds the " + std::to_string(max_bytes) +
                              " byte size limit");
}

}  // namespace

void check_arguments(wire::CallKind kind, std::string_view arguments, const Limits& limits) {
  check_size(arguments, limits.max_host_function_arguments_bytes);
  if (kind == wire::CallKind::Async || kind == wire::CallKind::Sync) {
    const value::Graph graph(arguments);
    value::check_decoding_cost(graph);
    if (graph.is(graph.root(), value::Kind::Array)) return;
    throw std::invalid_argument("the arguments of a call are not an array");
  }
  const Json names = Json::parse(arguments);
  const std::size_t wanted = kind == wire::CallKind::NormalizeModule ? 2 : 1;
  if (names.as_array().size() != wanted ||
      !std::ranges::all_of(names.as_array(), &Json::is_string)) {
    throw std::invalid_argument("the arguments of the module loader are not names");
  }
}

void check_value(std::string_view encoded, std::uint32_t max_bytes) {
  check_size(encoded, max_bytes);
  value::check_decoding_cost(value::Graph(encoded));
}

}  // namespace mantlet::run
