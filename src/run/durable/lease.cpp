#include "run/durable/lease.h"

#include <format>
#include <sstream>

#include "base/clock.h"
#include "base/crypto.h"
#include "base/text.h"

namespace mantlet::run {
namespace {

constexpr std::size_t kTokenBytes = 7;

struct Terms {
  std::int64_t token = 0;
  std::int64_t until = 0;
};

std::string cell_of(const std::string& run_id) {
  return "lease:v1:" + run_id;
}

Terms terms_of(store::Reader& reader, const std::string& run_id) {
  Terms terms;
  std::istringstream text(reader.cell(cell_of(run_id), base::wall_time_ms()).value_or(""));
  text >> terms.token >> terms.until;
  return terms;
}

}  // namespace

Lease::Lease(std::shared_ptr<const gate::Journal> journal, std::string run_id, std::int64_t life_ms)
    : journal_(std::move(journal)),
      run_id_(std::move(run_id)),
      life_ms_(life_ms),
      token_(1 + std::stoll(base::to_hex(base::random_bytes(kTokenBytes)), nullptr, 16)) {}

void Lease::take(store::Transaction& transaction) {
  if (!sign_of_life_) sign_of_life_ = journal_->store().hold(token_);
  until_ = base::wall_time_ms() + life_ms_;
  write(transaction, until_);
}

bool Lease::is_held(store::Reader& reader) const {
  return terms_of(reader, run_id_).token == token_;
}

std::int64_t Lease::renew(store::Transaction& transaction) const {
  const Terms terms = terms_of(transaction, run_id_);
  if (terms.token != token_ || terms.until == 0) return 0;
  const std::int64_t until = base::wall_time_ms() + life_ms_;
  write(transaction, until);
  return until;
}

void Lease::let_lapse(store::Transaction& transaction) const {
  if (is_held(transaction)) write(transaction, 0);
}

void Lease::write(store::Transaction& transaction, std::int64_t until) const {
  transaction.put_cell(cell_of(run_id_), std::format("{} {}", token_, until), store::kForever);
}

bool Lease::has_lapsed() const {
  return until_ <= base::wall_time_ms();
}

bool is_abandoned(store::Store& store, store::Reader& reader, const std::string& run_id) {
  const Terms terms = terms_of(reader, run_id);
  return terms.until <= base::wall_time_ms() || !store.is_held(terms.token);
}

void end_lease(store::Transaction& transaction, const std::string& run_id) {
  transaction.erase_cell(cell_of(run_id));
}

}  // namespace mantlet::run
