#pragma once

#include <napi.h>

#include <string>

#include "output/filter.h"

namespace mantlet::node {

struct OwnedContent {
  output::Content view() const { return {form, data, content_type, media_type, is_tool_result}; }

  output::Content::Form form = output::Content::Form::Text;
  std::string data;
  std::string content_type;
  std::string media_type;
  bool is_tool_result = false;
};

// Reads a NativeContent of output/content.ts.
OwnedContent to_content(const Napi::Value& content);

// What fromReplacement of output/content.ts takes.
Napi::Value to_replacement(Napi::Env env, output::Content::Form form, std::string_view replacement);

}  // namespace mantlet::node
