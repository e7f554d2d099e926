// The input is tried as a token, as the envelope behind a seal or a signature, and as the state in
// that. The second and the third are what a holder of the key, or an external codec, can send.

#include <limits>

#include "base/base64.h"
#include "base/crypto.h"
#include "fuzz.h"
#include "run/continuation/scope.h"
#include "run/continuation/state.h"
#include "run/guard/guard.h"
#include "wire/frames.h"

namespace mantlet::fuzz {
namespace {

using base::Base64;

constexpr std::string_view kSecret = "a secret of at least thirty-two bytes";
// So that a seed does not expire.
constexpr run::Lifetime kLifetime{.max_age_ms = 1LL << 53};

const run::SealedTokens& sealed_tokens() {
  static const run::SealedTokens tokens(kSecret, kLifetime);
  return tokens;
}

std::optional<Json> open(std::string_view token) {
  return unless<Error>([&] { return sealed_tokens().open(token); });
}

// These two follow docs/formats.md, and take any bytes.
std::string sealed(std::string_view envelope) {
  const std::string id = base::hmac_sha256(kSecret, "mantlet.continuation.v1.id").substr(0, 6);
  const std::string key = base::hmac_sha256(kSecret, "mantlet.continuation.v1.key");
  const std::string header = "mantlet1." + to_base64(id, Base64::Url);
  return header + to_base64(base::encrypt(key, envelope, header), Base64::Url);
}

std::string signed_as_run_sdk(std::string_view envelope) {
  const std::string body = to_base64(envelope, Base64::Url);
  const std::string text = std::string("run.continuation.v1") + '\0' + body;
  return body + '.' + to_base64(base::hmac_sha256(kSecret, text), Base64::Url);
}

void check_envelope(std::string_view envelope, std::string token) {
  const std::optional<Json> state = open(token);
  if (!state) return;
  require(*state == Json::parse(envelope).at("state"), "a token gives the state that it holds");
  token[pick(envelope, token.size())] ^= 1;
  require(!open(token), "an altered token is refused");
}

run::Request make_request() {
  auto settings = std::make_shared<run::Settings>();
  settings->guard = std::make_shared<run::Guard>();
  settings->sync_functions.add_function("s", "f");
  run::Request request{.settings = std::move(settings), .source = "return 1"};
  request.functions.add_function("a", "b");
  return request;
}

void check_replay(const run::Ledger& ledger) {
  std::string frames;
  const std::uint32_t events = run::append_replay(frames, ledger);
  const auto settled = std::ranges::count_if(ledger.calls, [](const run::LedgerCall& call) {
    return call.is_async() && call.is_settled();
  });
  require(events == static_cast<std::size_t>(settled) + ledger.fired_timers.size(),
          "every recorded event is replayed");
}

void check_state(Json state) {
  static const run::Request request = make_request();
  // No fuzzer finds a hash, so these two words stand for the right ones.
  static const Json hashes = Json::Object{{"token", run::scope_hash(request)},
                                          {"stored", run::stored_scope_hash(request)}};
  const Json* scope = state.is_object() ? state.find("scopeHash") : nullptr;
  const Json* hash = scope && scope->is_string() ? hashes.find(scope->as_string()) : nullptr;
  if (hash != nullptr) state.set("scopeHash", *hash);

  const auto ledger = unless<Error>([&] { return run::read_state(state, request); });
  if (!ledger) return;
  require(hash != nullptr || hashes.dump().contains(scope->as_string()), "the scope is checked");
  check_replay(*ledger);

  static const run::SignedTokens signed_tokens({std::string(kSecret)}, kLifetime,
                                               std::numeric_limits<std::size_t>::max());
  const Json written = run::write_state(*ledger, request);
  for (const std::string& token : {sealed_tokens().seal(written), signed_tokens.sign(written)}) {
    const run::Ledger resumed = run::read_state(sealed_tokens().open(token), request);
    require(run::write_state(resumed, request) == written, "a run survives another suspension");
  }
}

}  // namespace

void exercise(std::string_view input) {
  require(!open(input), "no token can be made without the secret");
  check_envelope(input, sealed(input));
  check_envelope(input, signed_as_run_sdk(input));
  if (auto state = unless<Error>([&] { return run::parse_state(input); })) {
    check_state(std::move(*state));
  }
}

}  // namespace mantlet::fuzz
