#include "output/secrets/names.h"

#include "output/secrets/ascii.h"

namespace mantlet::output {
namespace {

constexpr CharSet kJoiners("_-.");

// May follow the word that counts, as in SECRET_KEY_BASE.
constexpr std::string_view kVariants[] = {
    "backup", "base",       "dev",       "hex",     "live",   "new",  "old", "primary",
    "prod",   "production", "secondary", "staging", "string", "test", "v",   "value",
};

// A key that follows one of these is a secret.
constexpr std::string_view kSecretKeys[] = {
    "access", "account",    "admin",   "api",    "app",     "auth",         "client", "crypto",
    "deploy", "encryption", "hmac",    "jwt",    "licence", "license",      "master", "private",
    "role",   "secret",     "service", "shared", "signing", "subscription",
};

// A key or a token that follows one of these is none.
constexpr std::string_view kHarmless[] = {
    "cache",     "cancellation", "change",   "composite", "continuation", "cursor",      "dedupe",
    "delta",     "foreign",      "gpg",      "group",     "hash",         "idempotency", "issue",
    "lock",      "lookup",       "next",     "object",    "page",         "pagination",  "paging",
    "partition", "prev",         "previous", "primary",   "progress",     "project",     "pub",
    "public",    "publishable",  "range",    "resume",    "routing",      "row",         "site",
    "sort",      "sync",         "unique",
};

constexpr std::string_view kPlaceholderStarts[] = {"${", "$(", "#{", "{",  "<",
                                                   "[",  "%s", "%(", "..."};
constexpr std::string_view kPlaceholderWords[] = {"your", "placeholder", "redacted", "insert",
                                                  "replace"};

// Takes the last word off a name in snake, kebab or camel case, and any number after it.
std::string_view take_last_word(std::string_view& name) {
  static constexpr CharSet kNotLetters = kDigits.with("_-.");
  const std::size_t end = kNotLetters.run_start(name, name.size());
  std::size_t start = kLower.run_start(name, end);
  if (start == end) {
    start = kUpper.run_start(name, end);
  } else if (kUpper.has(char_at(name, start - 1))) {
    --start;
  }
  const std::string_view word = between(name, start, end);
  name = name.substr(0, start);
  return word;
}

bool is_variable_reference(std::string_view value) {
  static constexpr CharSet kVariable = kLetters.with("_.:");
  static constexpr CharSet kUpperVariable = kUpper.with("_0123456789%");
  if (!value.starts_with('$') && !value.starts_with('%')) return false;
  const std::string_view name = value.substr(1);
  return kUpperVariable.has_all_of(name) || (value[0] == '$' && kVariable.has_all_of(name));
}

}  // namespace

Holds what_name_holds(std::string_view name) {
  std::string_view word = take_last_word(name);
  while (is_one_of(word, kVariants))
    word = take_last_word(name);

  for (const std::string_view ending : {"password", "passwd", "passphrase", "pwd"}) {
    if (ends_with_word(word, ending)) return Holds::Password;
  }
  if (ends_with_word(word, "secret")) return Holds::Secret;

  const std::string_view qualifier = take_last_word(name);
  if (is_one_of(qualifier, kHarmless)) return Holds::Nothing;
  if (ends_with_word(word, "token")) {
    return is_one_of(word.substr(0, word.size() - 5), kHarmless) ? Holds::Nothing : Holds::Token;
  }
  if (is_word(word, "pass")) return qualifier.empty() ? Holds::Nothing : Holds::SomeKey;
  if (!ends_with_word(word, "key")) return Holds::Nothing;
  if (word.size() > 3) {
    return is_one_of(word.substr(0, word.size() - 3), kSecretKeys) ? Holds::Secret : Holds::Nothing;
  }
  if (is_one_of(qualifier, kSecretKeys)) return Holds::Secret;
  return qualifier.empty() ? Holds::Nothing : Holds::SomeKey;
}

bool is_wordy(std::string_view value) {
  constexpr std::size_t kLongestNumber = 3;
  std::size_t words = 0;
  std::size_t letters = 0;
  std::size_t numbers = 0;
  for (std::size_t at = 0; at < value.size();) {
    const std::size_t start = at;
    if (kDigits.has(value[at])) {
      at = kDigits.run_end(value, at);
      if (start == 0 || ++numbers > 1 || at - start > kLongestNumber) return false;
    } else if (kLetters.has(value[at])) {
      at = kLower.run_end(value, kUpper.run_end(value, at));
      // The short names in a.b.length are no sign of chance.
      if (start == 0 || !kJoiners.has(value[start - 1])) ++words;
      letters += at - start;
    } else if (kJoiners.has(value[at]) || value[at] == '$') {
      ++at;
    } else {
      return false;
    }
  }
  return 2 * letters >= 7 * words;
}

bool is_phrase(std::string_view value) {
  static constexpr CharSet kLowerPhrase = kLower.with("0123456789-_");
  constexpr std::size_t kLongestWord = 15;
  if (!kLowerPhrase.has_all_of(value) || !kLower.has_any_of(value)) return false;
  std::size_t words = 0;
  for (std::size_t at = 0; at < value.size();) {
    const std::size_t end = kAlphanumeric.run_end(value, at);
    if (end - at > kLongestWord) return false;
    if (kLower.has_all_of(between(value, at, end))) ++words;
    at = end + 1;
  }
  return words >= 2;
}

bool looks_random(std::string_view value) {
  constexpr std::size_t kShortestStretch = 16;
  for (std::size_t at = 0; at < value.size();) {
    const std::size_t end = kAlphanumeric.run_end(value, at);
    const std::string_view stretch = between(value, at, end);
    if (stretch.size() >= kShortestStretch && kLetters.has_any_of(stretch) && !is_wordy(stretch)) {
      return true;
    }
    at = end + 1;
  }
  return false;
}

bool is_placeholder(std::string_view value) {
  static constexpr CharSet kMask("*xX.-_");
  if (kMask.has_all_of(value) || is_variable_reference(value)) return true;
  const auto opens = [&](std::string_view start) { return value.starts_with(start); };
  if (std::ranges::any_of(kPlaceholderStarts, opens)) return true;
  const auto mentions = [&](std::string_view word) { return contains_word(value, word); };
  return is_wordy(value) && std::ranges::any_of(kPlaceholderWords, mentions);
}

bool is_location(std::string_view value) {
  if (value.starts_with("./") || value.starts_with("../") || value.starts_with("~/")) return true;
  if (value.substr(kLetters.run_end(value, 0)).starts_with("://")) return true;
  // One key in 64 starts with a slash.
  const auto capitals = std::ranges::count_if(value, [](char c) { return kUpper.has(c); });
  return value.starts_with('/') && static_cast<std::size_t>(capitals) * 5 < value.size();
}

}  // namespace mantlet::output
