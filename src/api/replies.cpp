#include "api/replies.h"

#include "api/upkeep/pruning.h"
#include "base/base64.h"
#include "base/clock.h"
#include "base/crypto.h"
#include "base/text.h"
#include "mantlet/error.h"
#include "value/canonical.h"

namespace mantlet::api {
namespace {

constexpr std::int64_t kLifeMs = 24 * 60 * 60 * 1000;
constexpr std::size_t kMaxKeptBytes = 8 << 20;

// To take it up would then do it all again.
bool is_work_forgotten(store::Store& store, const Json& record) {
  const auto began_at = static_cast<std::int64_t>(record.at("beganAt").as_number());
  bool is_forgotten = false;
  store.read([&](store::Reader& reader) {
    is_forgotten = may_have_been_pruned(reader, record.at("workId").as_string(), began_at);
  });
  return is_forgotten;
}

}  // namespace

Replies::Claim::Claim(Replies& replies, std::string_view token_id, std::string_view key,
                      std::string_view request, const std::stop_token& stop)
    : replies_(replies),
      cell_("reply:v1:" + value::hash(Json::Array{token_id, key})),
      fingerprint_(value::hash(request)) {
  std::unique_lock lock(replies_.mutex_);
  if (!replies_.released_.wait(lock, stop, [&] { return !replies_.claimed_.contains(cell_); })) {
    throw Error("A request with this Idempotency-Key is in progress.", "request.in_progress");
  }
  replies_.claimed_.insert(cell_);
}

Replies::Claim::~Claim() {
  const std::lock_guard lock(replies_.mutex_);
  replies_.claimed_.erase(cell_);
  replies_.released_.notify_all();
}

std::optional<Reply> Replies::Claim::begin(bool can_take_up) {
  work_id_ = base::to_hex(base::random_bytes(16));
  std::optional<std::string> earlier;
  replies_.store_.write(store::Durability::Process, [&](store::Transaction& transaction) {
    earlier = transaction.cell(cell_, base::wall_time_ms());
    if (!earlier)
      write(transaction, Json::Object{{"workId", work_id_}, {"beganAt", base::wall_time_ms()}});
  });
  if (!earlier) return std::nullopt;
  const Json record = Json::parse(*earlier);
  const Json* unfinished = record.find("workId");
  if (!can_take_up || unfinished == nullptr || record.at("fingerprint") != fingerprint_ ||
      is_work_forgotten(replies_.store_, record)) {
    return read(record);
  }
  work_id_ = unfinished->as_string();
  takes_up_ = true;
  return std::nullopt;
}

Reply Replies::Claim::read(const Json& record) const {
  if (record.at("fingerprint") != fingerprint_) {
    throw Error("This Idempotency-Key was used for another request.", "request.key_reused");
  }
  const Json* status = record.find("status");
  if (status == nullptr) {
    throw Error(
        "A request with this Idempotency-Key began, and its end was not recorded. It may have "
        "taken effect, so look before you send it with a new key.",
        "request.outcome_unknown");
  }
  const auto sealed = base::from_base64(record.at("sealed").as_string(), base::Base64::Url);
  auto json = base::decrypt(replies_.key_, sealed.value_or(""), cell_);
  for (const std::string& previous : replies_.previous_keys_) {
    if (!json) json = base::decrypt(previous, sealed.value_or(""), cell_);
  }
  if (!json) {
    throw Error(
        "The request with this Idempotency-Key is done, and its reply was too large to keep, or "
        "its key has been dropped.",
        "request.reply_not_kept");
  }
  return {static_cast<int>(status->as_number()), std::move(*json)};
}

void Replies::Claim::write(store::Transaction& transaction, Json record) const {
  record.set("fingerprint", fingerprint_);
  transaction.put_cell(cell_, record.dump(), base::wall_time_ms() + kLifeMs);
}

void Replies::Claim::keep(const Reply& reply) try {
  const bool fits = reply.json.size() <= kMaxKeptBytes;
  const std::string sealed = fits ? base::encrypt(replies_.key_, reply.json, cell_) : "";
  const Json record = Json::Object{{"status", reply.status},
                                   {"sealed", base::to_base64(sealed, base::Base64::Url)}};
  replies_.store_.write(store::Durability::Process,
                        [&](store::Transaction& transaction) { write(transaction, record); });
} catch (const store::Unavailable&) {  // NOLINT(bugprone-empty-catch): see the header.
}

void Replies::Claim::forget() try {
  // The earlier try may have had an effect.
  if (takes_up_) return;
  replies_.store_.write(store::Durability::Process,
                        [&](store::Transaction& transaction) { transaction.erase_cell(cell_); });
} catch (const store::Unavailable&) {  // NOLINT(bugprone-empty-catch): see the header.
}

}  // namespace mantlet::api
