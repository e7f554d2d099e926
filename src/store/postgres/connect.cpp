#include "store/postgres/connect.h"

#include <openssl/ssl.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <ranges>
#include <sstream>
#include <vector>

#include "base/authorities.h"
#include "store/failures.h"
#include "store/location.h"
#include "store/postgres/url.h"

namespace mantlet::store::postgres {
namespace {

struct Default {
  const char* keyword;
  const char* value;
  // libpq reads it, unless the keyword is given.
  const char* variable = nullptr;
};

constexpr std::array kDefaults{
    Default{"fallback_application_name", "mantlet"},
    Default{"connect_timeout", "3", "PGCONNECT_TIMEOUT"},
    // Among several hosts, this finds the primary.
    Default{"target_session_attrs", "read-write", "PGTARGETSESSIONATTRS"},
    // An idle connection that has died is then known before it is needed.
    Default{"keepalives_idle", "15"},
    Default{"keepalives_interval", "5"},
    Default{"keepalives_count", "3"},
};

// libpq gives no code for a failed start. In another language these count as an outage.
constexpr auto kRefusals = std::to_array<std::string_view>(
    {"authentication", "password", "does not exist", "pg_hba.conf", "permission denied for",
     "not permitted to log in", "certificate", "does not support SSL", "private key", "invalid ",
     "weak sslmode", "channel binding", "definition of service", "Kerberos"});

// What is quoted, such as a host's name, may hold any word.
bool is_refusal(std::string_view detail) {
  for (const auto piece : detail | std::views::split('"') | std::views::stride(2)) {
    const std::string_view unquoted(piece);
    if (std::ranges::any_of(kRefusals, [&](auto words) { return unquoted.contains(words); }))
      return true;
  }
  return false;
}

void add_default(Settings& settings, const Default& usual) {
  const char* chosen = usual.variable != nullptr ? std::getenv(usual.variable) : nullptr;
  settings.try_emplace(usual.keyword, chosen != nullptr ? chosen : usual.value);
}

Settings settings_of(const std::string& url) {
  auto settings = parse_url(url);
  if (!settings) throw Misconfigured(settings.error(), "its URL is malformed");
  for (const Default& usual : kDefaults) {
    add_default(*settings, usual);
  }
  // libpq would look where our OpenSSL was built. It passes over an empty setting.
  add_default(*settings, {"sslrootcert", "", "PGSSLROOTCERT"});
  if (settings->at("sslrootcert") == "system") {
    add_default(*settings, {"sslmode", "verify-full", "PGSSLMODE"});
    if (settings->at("sslmode") == "verify-full") {
      settings->at("sslrootcert") = base::certificate_authorities();
    }
  }
  return *settings;
}

}  // namespace

Handle connect(const std::string& url) {
  // Left to libpq, OpenSSL would load a configuration, and its modules, from where it was built.
  ::OPENSSL_init_ssl(OPENSSL_INIT_NO_LOAD_CONFIG | OPENSSL_INIT_NO_ATEXIT, nullptr);
  const Settings settings = settings_of(url);
  std::vector<const char*> keywords;
  std::vector<const char*> values;
  for (const auto& [keyword, value] : settings) {
    keywords.push_back(keyword.c_str());
    values.push_back(value.c_str());
  }
  keywords.push_back(nullptr);
  values.push_back(nullptr);

  Handle handle(PQconnectdbParams(keywords.data(), values.data(), 0));
  if (PQstatus(handle.get()) == CONNECTION_OK) return handle;
  const std::string detail = last_error(handle.get());
  if (is_refusal(detail)) {
    throw Misconfigured(describe_failure(url, detail), "PostgreSQL refuses its connection");
  }
  throw ServerFailure(describe_failure(url, detail), "PostgreSQL cannot be reached");
}

std::string last_error(const PGconn* handle) {
  std::istringstream words(PQerrorMessage(handle));
  std::string line;
  for (std::string word; words >> word;) {
    line += line.empty() ? word : ' ' + word;
  }
  return line;
}

std::string describe_failure(const std::string& url, const std::string& detail) {
  const bool is_sentence = detail.ends_with('.') || detail.ends_with('?');
  return "Cannot use the database " + displayed(url) + ": " + detail + (is_sentence ? "" : ".");
}

}  // namespace mantlet::store::postgres
