#include "server/readiness.h"

#include "mantlet/error.h"
#include "server/failure.h"
#include "store/failures.h"

namespace mantlet::server {
namespace {

constexpr base::Milliseconds kPatience{1800};
constexpr base::Milliseconds kLifeOfAnswer{500};

}  // namespace

void Readiness::check() {
  std::unique_lock lock(mutex_);
  if (is_stopping_) throw Error("The server is stopping.", "server.stopping");
  if (!is_probing_ && base::now() >= until_) {
    prober_ = std::jthread(&Readiness::probe, this);
    is_probing_ = true;
    until_ = base::now() + kPatience;
  }
  const base::Instant deadline = until_;
  if (!answered_.wait_until(lock, deadline, [this] { return !is_probing_; })) {
    throw store_is_unavailable("it does not answer");
  }
  if (trouble_) throw store_is_unavailable(*trouble_);
}

void Readiness::note_stopping() {
  const std::lock_guard lock(mutex_);
  is_stopping_ = true;
}

// A replica's record shows that its writes work too, and one read finds it.
std::optional<std::string> Readiness::find_trouble() const try {
  bool is_member = true;
  store_.read([&](store::Reader& reader) {
    if (membership_ == nullptr) {
      reader.last_audit_record();
    } else {
      is_member = cluster::find_replica(reader, membership_->self().id).has_value();
    }
  });
  if (is_member) return std::nullopt;
  return "this replica has not been able to renew its lease";
} catch (const store::DatabaseFailure& failure) {
  return failure.cause;
} catch (const std::exception&) {
  return "it cannot be read";
}

void Readiness::probe() {
  std::optional<std::string> trouble = find_trouble();
  const std::lock_guard lock(mutex_);
  if (trouble && !trouble_) log_warning("Not ready. " + store_is_unavailable(*trouble).message);
  if (!trouble && trouble_) log_line("Ready again.");
  trouble_ = std::move(trouble);
  is_probing_ = false;
  until_ = base::now() + kLifeOfAnswer;
  answered_.notify_all();
}

}  // namespace mantlet::server
