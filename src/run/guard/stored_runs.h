// The runs in a store, as people see them. Every function blocks, and throws Error or
// store::Unavailable.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gate/journal.h"

namespace mantlet::run {

class StoredRuns {
 public:
  struct Entry {
    const std::string& id() const { return view.at("id").as_string(); }
    const std::string& status() const { return view.at("status").as_string(); }
    bool is_abandoned() const { return view.find("abandoned") != nullptr; }
    bool is_served() const { return !notes.is_null(); }

    // What people are shown.
    Json view;
    // These two are null unless it is a server's: see Request, and to_encoded_view.
    Json notes;
    Json encoded;
  };

  // With a `tenant`, the runs of all others do not exist.
  explicit StoredRuns(const gate::Journal& journal, std::optional<std::string> tenant = {})
      : journal_(&journal), tenant_(std::move(tenant)) {}

  // Newest first, from the one after `after_id`. An empty `status` selects all.
  std::vector<Entry> list(const std::string& status, const std::string& after_id,
                          std::size_t limit) const;
  Entry get(const std::string& id) const;
  bool has(const std::string& id) const;

  // Whether it waits for something that the inbox has decided since, or that has expired.
  bool has_decision(const Entry& entry) const;

  // See run/guard/timeline.h.
  Json timeline(const std::string& id, const std::string& page_token) const;

  // Cancels its approvals too. A process that is at work on it can start no further call.
  Json cancel(const std::string& id) const;

 private:
  store::RunRecord find(store::Reader& reader, const std::string& id) const;
  Entry entry_of(store::Reader& reader, const store::RunRecord& record) const;

  const gate::Journal* journal_;
  std::optional<std::string> tenant_;
};

}  // namespace mantlet::run
