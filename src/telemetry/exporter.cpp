#include "telemetry/exporter.h"

#include <algorithm>
#include <array>
#include <format>

#include "base/pause.h"
#include "net/retry_after.h"
#include "telemetry/log.h"
#include "telemetry/otlp.h"

namespace mantlet::telemetry {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kMaxQueued = 8192;
constexpr std::size_t kBatchSize = 512;
constexpr auto kBatchDelay = 500ms;
constexpr auto kRequestTimeout = 10s;
constexpr auto kFlushTime = 2s;
constexpr std::array kRetryPauses{500ms, 2000ms, 8000ms};
constexpr base::Milliseconds kLongestAskedPause = 1min;
// Those that OTLP says to retry.
constexpr std::array kPassingStatuses{429, 502, 503, 504};

}  // namespace

Exporter::Exporter(TraceSettings settings)
    : settings_(std::move(settings)), thread_(std::bind_front(&Exporter::work, this)) {
  spans_.add({{"result", "exported"}}, 0);
  spans_.add({{"result", "dropped"}}, 0);
}

Exporter::~Exporter() {
  closing_.request_stop();
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, kFlushTime, [this] { return has_ended_; });
}

void Exporter::add(Span span) {
  const std::lock_guard lock(mutex_);
  if (queue_.size() == kMaxQueued) return spans_.add({{"result", "dropped"}});
  queue_.push_back(std::move(span));
  if (queue_.size() == 1 || queue_.size() == kBatchSize) changed_.notify_all();
}

void Exporter::work(const std::stop_token& abandon) {
  while (!abandon.stop_requested()) {
    const std::vector<Span> batch = next_batch();
    if (batch.empty()) break;
    deliver(batch, abandon);
  }
  const std::lock_guard lock(mutex_);
  has_ended_ = true;
  changed_.notify_all();
}

std::vector<Span> Exporter::next_batch() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, closing_.get_token(), [this] { return !queue_.empty(); });
  changed_.wait_for(lock, closing_.get_token(), kBatchDelay,
                    [this] { return queue_.size() >= kBatchSize; });
  std::vector<Span> batch;
  while (!queue_.empty() && batch.size() < kBatchSize) {
    batch.push_back(std::move(queue_.front()));
    queue_.pop_front();
  }
  return batch;
}

void Exporter::deliver(const std::vector<Span>& batch, const std::stop_token& abandon) {
  const bool is_json = settings_.protocol == TraceSettings::Protocol::Json;
  const auto encode = is_json ? to_otlp_json : to_otlp_protobuf;
  net::Request request{.method = "POST",
                       .url = settings_.url,
                       .headers = settings_.headers,
                       .body = encode(settings_.resource.as_object(), batch)};
  request.headers.emplace_back("Content-Type",
                               is_json ? "application/json" : "application/x-protobuf");
  std::optional<Setback> setback;
  for (std::size_t retries = 0;; ++retries) {
    request.deadline = base::now() + kRequestTimeout;
    setback = post(request, abandon);
    report(setback);
    const bool tries_again =
        setback && setback->may_pass && retries < kRetryPauses.size() && !closing_.stop_requested();
    if (!tries_again) break;
    base::pause(kRetryPauses.at(retries), closing_.get_token());
  }
  spans_.add({{"result", setback ? "dropped" : "exported"}}, static_cast<double>(batch.size()));
}

std::optional<Exporter::Setback> Exporter::post(const net::Request& request,
                                                const std::stop_token& abandon) try {
  const net::Reply reply = client_.fetch(request, abandon);
  if (reply.status / 100 == 2) return std::nullopt;
  Setback setback{std::format("The collector answered {}.", reply.status),
                  std::ranges::contains(kPassingStatuses, reply.status)};
  if (setback.may_pass) {
    // The wait is here so that it holds back the next batch too, if this one is given up.
    report(setback);
    const base::Milliseconds asked =
        net::read_retry_after(reply.header("Retry-After").value_or(""), base::wall_time_ms());
    base::pause(std::min(asked, kLongestAskedPause), closing_.get_token());
  }
  return setback;
} catch (const std::exception& failure) {
  return Setback{failure.what(), true};
}

// Only a change is news.
void Exporter::report(const std::optional<Setback>& setback) {
  if (std::exchange(is_failing_, setback.has_value()) == setback.has_value()) return;
  if (setback) {
    log(Level::Warn, "Traces cannot be exported. " + setback->reason);
  } else {
    log(Level::Info, "Traces are being exported again.");
  }
}

}  // namespace mantlet::telemetry
