// The input is read as JSON, and as a value in run-js-v1.

#include <algorithm>
#include <stdexcept>

#include "base/text.h"
#include "document/document.h"
#include "fuzz.h"
#include "value/canonical.h"
#include "value/convert.h"
#include "value/count.h"
#include "value/decoding_cost.h"

namespace mantlet::fuzz {
namespace {

using Refusal = std::invalid_argument;
using value::KeyOrder;

// Far below the product's, which a sparse array of a few bytes would spend on every input.
constexpr std::size_t kSpareBytes = 1 << 16;

std::size_t values_within(const Json& json) {
  std::size_t count = 0;
  if (json.is_array()) {
    for (const Json& item : json.as_array()) {
      count += 1 + values_within(item);
    }
  } else if (json.is_object()) {
    for (const auto& [key, member] : json.as_object()) {
      count += 1 + values_within(member);
    }
  }
  return count;
}

void check_json(std::string_view text, const Json& json) {
  const std::string dumped = json.dump();
  require(base::is_utf8(dumped), "JSON is written as UTF-8");
  require(Json::parse(dumped) == json, "JSON survives a round trip");
  require(Json::parse(json.dump(1)) == json, "indenting changes no value");
  require(value::count_values(text) >= values_within(json), "the estimate of values is not low");

  if (const auto encoded = unless<Refusal>([&] { return value::encode(json); })) {
    value::check_decoding_cost(value::Graph(*encoded));
    require(value::to_data(*encoded) == json, "JSON survives the encoding of values");
  }

  Json sorted = json;
  sorted.sort_keys();
  const std::string canonical = value::canonical_json(json);
  require(value::canonical_json(sorted) == canonical, "the order of keys changes no hash");
  require(value::canonical_json(Json::parse(canonical)) == canonical, "canonical JSON is stable");
}

void check_strict_readers(std::string_view text, const Json& json) {
  const auto exact = unless<Refusal>([&] { return Json::parse_exact(text); });
  const auto node = unless<document::Invalid>([&] { return document::Node::parse_json(text, ""); });
  require(exact.has_value() == node.has_value(), "both strict readers refuse the same texts");
  if (!exact) return;
  require(node->json() == json, "a document holds what its JSON does");
  require(Json::parse(exact->dump()) == json, "reading exactly changes no value");
}

std::string copy_of(const value::Graph& graph, KeyOrder order) {
  value::Writer writer;
  const value::Ref root = value::copy_into(writer, graph, order);
  return writer.finish(root);
}

std::optional<std::string> data_of(std::string_view encoded) {
  return unless<Refusal>(
      [&] { return value::canonical_json(value::to_data(encoded, kSpareBytes)); });
}

void check_graph(std::string_view encoded, const value::Graph& graph) {
  unless<Refusal>([&] { return value::to_json(encoded, kSpareBytes); });
  const std::optional<std::string> data = data_of(encoded);
  try {
    value::check_decoding_cost(graph);
  } catch (const Refusal&) {
    return;
  }

  for (const KeyOrder order : {KeyOrder::AsWritten, KeyOrder::Sorted}) {
    const auto copy = unless<Refusal>([&] { return copy_of(graph, order); });
    if (!copy) continue;
    require(copy_of(value::Graph(*copy), order) == *copy, "equal values get equal bytes");
    const std::optional<std::string> copied_data = data_of(*copy);
    require(!data || !copied_data || data == copied_data, "a policy sees a copy as its original");
  }
}

}  // namespace

void exercise(std::string_view input) {
  const auto json = unless<Refusal>([&] { return Json::parse(input); });
  if (json) {
    check_json(input, *json);
    check_strict_readers(input, *json);
  } else {
    unless<document::Invalid>([&] { return document::Node::parse_json(input, ""); });
  }
  if (const auto graph = unless<Refusal>([&] { return value::Graph(input); })) {
    check_graph(input, *graph);
  }
}

}  // namespace mantlet::fuzz
