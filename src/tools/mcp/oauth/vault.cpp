#include "tools/mcp/oauth/vault.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <thread>

#include "base/clock.h"
#include "base/crypto.h"
#include "base/text.h"
#include "tools/mcp/oauth/answers.h"

namespace mantlet::tools::oauth {
namespace {

using namespace std::chrono_literals;
using base::checked;

constexpr std::string_view kFormat = "mantlet-sign-in ";
constexpr std::string_view kHeader = "mantlet-sign-in 1\n";
constexpr std::size_t kNameBytes = 16;
// Longer than the requests that a holder makes, so that only one that is frozen runs it out.
constexpr auto kLockPatience = 150s;

[[noreturn]] void fail_at(const std::string& path, int error) {
  fail("Cannot keep a sign-in in " + path + ": " + std::generic_category().message(error) + ".");
}

}  // namespace

Vault::Vault(Home home, const Settings& settings)
    : home_(std::move(home)),
      subject_(std::string(kHeader) + settings.server.text() + '\n' + settings.server_id) {}

// The name reveals no URL, and one who has another key overwrites nothing.
Vault::Vault(const Vault& model, const std::string& key)
    : home_{model.home_.folder},
      subject_(model.subject_),
      key_(key),
      path_(home_.folder + '/' +
            base::to_hex(base::hmac_sha256(key_, subject_).substr(0, kNameBytes))) {}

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
  path_ = current.path_;
}

// No copy stays behind, since its refresh token would be spent a second time.
void Vault::move_to(const Vault& successor) const {
  const auto exists = [](const std::string& path) { return ::access(path.c_str(), F_OK) == 0; };
  if (!exists(path_)) return;
  const Lock own_lock = lock({});
  const Lock successors_lock = successor.lock({});
  if (!exists(successor.path_)) successor.save(successors_lock, load());
  ::unlink(path_.c_str());
}

Record Vault::load() const {
  if (::access(home_.folder.c_str(), F_OK) != 0) return {};
  derive();
  const base::Descriptor file(::open(path_.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file && errno == ENOENT) return {};
  if (!file) fail_at(path_, errno);

  const std::string bytes = base::read_all(file);
  if (bytes.starts_with(kFormat) && !bytes.starts_with(kHeader)) {
    fail("A later version of Mantlet wrote " + path_ +
         ". Upgrade, or remove it and sign in again.");
  }
  // One that is damaged is as good as none: the person signs in again.
  if (!bytes.starts_with(kHeader)) return {};
  const auto text = base::decrypt(key_, std::string_view(bytes).substr(kHeader.size()), subject_);
  return text ? Record::of(Json::parse(*text)) : Record();
}

Vault::Lock Vault::lock(const std::stop_token& stop) const {
  derive();
  if (::mkdir(home_.folder.c_str(), 0700) != 0 && errno != EEXIST) fail_at(home_.folder, errno);
  base::Descriptor file(::open((path_ + ".lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  if (!file) fail_at(home_.folder, errno);
  const base::Instant deadline = base::now() + kLockPatience;
  while (::flock(file.get(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK && errno != EINTR) fail_at(home_.folder, errno);
    if (stop.stop_requested()) fail("The wait for a sign-in was cancelled.");
    if (base::now() > deadline) fail("Another process does not release " + path_ + ".lock.");
    std::this_thread::sleep_for(10ms);
  }
  return {std::move(file)};
}

Vault::Lock::~Lock() {
  // A fork of the application may share the descriptor, and closing it would then release nothing.
  ::flock(file.get(), LOCK_UN);
}

void Vault::save(const Lock& /*lock*/, const Record& record) const {
  const std::string sealed = base::encrypt(key_, record.to_json().dump(), subject_);
  const std::string draft = path_ + ".new";
  try {
    const base::Descriptor file(
        checked(::open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600), "open"));
    base::write_all(file.get(), std::string(kHeader) + sealed, "write");
    checked(::fsync(file.get()), "fsync");
    checked(::rename(draft.c_str(), path_.c_str()), "rename");
  } catch (const std::system_error& failure) {
    fail_at(home_.folder, failure.code().value());
  }
  const base::Descriptor folder(::open(home_.folder.c_str(), O_RDONLY | O_CLOEXEC));
  ::fsync(folder.get());
}

}  // namespace mantlet::tools::oauth
