#include "tools/mcp/oauth/vault.h"

#include <thread>

#include "base/clock.h"
#include "base/crypto.h"
#include "base/text.h"
#include "tools/mcp/oauth/answers.h"

namespace mantlet::tools::oauth {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view kFormat = "mantlet-sign-in ";
constexpr std::string_view kHeader = "mantlet-sign-in 1\n";
constexpr std::size_t kNameBytes = 16;
// Longer than the requests that a holder makes, so that only one that is frozen runs it out.
constexpr auto kLockPatience = 150s;

}  // namespace

Vault::Vault(Home home, const Settings& settings)
    : home_(std::move(home)),
      drawer_(home_.database.empty() ? folder_drawer(home_.folder)
                                     : database_drawer(home_.database)),
      subject_(std::string(kHeader) + settings.server.text() + '\n' + settings.server_id) {}

// The name reveals no URL, and one who has another key overwrites nothing.
Vault::Vault(const Vault& model, const std::string& key)
    : drawer_(model.drawer_),
      subject_(model.subject_),
      key_(key),
      name_(base::to_hex(base::hmac_sha256(key_, subject_).substr(0, kNameBytes))) {}

void Vault::derive() const {
  const std::lock_guard guard(mutex_);
  if (!key_.empty()) return;
  const Vault current(*this, home_.key());
  if (home_.previous_keys) {
    for (const std::string& key : home_.previous_keys()) {
      if (key != current.key_) Vault(*this, key).move_to(current);
    }
  }
  key_ = current.key_;
  name_ = current.name_;
}

// No copy stays behind, since its refresh token would be spent a second time.
void Vault::move_to(const Vault& successor) const {
  if (!drawer_->read(name_)) return;
  const Lock own_lock = lock({});
  const Lock successors_lock = successor.lock({});
  if (!drawer_->read(successor.name_)) successor.save(successors_lock, load());
  own_lock->erase();
}

Record Vault::load() const {
  if (!drawer_->exists()) return {};
  derive();
  const std::string bytes = drawer_->read(name_).value_or("");
  if (bytes.starts_with(kFormat) && !bytes.starts_with(kHeader)) {
    fail("A later version of Mantlet wrote " + drawer_->describe(name_) +
         ". Upgrade, or remove it and sign in again.");
  }
  // One that is damaged is as good as none: the person signs in again.
  if (!bytes.starts_with(kHeader)) return {};
  const auto text = base::decrypt(key_, std::string_view(bytes).substr(kHeader.size()), subject_);
  return text ? Record::of(Json::parse(*text)) : Record();
}

Vault::Lock Vault::lock(const std::stop_token& stop) const {
  derive();
  const base::Instant deadline = base::now() + kLockPatience;
  while (true) {
    if (Lock hold = drawer_->try_hold(name_)) return hold;
    if (stop.stop_requested()) fail("The wait for a sign-in was cancelled.");
    if (base::now() > deadline) {
      fail("Another process does not release its lock on " + drawer_->describe(name_) + ".");
    }
    std::this_thread::sleep_for(25ms);
  }
}

void Vault::save(const Lock& lock, const Record& record) const {
  lock->write(std::string(kHeader) + base::encrypt(key_, record.to_json().dump(), subject_));
}

}  // namespace mantlet::tools::oauth
