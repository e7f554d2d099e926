// Keeps one attempt's run in the store. Each step happens in the background, and then calls `then`.

#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "base/clock.h"
#include "run/background.h"
#include "run/guard/stored_runs.h"
#include "run/ledger.h"
#include "run/request.h"

namespace mantlet::run {

// What a guarded run's token holds in place of its state.
struct Reference {
  // Returns nothing for a state.
  static std::optional<Reference> read(const Json& token_contents);
  Json to_json() const;

  std::string id;
  // Absent for the latest.
  std::optional<std::uint32_t> times_stored;
};

class Keeper {
 public:
  // A resume by id completes `request` from the store.
  Keeper(Request& request, const Ledger& ledger, RunId run, Background& background);
  Keeper(const Keeper&) = delete;
  ~Keeper();

  void load(const Reference& reference, std::function<void(const Json& state)> then);
  void claim(std::function<void()> then);
  void save(Json state, const Interrupted& outcome, const Json::Array& console,
            std::function<void(std::int64_t expires_at)> then);

  // From here on, an attempt that fails has used up its token. Before, the run can be resumed
  // again.
  void note_call() { has_made_calls_ = true; }

  // Never fails: what the caller is about to learn does not depend on the store.
  void finish(const Ended::Outcome& outcome, const Json::Array& console,
              std::function<void()> then);

 private:
  // Only errands in the background's queue touch it.
  struct Tenure {
    bool is_claimed = false;
    bool is_saved = false;
  };

  template <typename Work>
  void with_store(Work work);
  void leave(std::optional<Ended::Outcome> outcome, Json::Array console, Sequel then);
  std::optional<StoredRuns::Usage> usage() const;
  void complete_request(const Json& stored);

  Request& request_;
  const Ledger& ledger_;
  RunId run_;
  Background& background_;
  std::shared_ptr<Tenure> tenure_ = std::make_shared<Tenure>();
  base::Instant started_ = base::now();
  bool has_made_calls_ = false;
  bool has_left_ = false;
};

}  // namespace mantlet::run
