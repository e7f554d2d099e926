#include "cli/stop_signal.h"

#include <semaphore.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>

namespace mantlet::cli {
namespace {

// Posting one is among the few things that a signal handler may do.
sem_t signalled;
std::atomic<int> received_signal = 0;

void handle_signals(void (*handler)(int)) {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action{};
    ::sigaction(signal, nullptr, &action);
    // As under nohup.
    if (action.sa_handler == SIG_IGN) continue;
    action.sa_handler = handler;
    action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
    ::sigaction(signal, &action, nullptr);
  }
}

}  // namespace

StopSignal::StopSignal() {
  ::sem_init(&signalled, 0, 0);
  listener_ = std::jthread([this] {
    TEMP_FAILURE_RETRY(::sem_wait(&signalled));
    source_.request_stop();
  });
  handle_signals([](int signal) {
    received_signal = signal;
    ::sem_post(&signalled);
  });
}

bool StopSignal::is_shutdown() {
  return received_signal == SIGTERM || received_signal == SIGHUP;
}

void StopSignal::pass_on() const {
  // The handler was reset when it ran.
  if (received_signal != 0) std::raise(received_signal);
}

StopSignal::~StopSignal() {
  handle_signals(SIG_DFL);
  ::sem_post(&signalled);
}

}  // namespace mantlet::cli
