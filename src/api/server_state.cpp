#include "api/server_state.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <filesystem>

#include "api/state.h"
#include "api/tokens.h"

namespace mantlet::api {
namespace {

base::Descriptor open_private(const std::string& path, int flags) {
  return base::Descriptor(
      base::checked(::open(path.c_str(), flags | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600),
                    ("Cannot open " + path).c_str()));
}

}  // namespace

ServerPresence::ServerPresence(const Config& config, const std::function<void()>& if_alone) {
  const std::string database = database_location(config);
  if (database == store::kInMemory) return;
  lock_ = open_private(database + ".servers", O_RDWR);
  if (::flock(lock_.get(), LOCK_EX | LOCK_NB) == 0) if_alone();
  base::checked(TEMP_FAILURE_RETRY(::flock(lock_.get(), LOCK_SH)), "locking the store");
}

std::optional<std::string> provide_admin_token(const Config& config, const gate::Journal& journal) {
  const Tokens tokens(journal);
  if (tokens.has_administrator()) return std::nullopt;
  prepare_state_directory(config);
  std::string path = std::filesystem::path(config.state_directory) / "admin.token";
  ::unlink(path.c_str());
  const base::Descriptor file = open_private(path, O_WRONLY | O_EXCL);

  const Json terms = Json::Object{{"role", "admin"}, {"name", "first start"}};
  const Json made = tokens.create(document::Node::of(terms, "token"));
  try {
    base::write_all(file.get(), made.at("token").as_string() + '\n', "write");
    base::checked(::fsync(file.get()), "fsync");
  } catch (const std::system_error& failure) {
    tokens.revoke(made.at("id").as_string());
    throw store::Unavailable("Cannot save the admin token as " + path + ": " +
                             failure.code().message() + ".");
  }
  return path;
}

}  // namespace mantlet::api
