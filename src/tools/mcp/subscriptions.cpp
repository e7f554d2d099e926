#include "tools/mcp/subscriptions.h"

#include <condition_variable>

#include "base/pause.h"

namespace mantlet::tools {
namespace {

// With a modern server, each has a thread and perhaps a connection.
constexpr std::size_t kMaxResources = 1000;
constexpr base::Milliseconds kFirstListenPause{250};
constexpr base::Milliseconds kLongestListenPause{30'000};
// A server that is slow to agree must not hold up its start, or its end.
constexpr base::Milliseconds kTimeToAgree{2'000};

}  // namespace

// Keeps one `subscriptions/listen` open.
class Subscriptions::Listener {
 public:
  Listener(Session& session, Json filter, std::function<void()> on_gap)
      : session_(session),
        filter_(std::move(filter)),
        on_gap_(std::move(on_gap)),
        thread_(std::bind_front(&Listener::keep_open, this)) {}

  // Returns whether the server has agreed in time. Throws what the first attempt did.
  bool await(base::Milliseconds patience, const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    settled_.wait_for(lock, stop, patience, [&] { return is_acknowledged_ || failure_; });
    if (!is_acknowledged_ && failure_) std::rethrow_exception(failure_);
    return is_acknowledged_;
  }

 private:
  void keep_open(const std::stop_token& stop) {
    base::Milliseconds pause = kFirstListenPause;
    do {
      const base::Instant started = base::now();
      try {
        session_.listen(filter_, std::bind_front(&Listener::acknowledge, this), stop);
      } catch (const mcp::Fault&) {
        return note_failure();
      } catch (const std::exception&) {
        note_failure();
      }
      pause = base::now() - started > pause ? kFirstListenPause
                                            : std::min(2 * pause, kLongestListenPause);
    } while (!session_.is_lost() && base::pause(pause, stop));
  }

  void acknowledge() {
    std::unique_lock lock(mutex_);
    const bool follows_gap = std::exchange(is_acknowledged_, true) || failure_;
    settled_.notify_all();
    lock.unlock();
    if (follows_gap && on_gap_) on_gap_();
  }

  void note_failure() {
    const std::scoped_lock lock(mutex_);
    failure_ = std::current_exception();
    settled_.notify_all();
  }

  Session& session_;
  Json filter_;
  std::function<void()> on_gap_;
  std::mutex mutex_;
  std::condition_variable_any settled_;
  bool is_acknowledged_ = false;
  std::exception_ptr failure_;
  std::jthread thread_;
};

Subscriptions::Subscriptions(const McpSettings& settings, const McpSite& site,
                             std::function<void()> on_gap)
    : settings_(settings), site_(site), on_gap_(std::move(on_gap)) {}

Subscriptions::~Subscriptions() = default;

void Subscriptions::attach(std::shared_ptr<Session> session, const std::stop_token& stop) {
  const std::scoped_lock lock(mutex_);
  lists_.reset();
  for (auto& [uri, resource] : resources_) {
    resource.listener.reset();
  }
  session_ = std::move(session);
  if (!session_) return;
  try {
    if (session_->greeting().is_modern()) listen_to_lists(stop);
  } catch (const std::exception& failure) {
    site_.log(settings_.id, std::string("It does not report changes: ") + failure.what());
  }
  for (auto& [uri, resource] : resources_) {
    try {
      begin(uri, resource, stop);
    } catch (const std::exception& failure) {
      site_.log(settings_.id, "The subscription to " + uri + " is lost: " + failure.what());
    }
  }
}

void Subscriptions::listen_to_lists(const std::stop_token& stop) {
  Json::Object filter;
  for (const std::string list : {"tools", "prompts", "resources"}) {
    if (session_->greeting().offers(list, "listChanged")) {
      filter.emplace_back(list + "ListChanged", true);
    }
  }
  if (filter.empty()) return;
  lists_ = std::make_unique<Listener>(*session_, std::move(filter), on_gap_);
  lists_->await(kTimeToAgree, stop);
}

void Subscriptions::add(const std::string& uri, const std::stop_token& stop) {
  const std::scoped_lock lock(mutex_);
  if (const auto known = resources_.find(uri); known != resources_.end()) {
    ++known->second.subscribers;
    return;
  }
  if (resources_.size() >= kMaxResources) {
    throw server_error(settings_.id, std::format("has {} subscriptions already.", kMaxResources),
                       kMcpUnavailable);
  }
  if (!session_) throw Unsent(server_error(settings_.id, "is restarting.", kMcpLost));
  Resource resource{.subscribers = 1};
  begin(uri, resource, stop);
  resources_.emplace(uri, std::move(resource));
}

void Subscriptions::begin(const std::string& uri, Resource& resource, const std::stop_token& stop) {
  if (!session_->greeting().is_modern()) {
    session_->request("resources/subscribe", Json::Object{{"uri", uri}}, stop);
    return;
  }
  const Json::Object filter{{"resourceSubscriptions", Json::Array{uri}}};
  resource.listener = std::make_unique<Listener>(*session_, filter, nullptr);
  if (resource.listener->await(settings_.timeout, stop)) return;
  if (stop.stop_requested()) throw cancelled_error();
  throw server_error(settings_.id, "did not acknowledge the subscription.", kMcpTimeout);
}

void Subscriptions::remove(std::string uri) {
  removals_.post([this, ended = std::move(uri)] { end(ended); });
}

void Subscriptions::end(const std::string& uri) {
  const std::scoped_lock lock(mutex_);
  if (--resources_.at(uri).subscribers > 0) return;
  resources_.erase(uri);
  if (!session_ || session_->greeting().is_modern()) return;
  try {
    session_->request("resources/unsubscribe", Json::Object{{"uri", uri}}, {},
                      base::now() + kTimeToAgree);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): its updates reach nobody.
  }
}

}  // namespace mantlet::tools
