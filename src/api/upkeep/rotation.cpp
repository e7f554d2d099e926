#include "api/upkeep/rotation.h"

#include "api/guard.h"
#include "api/state.h"
#include "api/upkeep/checkup.h"
#include "store/sqlite/vacancy.h"

namespace mantlet::api {

std::string rotate_key(const Config& config, IfInUse if_in_use) {
  const std::string database = existing_database(config);
  if (if_in_use == IfInUse::Refuse) {
    const store::Vacancy vacancy(
        database, "It could record nothing more with its key. Stop it first, or pass --force.");
  }
  // This fails unless the present key is the log's. It also finishes a rotation that was cut short.
  auto journal = open_journal(config);
  if (journal->hand_over()) return journal->log().key_id();
  if (config.secret_key) {
    throw std::invalid_argument(
        "The key is `secretKey`, and the audit log has it already. Set a new one there, and list "
        "this one in `previousSecretKeys`.");
  }
  add_new_key(key_file_of(database));
  journal = open_journal(config);
  journal->hand_over();
  return journal->log().key_id();
}

}  // namespace mantlet::api
