#include "tools/mcp/oauth/tokens.h"

#include <algorithm>
#include <atomic>
#include <format>

#include "mantlet/error.h"
#include "tools/mcp/oauth/answers.h"
#include "tools/mcp/oauth/grants.h"
#include "tools/mcp/oauth/handover.h"

namespace mantlet::tools::oauth {
namespace {

// An invitation with less left would end while its person was still at it.
constexpr std::int64_t kTimeToSignInMs = 10 * 60'000;
constexpr std::int64_t kPauseAfterFailureMs = 10'000;
constexpr std::int64_t kPauseAfterRefusalMs = 60'000;

bool has_come(std::int64_t time) {
  return time != 0 && time <= base::wall_time_ms();
}

bool is_due(const Record& record) {
  return record.grant && !record.grant->refresh_token.empty() && has_come(record.grant->refresh_at);
}

std::optional<std::string> token_of(const Record& record) {
  if (!record.grant || record.grant->access_token.empty()) return std::nullopt;
  return record.grant->access_token;
}

class Tokens final : public Credentials {
 public:
  Tokens(Settings settings, Home home) : sign_in_(std::move(settings), std::move(home)) {}

  std::optional<std::string> token(const std::stop_token& stop) override {
    Record record = vault().load();
    if (!should_refresh(record)) return token_of(record);
    const Vault::Lock lock = vault().lock(stop);
    record = vault().load();
    try {
      if (should_refresh(record)) refresh_grant(lock, record);
    } catch (const Error&) {
      if (has_come(record.grant->expires_at)) throw;
      paused_until_ = base::wall_time_ms() + kPauseAfterFailureMs;
    }
    return token_of(record);
  }

  void renew(const std::optional<std::string>& sent, std::string_view header,
             const std::stop_token& stop) override {
    replace(vault().lock(stop), sent, Challenge::parse(header), stop);
  }

  void give_up(const std::optional<std::string>& sent, std::string_view header,
               const std::stop_token& stop) override {
    const Vault::Lock lock = vault().lock(stop);
    const Challenge challenge = Challenge::parse(header);
    // A token that only lacks a scope still serves other calls.
    if (challenge.error != "insufficient_scope") {
      futile_ = {sent, base::wall_time_ms() + kPauseAfterRefusalMs};
    }
    replace(lock, sent, challenge, stop);
  }

 private:
  // A token that was refused while it was new. It is still sent, in case the server recovers.
  struct Futile {
    std::optional<std::string> token;
    std::int64_t until = 0;
  };

  void replace(const Vault::Lock& lock, const std::optional<std::string>& sent,
               const Challenge& challenge, const std::stop_token& stop) const {
    Record record = vault().load();
    if (const auto current = token_of(record); current && current != sent) return;

    const bool lacks_scope = challenge.error == "insufficient_scope";
    const bool is_futile = sent && sent == futile_.token && !has_come(futile_.until);
    if (!lacks_scope && !is_futile && record.grant && !record.grant->refresh_token.empty()) {
      refresh_grant(lock, record);
      if (token_of(record)) return;
    }
    const std::string& id = sign_in_.settings().server_id;
    const std::string link = invite(lock, record, challenge, stop);
    std::string need = id + " needs a sign-in";
    if (record.grant) need = "The sign-in to " + id + " has expired";
    if (is_futile) need = id + " refuses a token that has just been issued";
    if (lacks_scope)
      need = id + " needs further permission (" + shown(to_text(challenge.scopes)) + ")";
    throw SignInRequired(std::format("{}. Open {} or run `mantlet mcp login {}`.", need, link, id),
                         id, link);
  }

  const Vault& vault() const { return sign_in_.vault(); }

  // While the old token still works, calls do not each wait for an authorisation server that is
  // down.
  bool should_refresh(const Record& record) const {
    if (!is_due(record)) return false;
    return has_come(record.grant->expires_at) || paused_until_ <= base::wall_time_ms();
  }

  void refresh_grant(const Vault::Lock& lock, Record& record) const {
    // One that is refused leaves its scopes, for the next sign-in to ask for.
    const Grant spent{record.grant->registration, record.grant->scopes};
    record.grant = refresh(sign_in_.settings(), *record.grant).value_or(spent);
    vault().save(lock, record);
  }

  // Every caller, in any process, is given the same link for as long as it is good.
  std::string invite(const Vault::Lock& lock, const Record& record, const Challenge& challenge,
                     const std::stop_token& stop) const {
    if (const auto& open = record.invitation; open && suits(*open, challenge)) {
      // The port is free only if whoever waited there has died.
      const base::Descriptor listener = listen_on(net::Url::parse(open->link)->port);
      if (listener) hand_over(sign_in_, listener);
      return open->link;
    }
    const SignIn::Begun begun = sign_in_.begin(lock, challenge, {}, stop);
    hand_over(sign_in_, begun.listener);
    return begun.invitation.link;
  }

  bool suits(const Invitation& invitation, const Challenge& challenge) const {
    const Settings& settings = sign_in_.settings();
    const Scopes& needed =
        challenge.error == "insufficient_scope" ? challenge.scopes : settings.scopes;
    return !has_come(invitation.expires_at - kTimeToSignInMs) &&
           std::ranges::includes(invitation.scopes, needed) &&
           (settings.client_id.empty() ||
            settings.client_id == invitation.registration.client_id) &&
           (!settings.redirect || settings.redirect->text() == invitation.redirect_uri);
  }

  SignIn sign_in_;
  std::atomic<std::int64_t> paused_until_ = 0;
  // Guarded by the vault's lock.
  Futile futile_;
};

}  // namespace

std::shared_ptr<Credentials> open_tokens(Settings settings, Home home) {
  return std::make_shared<Tokens>(std::move(settings), std::move(home));
}

}  // namespace mantlet::tools::oauth
