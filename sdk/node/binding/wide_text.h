// Long strings between JavaScript and the core. Node-API's UTF-8 calls go over a string twice, a
// character at a time, and lose its lone surrogates. Its UTF-16 calls only copy.

#pragma once

#include <napi.h>

#include <string>
#include <string_view>

namespace mantlet::node {

// Latin1 promises that no character lies above U+00FF, which lets the string be copied as bytes.
enum class Range { Any, Latin1 };

std::string to_exact_text(const Napi::Value& string, Range range = Range::Any);
Napi::String to_exact_string(Napi::Env env, std::string_view text);

}  // namespace mantlet::node
