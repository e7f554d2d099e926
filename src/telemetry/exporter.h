#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "net/client.h"
#include "telemetry/metrics.h"
#include "telemetry/span.h"
#include "telemetry/trace_settings.h"

namespace mantlet::telemetry {

// Posts spans to a collector in batches, from a thread of its own. Safe to share between threads.
class Exporter {
 public:
  explicit Exporter(TraceSettings settings);
  // Gives what is queued two seconds to leave.
  ~Exporter();

  const TraceSettings& settings() const { return settings_; }

  // Never waits for the collector: if the queue is full, the span is dropped and counted.
  void add(Span span);
  void write(Exposition& out) const { spans_.write(out); }

 private:
  struct Setback {
    std::string reason;
    bool may_pass = false;
  };

  void work(const std::stop_token& abandon);
  // Empty once it is closing and has no more.
  std::vector<Span> next_batch();
  void deliver(const std::vector<Span>& batch, const std::stop_token& abandon);
  std::optional<Setback> post(const net::Request& request, const std::stop_token& abandon);
  void report(const std::optional<Setback>& setback);

  const TraceSettings settings_;
  net::Client client_;
  Counter spans_{{"mantlet_spans_total", "Spans, by whether they reached the collector."}};
  // The thread's own.
  bool is_failing_ = false;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<Span> queue_;
  std::stop_source closing_;
  bool has_ended_ = false;
  std::jthread thread_;
};

}  // namespace mantlet::telemetry
