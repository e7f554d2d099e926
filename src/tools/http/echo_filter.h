// A service may echo a credential. This takes it out, whatever the gate's output filter is set to.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "net/url.h"
#include "output/filter.h"

namespace mantlet::tools::http {

// Cheap to copy, and safe to share between threads.
class EchoFilter {
 public:
  // Of `constants`, those whose names mark them as credentials are secrets too.
  EchoFilter(std::vector<std::string> secrets, const net::Parameters& constants);

  // Nothing if nothing changed.
  std::optional<std::string> redact(output::Content::Form form, std::string_view text) const;
  std::string redacted(output::Content::Form form, std::string text) const;

 private:
  // Absent if there are no secrets.
  std::optional<output::Filter> filter_;
};

}  // namespace mantlet::tools::http
