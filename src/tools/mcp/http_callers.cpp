#include "tools/mcp/http_callers.h"

#include <memory>

namespace mantlet::tools {

HttpCallers::Call::Call(HttpCallers& callers, const Exchange& exchange)
    : callers_(callers), mailbox_{exchange} {
  const std::scoped_lock lock(callers_.mutex_);
  callers_.board_.add(mailbox_);
}

HttpCallers::Call::~Call() {
  std::unique_lock lock(callers_.mutex_);
  callers_.board_.remove(mailbox_, base::now() + callers_.doubt_);
  callers_.handed_over_.wait(lock, [&] { return callers_.receiver_ != &mailbox_; });
}

void HttpCallers::Call::note_answer() {
  const std::scoped_lock lock(callers_.mutex_);
  callers_.board_.route_response(mailbox_.exchange.request.id);
}

bool HttpCallers::pass_on(const mcp::Message& question) {
  std::unique_lock lock(mutex_);
  const Mailbox* mailbox = board_.route(question);
  if (mailbox == nullptr) return false;
  receiver_ = mailbox;
  // A refusal is posted at once, and other calls must not wait for that.
  lock.unlock();
  const auto release = [this](const Mailbox*) {
    const std::scoped_lock again(mutex_);
    receiver_ = nullptr;
    handed_over_.notify_all();
  };
  const std::unique_ptr<const Mailbox, decltype(release)> receiving(mailbox, release);
  receiving->exchange.on_message(question);
  return true;
}

}  // namespace mantlet::tools
