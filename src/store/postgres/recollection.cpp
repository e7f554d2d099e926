#include "store/postgres/recollection.h"

#include <ranges>
#include <utility>

namespace mantlet::store::postgres {
namespace {

using namespace std::chrono_literals;

constexpr auto kMemory = 250ms;
// Everybody waits while they are fetched.
constexpr std::size_t kMaxWantedKeys = 256;
constexpr std::size_t kSmallCellBytes = 4096;

}  // namespace

void Recollection::begin(std::int64_t turn) {
  began_at_ = base::now();
  if (began_at_ >= next_sweep_) {
    next_sweep_ = began_at_ + kMemory;
    std::erase_if(cells_,
                  [this](const auto& each) { return each.second.wanted_at < began_at_ - kMemory; });
  }
  if (std::exchange(confirmed_turn_, std::nullopt) != turn - 1) outdate();
  turn_ = turn;
}

void Recollection::outdate() {
  audit_head.reset();
  for (Entry& entry : cells_ | std::views::values) {
    entry.is_known = false;
  }
}

const std::optional<Cell>* Recollection::find(std::string_view key) {
  Entry& entry = entry_of(key);
  entry.wanted_at = began_at_;
  return entry.is_known ? &entry.cell : nullptr;
}

void Recollection::note(std::string_view key, std::optional<Cell> cell) {
  Entry& entry = entry_of(key);
  entry.cell = std::move(cell);
  entry.is_known = true;
}

std::vector<std::string> Recollection::wanted_keys() const {
  std::vector<std::string> keys;
  for (const auto& [key, entry] : cells_) {
    if (keys.size() == kMaxWantedKeys) break;
    const bool is_large = entry.cell && entry.cell->value.size() > kSmallCellBytes;
    if (!entry.is_known && !is_large && entry.wanted_at >= began_at_ - kMemory) keys.push_back(key);
  }
  return keys;
}

Recollection::Entry& Recollection::entry_of(std::string_view key) {
  const auto found = cells_.find(key);
  return found != cells_.end() ? found->second : cells_[std::string(key)];
}

}  // namespace mantlet::store::postgres
