#include <atomic>
#include <ranges>
#include <thread>

#include "tools/mcp/process.h"
#include "tools/mcp/stdout_line.h"
#include "tools/mcp/switchboard.h"

namespace mantlet::tools {
namespace {

using Lock = std::unique_lock<std::mutex>;

class StdioLink final : public Link {
 public:
  StdioLink(const McpSettings& settings, const McpSite& site, Events events)
      : settings_(settings), events_(std::move(events)) {
    // Its thread may report a line before it has been stored.
    const Lock lock(mutex_);
    process_.emplace(settings, site,
                     ServerProcess::Events{std::bind_front(&StdioLink::take_line, this),
                                           std::bind_front(&StdioLink::take_end, this)});
  }
  ~StdioLink() override { process_->close(); }

  mcp::Message exchange(const Exchange& exchange, const std::stop_token& stop) override {
    Mailbox mailbox{exchange};
    const std::stop_callback on_stop(stop, [&] {
      const Lock lock(mutex_);
      wake(mailbox);
    });
    std::string line = exchange.request.dump();
    Lock lock(mutex_);
    if (stop.stop_requested()) throw cancelled_error();
    if (ending_) throw Unsent(*ending_);
    const auto position = process_->write_line(std::move(line));
    if (!position) throw server_error(settings_.id, "is not reading its input.", kMcpUnavailable);
    board_.add(mailbox);
    try {
      return converse(mailbox, *position, lock, stop);
    } catch (...) {
      if (!lock) lock.lock();
      board_.remove(mailbox, base::now() + settings_.timeout);
      if (!mailbox.failure && !exchange.is_opening()) send(exchange.cancellation());
      throw;
    }
  }

  void send(const mcp::Message& message) override { process_->write_line(message.dump()); }
  void begin_session(const std::string& /*revision*/, base::Instant /*deadline*/,
                     const std::stop_token& /*stop*/) override {
    send(mcp::Message::notification("notifications/initialized"));
  }

  bool is_lost() const override { return is_lost_; }
  std::string last_words() const override { return process_->last_words(); }
  void close() override { process_->close(); }

  void abandon() override {
    is_lost_ = true;
    process_->kill();
  }

 private:
  mcp::Message converse(Mailbox& mailbox, std::uint64_t position, Lock& lock,
                        const std::stop_token& stop) {
    while (true) {
      await_news(mailbox, lock, stop);
      if (stop.stop_requested()) throw cancelled_error();
      if (mailbox.messages.empty()) fail(mailbox, position);
      mcp::Message message = mailbox.take();
      if (message.is_response()) return message;
      lock.unlock();
      mailbox.exchange.on_message(std::move(message));
      lock.lock();
    }
  }

  [[noreturn]] void fail(const Mailbox& mailbox, std::uint64_t position) const {
    if (mailbox.failure) throw Error(*mailbox.failure);
    if (!ending_) throw server_error(settings_.id, "did not answer in time.", kMcpTimeout);
    if (position >= bytes_read_) throw Unsent(*ending_);
    throw Error(*ending_);
  }

  // One of the waiting callers reads for them all. A subscription never does, since each reply
  // would then have to change threads.
  void await_news(Mailbox& mailbox, Lock& lock, const std::stop_token& stop) {
    const bool may_read = !mailbox.exchange.is_subscription();
    while (!mailbox.has_news() && !ending_ && !stop.stop_requested()) {
      const base::Instant deadline = mailbox.exchange.deadline();
      if (base::now() >= deadline) break;
      if (may_read && reader_ == nullptr) {
        reader_ = &mailbox;
        reading_thread_ = std::this_thread::get_id();
        process_->watch_output(false);
      }
      if (reader_ == &mailbox) {
        lock.unlock();
        process_->read_output(deadline);
        lock.lock();
      } else {
        mailbox.changed.wait_until(lock, waitable(deadline));
      }
    }
    if (reader_ != &mailbox) return;
    reader_ = nullptr;
    process_->watch_output(true);
  }

  void wake(Mailbox& mailbox) {
    mailbox.changed.notify_one();
    if (reader_ == &mailbox && reading_thread_ != std::this_thread::get_id()) process_->interrupt();
  }

  void take_line(const mcp::LineSplitter::Line& line) {
    auto content = read_stdout_line(line);
    Lock lock(mutex_);
    if (auto* message = std::get_if<mcp::Message>(&content)) {
      if (Mailbox* mailbox = board_.route(*message)) {
        mailbox->put(std::move(*message), line.text.size());
        return wake(*mailbox);
      }
      lock.unlock();
      if (!message->is_response()) events_.on_stray(std::move(*message));
      return;
    }
    const auto* broken = std::get_if<BrokenReply>(&content);
    if (Mailbox* mailbox = broken != nullptr ? board_.route_response(broken->id) : nullptr) {
      mailbox->failure =
          server_error(settings_.id, "sent a bad reply. " + broken->problem, kMcpBadReply);
      return wake(*mailbox);
    }
    lock.unlock();
    process_->note(broken != nullptr ? "stdout: " + broken->problem : "stdout: " + line.text);
  }

  void take_end(const std::string& ending, std::uint64_t bytes_read) {
    {
      const Lock lock(mutex_);
      const std::string how = is_lost_.exchange(true) ? "hung, and was ended" : ending;
      ending_ = server_error(settings_.id, how + '.' + last_words(), kMcpLost);
      bytes_read_ = bytes_read;
      for (Mailbox* mailbox : board_.mailboxes() | std::views::values) {
        wake(*mailbox);
      }
    }
    events_.on_loss();
  }

  const McpSettings& settings_;
  Events events_;
  std::atomic<bool> is_lost_ = false;

  std::mutex mutex_;
  Switchboard board_;
  // The caller that is reading stdout, if one is.
  const Mailbox* reader_ = nullptr;
  std::thread::id reading_thread_;
  std::optional<Error> ending_;
  std::uint64_t bytes_read_ = 0;

  std::optional<ServerProcess> process_;
};

}  // namespace

std::unique_ptr<Link> open_stdio_link(const McpSettings& settings, const McpSite& site,
                                      Link::Events events) {
  try {
    return std::make_unique<StdioLink>(settings, site, std::move(events));
  } catch (const std::exception& failure) {
    throw server_error(settings.id, std::string("cannot be started. ") + failure.what(),
                       kMcpUnavailable);
  }
}

}  // namespace mantlet::tools
