#include "sandbox/references.h"

#include <algorithm>
#include <map>

#include "objects/transfers.h"
#include "sandbox/bucket_shelf.h"
#include "sandbox/collection.h"
#include "sandbox/snapshot.h"

namespace mantlet::sandbox {
namespace {

using Page = std::vector<store::Resource>;

constexpr std::int64_t kDayMs = 24LL * 60 * 60 * 1000;

// Visits every record. While it turns the pages, a state can pass from a record that it has yet to
// reach to a fork, and its source go. So it looks again at those that have been added, until one
// transaction shows them all.
void visit_records(store::Store& store, const std::function<void(const store::Resource&)>& visit) {
  std::int64_t newest = 0;
  for (bool is_complete = false; !is_complete;) {
    std::map<std::string, Page> first_pages;
    store.write(store::Durability::Process, [&](store::Transaction& transaction) {
      for (const char* kind : {kSandboxKind, kSnapshotKind}) {
        first_pages[kind] = transaction.resources({.kind = kind});
      }
    });
    is_complete = true;
    const std::int64_t visited = newest;
    for (auto& [kind, page] : first_pages) {
      store::ResourceQuery query{.kind = kind};
      while (true) {
        std::erase_if(page, [&](const store::Resource& each) { return each.position <= visited; });
        std::ranges::for_each(page, visit);
        if (!page.empty()) newest = std::max(newest, page.front().position);
        if (page.size() < query.limit) break;
        is_complete = false;
        query.after_position = page.back().position;
        store.read([&](store::Reader& reader) { page = reader.resources(query); });
      }
    }
  }
}

References references_of(const BucketShelf& shelf, const Blob& manifest, const std::string& id) {
  References found;
  try {
    for (const std::string& chunk : Snapshot::read(shelf, manifest).chunks()) {
      found.objects.emplace(object_of(chunk));
    }
  } catch (const Error& error) {
    const bool is_forbidden = dynamic_cast<const objects::Forbidden*>(&error) != nullptr;
    if (error.code == objects::kUnavailable && !is_forbidden) throw;
    found.unknown_through = birth_of(manifest).value_or(store::kForever);
    found.problems.push_back("No object that is as old as the saved state of " + id +
                             " is collected until that can be read or is deleted. " +
                             error.message);
  }
  return found;
}

}  // namespace

References References::find(const std::shared_ptr<objects::Vault>& vault,
                            const std::shared_ptr<store::Store>& store,
                            const std::function<void()>& on_progress) {
  References all;
  // Forks share one.
  std::map<Blob, std::string> manifests;
  visit_records(*store, [&](const store::Resource& resource) {
    on_progress();
    try {
      Blob manifest = Record::from_resource(resource).manifest;
      if (birth_of(manifest)) manifests.emplace(std::move(manifest), resource.id);
    } catch (const std::exception& failure) {
      // No save begins after a record has expired, by anybody's clock.
      const std::int64_t last_save =
          std::min(resource.expires_at, store::kForever - kDayMs) + kDayMs;
      all.unknown_through = std::max(all.unknown_through, last_save);
      all.problems.push_back("No object from before the expiry of the record " + resource.id +
                             " is collected until that can be read. " + failure.what());
    }
  });

  objects::Transfers<References> readings;
  const auto take_one = [&] {
    on_progress();
    References found = readings.take();
    all.objects.merge(found.objects);
    all.unknown_through = std::max(all.unknown_through, found.unknown_through);
    all.problems.append_range(found.problems);
  };
  for (const auto& [manifest, id] : manifests) {
    auto reading = [&](const std::stop_token&) {
      return references_of(BucketShelf(vault, store, id), manifest, id);
    };
    while (!readings.try_to_start(reading)) {
      take_one();
    }
  }
  while (!readings.is_empty()) {
    take_one();
  }
  return all;
}

}  // namespace mantlet::sandbox
