// Reading the JSON form of protocol buffers. What does not fit throws document::Invalid.

#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "document/document.h"

namespace mantlet::server::agent_engine {

std::string camel_case(std::string_view name);

// An object whose fields may each be spelled in camelCase or in snake_case. A null is absent.
class Message {
 public:
  // A field that is not among `names`, which are in camelCase, is refused with the nearest.
  Message(const document::Node& node, std::initializer_list<std::string_view> names);

  std::optional<document::Node> find(std::string_view name) const;

  // Copies those of these short texts that it has, such as a display name, to `fields`.
  void copy_texts(std::initializer_list<std::string_view> names, Json& fields) const;

  // Throws Error if it has one of these fields. `reason` is a sentence.
  void refuse_as_unimplemented(std::initializer_list<std::string_view> names,
                               std::string_view reason) const;

 private:
  std::map<std::string, document::Node, std::less<>> fields_;
};

// Takes either alphabet, with or without padding and line breaks. Gives the standard one, padded.
std::string read_as_standard_base64(const document::Node& node);
std::string read_bytes(const document::Node& node);

// Such as "3600s", rounded up.
std::int64_t read_duration_seconds(const document::Node& node);

// The whole of `text` as a number that is finite and not negative.
std::optional<double> to_amount(std::string_view text);

}  // namespace mantlet::server::agent_engine
