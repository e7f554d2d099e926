// One life of a server, from its handshake on. It hides which revision the server speaks.

#pragma once

#include <atomic>

#include "base/serial_queue.h"
#include "tools/mcp/handshake.h"
#include "tools/mcp/questions.h"
#include "tools/mcp/server.h"

namespace mantlet::tools {

// Safe to share between threads. Its functions throw as those of McpServer do.
class Session {
 public:
  // None of them may block.
  struct Events {
    // Null unless all requests are one client's.
    std::function<std::shared_ptr<const mcp::Peer>()> only_client;
    std::function<void(const std::string& method, const Json& params)> on_change;
    std::function<void()> on_loss;
  };

  // Starts the server. `revision` is the one to ask for, or empty to probe.
  Session(const McpSettings& settings, const McpSite& site, Events events,
          std::string_view revision, const std::stop_token& stop);
  ~Session() { close(); }

  const Greeting& greeting() const { return greeting_; }
  bool is_lost() const { return link_->is_lost(); }

  // A request of Mantlet's own, which waits no longer than `deadline`.
  Json request(std::string_view method, Json params, const std::stop_token& stop,
               base::Instant deadline = base::kNever);
  // A request of a client, with all the rounds of questions that it takes.
  Json call(std::string_view method, Json params, const McpExtras& extras,
            std::vector<mcp::MirroredArgument> mirrored, const std::stop_token& stop);
  // Blocks for as long as a modern server keeps the subscription.
  void listen(Json filter, const std::function<void()>& on_acknowledged,
              const std::stop_token& stop);

  void announce_new_roots();
  // Not for two threads at once.
  void close();

 private:
  Exchange own_exchange(std::string_view method, Json params);
  Json converse(Exchange& exchange, const std::stop_token& stop, base::Instant deadline);
  void take_stray(mcp::Message message);
  void take_within(const Exchange& exchange, mcp::Message message);
  void ask_for_logs(const std::stop_token& stop);
  bool end_if_hung(base::Milliseconds patience, base::Milliseconds longest_silence);

  const McpSettings& settings_;
  const McpSite& site_;
  Events events_;
  // What the server is told that the client can do, outside a client's request.
  Json capabilities_;
  Greeting greeting_;
  std::atomic<std::int64_t> next_id_ = kFirstRequestId;
  std::atomic<bool> has_asked_for_logs_ = false;
  std::atomic<bool> is_being_examined_ = false;
  std::atomic<int> waiting_logs_ = 0;
  std::atomic<base::Instant> last_heard_ = base::now();
  std::stop_source closing_;

  // The link's thread may bring a question before the link has been stored.
  std::atomic<bool> has_link_ = false;
  std::unique_ptr<Link> link_;
  Questions questions_;
  base::SerialQueue chores_;
  base::SerialQueue stray_logs_;
};

}  // namespace mantlet::tools
