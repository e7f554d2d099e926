// Reads what a server offers.

#pragma once

#include "tools/mcp/session.h"

namespace mantlet::tools {

// All pages of a list, such as `tools/list`. Empty if the server does not offer it.
Json::Array list_all(Session& session, const std::string& server_id, std::string_view method,
                     const std::stop_token& stop);

// The last offer of a server. Safe to share between threads.
class OfferCache {
 public:
  OfferCache(const McpSettings& settings, const McpSite& site) : settings_(settings), site_(site) {}

  // Null if there is none, or it may be out of date.
  std::shared_ptr<const McpOffer> current() const;
  // Null if there is none.
  std::shared_ptr<const McpOffer> last() const;
  void invalidate();
  // Whether it is time to ask again a server whose changes may go unheard. It says so only once.
  // The server's `ttlMs` counts only for a client's list: at 0 it would double the cost of a call.
  bool take_expiry(bool is_for_list);

  // Asks the server. It returns the very same offer if nothing has changed, so nothing is hashed or
  // compiled twice.
  std::shared_ptr<const McpOffer> refresh(Session& session, const std::stop_token& stop,
                                          base::Instant deadline);

 private:
  struct Listing {
    Json::Array definitions;
    McpOffer offer;
  };

  std::shared_ptr<const Listing> describe(const Greeting& greeting, Json::Array definitions) const;
  void note_misspelt_tools(const std::vector<std::string_view>& names) const;

  const McpSettings& settings_;
  const McpSite& site_;
  mutable std::mutex mutex_;
  std::shared_ptr<const Listing> listing_;
  // These count events, to tell whether a listing began before or after another, or a change.
  std::uint64_t clock_ = 0;
  std::uint64_t listed_at_ = 0;
  std::uint64_t changed_at_ = 0;
  bool may_change_unheard_ = false;
  base::Instant asked_at_;
  base::Milliseconds time_to_live_{};
};

}  // namespace mantlet::tools
