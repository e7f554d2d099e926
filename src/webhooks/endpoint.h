// The `webhooks` of mantlet.yaml. docs/webhooks.md describes them. These throw document::Invalid,
// and never quote a secret, a URL or a header in it.

#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.h"
#include "document/document.h"
#include "net/client.h"

namespace mantlet::webhooks {

inline constexpr std::string_view kApprovalPending = "approval.pending";
inline constexpr std::string_view kRunFinished = "run.finished";

struct Endpoint {
  // `owner` is the event's tenant, or empty.
  bool wants(std::string_view type, std::string_view owner) const;

  // All that the store and the logs know it by.
  std::string name;
  std::string url;
  // The secrets, decoded. Each signs every request.
  std::vector<std::string> keys;
  net::Headers headers;
  std::vector<std::string> events;
  std::optional<std::string> tenant;
  bool includes_values = false;
  base::Milliseconds timeout{15'000};
  std::size_t max_concurrent = 16;
  // The pause before each retry.
  std::vector<base::Milliseconds> retry_pauses;
  // How long a delivery's record outlives its end, in place of the usual times.
  std::optional<base::Milliseconds> kept_for;
};

// `written` still has its variables, so a new value for one does not make a new endpoint.
std::vector<std::string> read_names(const document::Node& written);

// `expanded` is `written` with its variables replaced.
std::vector<Endpoint> read_endpoints(const document::Node& written, const document::Node& expanded);

}  // namespace mantlet::webhooks
