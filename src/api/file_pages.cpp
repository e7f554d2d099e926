#include "api/file_pages.h"

#include <ranges>

#include "api/paging.h"
#include "base/base64.h"
#include "base/text.h"

namespace mantlet::api {
namespace {

constexpr std::int64_t kNsPerMs = 1'000'000;
// A stray byte becomes a replacement character of three.
constexpr std::size_t kMaxShownPathBytes = 3 * sandbox::kMaxPathBytes;

Json view_of(const std::string& path, const sandbox::Entry& entry) {
  return Json::Object{{"path", base::to_bounded_utf8(path, kMaxShownPathBytes)},
                      {"size", entry.size},
                      {"modifiedAt", base::to_timestamp(entry.modified_at_ns / kNsPerMs)}};
}

}  // namespace

Json file_page(sandbox::Sandbox& sandbox, const document::Node& input) {
  const Paging paging(input);
  // A path need not be UTF-8.
  const std::optional<std::string> after = base::from_base64(paging.after_id, base::Base64::Url);
  if (!after) input.at("pageToken").fail("No list has given this token.");

  const sandbox::Listing listing = sandbox.list_files();
  Json page = Json::Object{{"items", nullptr}};
  Json::Array items;
  std::string_view last;
  for (const auto& [path, entry] :
       std::ranges::subrange(listing.entries.upper_bound(*after), listing.entries.end())) {
    if (!entry.is_file()) continue;
    if (items.size() == paging.size) {
      page.set("nextPageToken", base::to_base64(last, base::Base64::Url));
      break;
    }
    items.push_back(view_of(path, entry));
    last = path;
  }
  page.set("items", std::move(items));
  if (!listing.skipped.empty()) page.set("unreadable", listing.skipped.size());
  return page;
}

}  // namespace mantlet::api
