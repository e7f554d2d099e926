#pragma once

#include <list>
#include <mutex>
#include <string>
#include <unordered_map>

#include "telemetry/exporter.h"

namespace mantlet::telemetry {

// Makes spans of the audit events of this process, which hold no argument and no result. A tool
// call's span lasts from its decision to its outcome. Safe to share between threads.
class EventSpans {
 public:
  explicit EventSpans(Exporter& exporter) : exporter_(exporter) {}
  EventSpans(const EventSpans&) = delete;
  // Exports the calls that still have no outcome.
  ~EventSpans();

  void hear(const Json& event);

 private:
  void keep_open(Span call);
  std::optional<Span> take_open(const std::string& span_id);

  Exporter& exporter_;
  std::mutex mutex_;
  // Oldest first, and by the id of the span.
  std::list<Span> open_calls_;
  std::unordered_map<std::string, std::list<Span>::iterator> places_;
};

}  // namespace mantlet::telemetry
