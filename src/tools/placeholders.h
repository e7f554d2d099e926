// Puts a call's arguments into the `{name}` placeholders of a command line. A value is only ever
// text within one argument: it is never split, read again for placeholders, or taken as an option.

#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "document/document.h"
#include "schema/schema.h"

namespace mantlet::tools {

// The `inputSchema` of a tool's settings. Throws document::Invalid.
std::optional<schema::Schema> read_input_schema(const document::Node& tool);

// What a tool's input schema says about the names that placeholders may use.
struct Parameters {
  struct Parameter {
    bool is_optional = false;
    bool may_start_with_dash = false;
    // An array passes a rule that is written for a string, so it is taken only where declared.
    bool may_be_array = false;
  };

  // Of a tool's settings.
  explicit Parameters(const document::Node& tool);

  std::map<std::string, Parameter> known;
  Json::Object defaults;
  // Set if the schema lists its properties, so that any other name is a mistake.
  bool is_complete = false;
};

struct Piece {
  // The text itself, or a parameter's name.
  std::string text;
  std::optional<Parameters::Parameter> parameter;
};

// Texts and placeholders in turn, with a text at each end.
using Word = std::vector<Piece>;

// Braces within one of the `secrets` are text. Throws document::Invalid.
Word read_word(const document::Node& node, const Parameters& parameters,
               std::span<const std::string> secrets = {});

// One argument, or several that are left out or repeated together.
class Template {
 public:
  // Takes a text or a list of them. Throws document::Invalid.
  Template(const document::Node& node, const Parameters& parameters);

  // Nothing if an optional value is absent, and a copy for each element of an array. Throws Error.
  std::vector<std::string> to_arguments(const Json& values) const;
  // For standard input, where a value can be any JSON and any text.
  std::string to_text(const Json& values) const;

 private:
  static const Json& value_of(const Piece& piece, const Json& values);
  static std::string fill(const Word& word, const Json& values, std::size_t element);
  std::size_t copies(const Json& values) const;

  std::vector<Word> words_;
};

}  // namespace mantlet::tools
