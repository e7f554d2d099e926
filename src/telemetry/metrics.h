// Metrics, in Prometheus's text format. The classes are safe to share between threads.

#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace mantlet::telemetry {

inline constexpr std::string_view kMetricsType = "text/plain; version=0.0.4; charset=utf-8";

using Labels = std::initializer_list<std::pair<std::string_view, std::string_view>>;

struct Description {
  std::string_view name;
  std::string_view help;
};

// The text of one scrape.
class Exposition {
 public:
  // Begins a family, to which the samples that follow belong.
  void begin(Description family, std::string_view type);
  void add(Labels labels, double value);

  // A family of one sample.
  void gauge(Description family, double value);
  void counter(Description family, double value);

  // `labels` is such as `a="b",c="d"`.
  void add_worded(std::string_view suffix, std::string_view labels, double value);

  const std::string& text() const { return text_; }

 private:
  std::string_view name_;
  std::string text_;
};

// INVARIANT: in these two, every label's value comes from a fixed set or through a Vocabulary.

class Counter {
 public:
  explicit Counter(Description description) : description_(description) {}

  // An `amount` of 0 makes the series appear, so that a query sees its first increase.
  void add(Labels labels, double amount = 1);
  void write(Exposition& out) const;

 private:
  Description description_;
  mutable std::mutex mutex_;
  std::map<std::string, double> series_;
};

// Of durations.
class Histogram {
 public:
  explicit Histogram(Description description) : description_(description) {}

  void observe(Labels labels, double seconds);
  void write(Exposition& out) const;

 private:
  static constexpr std::array kBounds{0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1,  0.25,
                                      0.5,   1.0,    2.5,   5.0,  10.0,  30.0, 120.0};

  struct Series {
    // Not cumulative. The last is for what is above every bound.
    std::array<std::uint64_t, kBounds.size() + 1> counts{};
    double sum = 0;
  };

  Description description_;
  mutable std::mutex mutex_;
  std::map<std::string, Series> series_;
};

// Bounds the values of a label whose names anybody can make up.
class Vocabulary {
 public:
  // The `reserved` names always stand for themselves, as do the first `room` others.
  Vocabulary(const std::vector<std::string>& reserved, std::size_t room);

  // `name`, or "other".
  std::string label_for(std::string_view name);

 private:
  std::mutex mutex_;
  std::set<std::string, std::less<>> names_;
  std::size_t room_;
};

}  // namespace mantlet::telemetry
