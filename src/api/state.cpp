#include "api/state.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <system_error>

#include "base/crypto.h"
#include "base/descriptor.h"
#include "base/text.h"
#include "base/text_file.h"

namespace mantlet::api {
namespace {

namespace fs = std::filesystem;
using base::checked;

constexpr std::size_t kKeyBytes = 32;
constexpr std::size_t kMaxKeyFileBytes = 4096;
constexpr std::string_view kBlanks = " \t\r\n";
constexpr const char* kStateRemedy = "Set MANTLET_STATE_DIR to a folder that this user can write.";

bool is_present(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

void create_private_directories(const fs::path& directory) {
  if (directory.empty() || is_present(directory)) return;
  create_private_directories(directory.parent_path());
  if (::mkdir(directory.c_str(), 0700) != 0 && errno != EEXIST) base::throw_errno("mkdir");
}

void prepare_directory(const Config& config, const fs::path& database) {
  const fs::path directory = fs::absolute(database).parent_path();
  try {
    create_private_directories(directory);
    // With the dot, a file in the folder's place is reported as that.
    checked(::faccessat(AT_FDCWD, (directory / ".").c_str(), W_OK, AT_EACCESS), "access");
  } catch (const std::system_error& failure) {
    throw store::Unavailable("Cannot keep state in " + directory.string() + ": " +
                             failure.code().message() + ". " +
                             (config.store.empty() ? kStateRemedy : "Choose another `store`."));
  }
}

// Text, so that it can be moved into `secretKey` as it is.
std::string new_key() {
  return base::to_hex(base::random_bytes(kKeyBytes));
}

// The file appears whole or not at all, and of several processes the first wins.
void save_new_key(const fs::path& path) {
  std::string draft = path.string() + ".XXXXXX";
  try {
    const base::Descriptor file(checked(::mkostemp(draft.data(), O_CLOEXEC), "open"));
    base::write_all(file.get(), new_key() + '\n', "write");
    checked(::fsync(file.get()), "fsync");
    if (::link(draft.c_str(), path.c_str()) != 0 && errno != EEXIST) base::throw_errno("link");
  } catch (const std::system_error& failure) {
    ::unlink(draft.c_str());
    throw store::Unavailable("Cannot save a key as " + path.string() + ": " +
                             failure.code().message() + ".");
  }
  ::unlink(draft.c_str());
  const base::Descriptor directory(::open(path.parent_path().c_str(), O_RDONLY | O_CLOEXEC));
  ::fsync(directory.get());
}

std::string read_key(const std::string& path) {
  std::string key;
  try {
    key = base::read_text_file(path, kMaxKeyFileBytes);
  } catch (const std::invalid_argument& failure) {
    throw store::Unavailable(failure.what());
  }
  key.erase(key.find_last_not_of(kBlanks) + 1);
  key.erase(0, key.find_first_not_of(kBlanks));
  if (key.size() >= kKeyBytes) return key;
  throw store::Unavailable("The key in " + path + " has fewer than 32 bytes. Restore the file.");
}

bool has_audit_entries(const Config& config) {
  return is_present(database_location(config)) &&
         gate::audit_head(*open_store(config)).sequence > 0;
}

}  // namespace

std::string database_location(const Config& config) {
  if (!config.store.empty()) return config.store;
  if (!config.state_directory.empty()) return fs::path(config.state_directory) / "mantlet.db";
  throw store::Unavailable(std::string("There is no home folder to keep state in. ") +
                           kStateRemedy);
}

void prepare_state_directory(const Config& config) {
  Config without_store = config;
  without_store.store.clear();
  prepare_directory(without_store, database_location(without_store));
}

std::shared_ptr<store::Store> open_store(const Config& config) {
  const std::string location = database_location(config);
  if (location != store::kInMemory) prepare_directory(config, location);
  return store::open(location);
}

std::string secret_key(const Config& config) {
  if (config.secret_key) return *config.secret_key;
  if (config.secret_key_problem) throw document::Invalid(*config.secret_key_problem);
  const std::string location = database_location(config);
  if (location == store::kInMemory) return new_key();

  const std::string path = location + ".key";
  if (!is_present(path) && !has_audit_entries(config)) {
    prepare_directory(config, location);
    save_new_key(path);
  }
  // Asked again, since the entries may be those of a process that has only just made the key.
  if (is_present(path)) return read_key(path);
  throw store::Unavailable("The key of the audit log is missing. Restore " + path +
                           ", or set `secretKey` to the key that the log was written with. To "
                           "start a new log, move the database away.");
}

gate::AuditVerdict verify_audit_log(const Config& config, store::Store& store,
                                    const std::optional<gate::AuditHead>& exported) {
  const bool is_empty = gate::audit_head(store).sequence <= 0;
  return gate::verify_audit_log(store, gate::AuditLog(is_empty ? new_key() : secret_key(config)),
                                exported);
}

}  // namespace mantlet::api
