#include "telemetry/metrics.h"

#include <algorithm>
#include <format>

#include "base/text.h"

namespace mantlet::telemetry {
namespace {

constexpr std::size_t kMaxNameBytes = 128;

// The format has these three escapes and no others.
void append_escaped(std::string& out, std::string_view value) {
  for (const char letter : value) {
    if (letter == '\\' || letter == '"' || letter == '\n') out += '\\';
    out += letter == '\n' ? 'n' : letter;
  }
}

std::string worded(Labels labels) {
  std::string text;
  for (const auto& [name, value] : labels) {
    if (!text.empty()) text += ',';
    text.append(name).append("=\"");
    append_escaped(text, value);
    text += '"';
  }
  return text;
}

}  // namespace

void Exposition::begin(Description family, std::string_view type) {
  name_ = family.name;
  text_ += std::format("# HELP {0} {1}\n# TYPE {0} {2}\n", family.name, family.help, type);
}

void Exposition::add(Labels labels, double value) {
  add_worded("", worded(labels), value);
}

void Exposition::gauge(Description family, double value) {
  begin(family, "gauge");
  add({}, value);
}

void Exposition::counter(Description family, double value) {
  begin(family, "counter");
  add({}, value);
}

void Exposition::add_worded(std::string_view suffix, std::string_view labels, double value) {
  text_.append(name_).append(suffix);
  if (!labels.empty()) text_.append("{").append(labels).append("}");
  text_ += std::format(" {:.15g}\n", value);
}

void Counter::add(Labels labels, double amount) {
  const std::string key = worded(labels);
  const std::lock_guard lock(mutex_);
  series_[key] += amount;
}

void Counter::write(Exposition& out) const {
  out.begin(description_, "counter");
  const std::lock_guard lock(mutex_);
  for (const auto& [labels, value] : series_) {
    out.add_worded("", labels, value);
  }
}

void Histogram::observe(Labels labels, double seconds) {
  const std::string key = worded(labels);
  const auto bucket = std::ranges::lower_bound(kBounds, seconds) - kBounds.begin();
  const std::lock_guard lock(mutex_);
  Series& series = series_[key];
  ++series.counts.at(static_cast<std::size_t>(bucket));
  series.sum += seconds;
}

void Histogram::write(Exposition& out) const {
  // Requests wait for the lock, so the wording is done without it.
  std::unique_lock lock(mutex_);
  const std::map<std::string, Series> all = series_;
  lock.unlock();

  out.begin(description_, "histogram");
  for (const auto& [labels, series] : all) {
    const std::string before = labels.empty() ? "" : labels + ',';
    double count = 0;
    for (std::size_t bucket = 0; bucket < series.counts.size(); ++bucket) {
      count += static_cast<double>(series.counts.at(bucket));
      const std::string bound =
          bucket < kBounds.size() ? std::format("{}", kBounds.at(bucket)) : "+Inf";
      out.add_worded("_bucket", std::format("{}le=\"{}\"", before, bound), count);
    }
    out.add_worded("_sum", labels, series.sum);
    out.add_worded("_count", labels, count);
  }
}

Vocabulary::Vocabulary(const std::vector<std::string>& reserved, std::size_t room)
    : names_(reserved.begin(), reserved.end()), room_(room) {}

std::string Vocabulary::label_for(std::string_view name) {
  const std::lock_guard lock(mutex_);
  if (names_.contains(name)) return std::string(name);
  // Prometheus refuses a whole scrape for one value that is not UTF-8.
  if (room_ == 0 || name.size() > kMaxNameBytes || !base::is_utf8(name)) return "other";
  --room_;
  return *names_.emplace(name).first;
}

}  // namespace mantlet::telemetry
