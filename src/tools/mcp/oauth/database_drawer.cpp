// A hold lasts while a token is refreshed, and no transaction may. So it is a lease, in a cell.

#include <filesystem>
#include <map>
#include <mutex>
#include <thread>

#include "base/base64.h"
#include "base/crypto.h"
#include "base/pause.h"
#include "base/text.h"
#include "mantlet/error.h"
#include "store/failures.h"
#include "tools/mcp/oauth/answers.h"
#include "tools/mcp/oauth/drawer.h"

namespace mantlet::tools::oauth {
namespace {

using store::Durability;
using store::Transaction;

constexpr base::Milliseconds kLifeOfHold{20'000};
constexpr base::Milliseconds kPatience{5000};
constexpr base::Milliseconds kPatienceOfChange{30'000};
constexpr base::Milliseconds kRetryPause{100};

std::string entry_cell(const std::string& name) {
  return "sign-in:v1:" + name;
}

std::string hold_cell(const std::string& name) {
  return "sign-in-hold:v1:" + name;
}

std::string to_entry_text(const std::string& bytes) {
  return base::to_base64(bytes, base::Base64::Url);
}

std::optional<std::string> entry_text(store::Reader& reader, const std::string& name) {
  return reader.cell(entry_cell(name), base::wall_time_ms());
}

// Tries again until `patience` has passed. The database's address is not for a program to see.
template <typename Work>
auto in_store(base::Milliseconds patience, const Work& work) {
  const base::Instant deadline = base::now() + patience;
  while (true) {
    try {
      return work();
    } catch (const store::DatabaseFailure& failure) {
      if (base::now() >= deadline ||
          dynamic_cast<const store::Misconfigured*>(&failure) != nullptr) {
        fail("Cannot use the sign-in, since the store is unavailable: " + failure.cause + ".");
      }
    } catch (const store::Unavailable&) {
      fail("Cannot use the sign-in, since the store is unavailable.");
    }
    std::this_thread::sleep_for(kRetryPause);
  }
}

// All MCP servers share one set of connections.
std::shared_ptr<store::Store> shared_store(const std::string& url) {
  static std::mutex mutex;
  static auto& stores = *new std::map<std::string, std::weak_ptr<store::Store>>;
  const std::lock_guard lock(mutex);
  std::shared_ptr<store::Store> store = stores[url].lock();
  if (!store) stores[url] = store = store::open(url);
  return store;
}

class CellHold final : public Drawer::Hold {
 public:
  CellHold(store::Store& store, std::string name) : store_(store), name_(std::move(name)) {}

  ~CellHold() override {
    if (!renewer_.joinable()) return;
    renewer_ = {};
    if_held(kPatience,
            [this](Transaction& transaction) { transaction.erase_cell(hold_cell(name_)); });
  }

  bool take() {
    bool is_free = false;
    // An earlier try may have been committed after all.
    const auto look = [&](store::Reader& reader) {
      is_free = holder(reader).value_or(token_) == token_;
    };
    in_store(kPatience, [&] {
      store_.read(look);
      if (!is_free) return;
      store_.write(Durability::Process, [&](Transaction& transaction) {
        look(transaction);
        if (is_free) renew(transaction);
        entry_ = entry_text(transaction, name_);
      });
    });
    if (is_free) renewer_ = std::jthread(std::bind_front(&CellHold::keep_renewing, this));
    return is_free;
  }

  void write(const std::string& bytes) const override { replace(to_entry_text(bytes)); }
  void erase() const override { replace(std::nullopt); }

 private:
  using Change = std::function<void(Transaction&)>;

  std::optional<std::string> holder(store::Reader& reader) const {
    return reader.cell(hold_cell(name_), base::wall_time_ms());
  }

  void renew(Transaction& transaction) const {
    transaction.put_cell(hold_cell(name_), token_, base::wall_time_ms() + kLifeOfHold.count());
  }

  void keep_renewing(const std::stop_token& stop) const {
    while (base::pause(kLifeOfHold / 4, stop)) {
      if_held({}, std::bind_front(&CellHold::renew, this));
    }
  }

  // A refresh token that has been rotated exists nowhere else. So this waits out an outage, and a
  // hold that has lapsed is still good unless another process has come between.
  void replace(const std::optional<std::string>& text) const {
    const auto change = [&](Transaction& transaction) {
      const std::optional<std::string> stored = entry_text(transaction, name_);
      if (stored == text) return;
      if (holder(transaction).value_or(token_) != token_ || stored != entry_) {
        fail("The hold on the sign-in has lapsed. Try again.");
      }
      if (!text) return transaction.erase_cell(entry_cell(name_));
      transaction.put_cell(entry_cell(name_), *text, store::kForever);
    };
    in_store(kPatienceOfChange, [&] { store_.write(Durability::Power, change); });
    entry_ = text;
  }

  void if_held(base::Milliseconds patience, const Change& change) const try {
    in_store(patience, [&] {
      store_.write(Durability::Process, [&](Transaction& transaction) {
        if (holder(transaction) == token_) change(transaction);
      });
    });
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the hold lapses by itself.
  }

  store::Store& store_;
  const std::string name_;
  const std::string token_ = base::to_hex(base::random_bytes(16));
  // As this hold found it, or last wrote it.
  mutable std::optional<std::string> entry_;
  std::jthread renewer_;
};

class DatabaseDrawer final : public Drawer {
 public:
  explicit DatabaseDrawer(std::string url) : url_(std::move(url)) {}

  bool exists() const override { return true; }

  std::optional<std::string> read(const std::string& name) const override {
    std::optional<std::string> text;
    in_store(kPatience, [&] {
      connected().read([&](store::Reader& reader) { text = entry_text(reader, name); });
    });
    return text ? base::from_base64(*text, base::Base64::Url) : std::nullopt;
  }

  std::unique_ptr<Hold> try_hold(const std::string& name) const override {
    const auto make = [&] { return std::make_unique<CellHold>(connected(), name); };
    std::unique_ptr<CellHold> hold = in_store(kPatience, make);
    if (!hold->take()) return nullptr;
    return hold;
  }

  std::string describe(const std::string& name) const override {
    return "the store's cell " + entry_cell(name);
  }

 private:
  store::Store& connected() const {
    const std::lock_guard lock(mutex_);
    if (!store_) store_ = shared_store(url_);
    return *store_;
  }

  std::string url_;
  mutable std::mutex mutex_;
  mutable std::shared_ptr<store::Store> store_;
};

}  // namespace

std::shared_ptr<const Drawer> database_drawer(std::string url) {
  return std::make_shared<DatabaseDrawer>(std::move(url));
}

std::size_t copy_entries(const std::string& folder, store::Store& store) {
  const auto source = folder_drawer(folder);
  if (!source->exists()) return 0;
  std::size_t count = 0;
  for (const auto& file : std::filesystem::directory_iterator(folder)) {
    // A lock or a draft.
    if (file.path().has_extension()) continue;
    const std::string name = file.path().filename();
    const std::string text = to_entry_text(source->read(name).value_or(""));
    store.write(Durability::Power,
                [&](Transaction& into) { into.put_cell(entry_cell(name), text, store::kForever); });
    ++count;
  }
  return count;
}

}  // namespace mantlet::tools::oauth
