#include "jail/launch.h"

#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>

#include "base/process.h"

namespace mantlet::jail {
namespace {

using base::Descriptor;
using Cause = Ending::Cause;

// A process that waits for a dead network file system cannot be killed, and must not hold us.
constexpr base::Milliseconds kPatience{10'000};

// Arguments and environments are larger than a packet.
Descriptor file_holding(const std::string& bytes) {
  Descriptor file(base::checked(::memfd_create("order", MFD_CLOEXEC), "making a file in memory"));
  base::checked(::write(file.get(), bytes.data(), bytes.size()), "writing the jailer's order");
  return file;
}

int milliseconds_until(base::Instant deadline) {
  const auto left = std::chrono::ceil<base::Milliseconds>(deadline - base::now()).count();
  return static_cast<int>(std::clamp<std::int64_t>(left, 0, INT_MAX));
}

class Launch {
 public:
  Launch(const std::string& jailer, const Order& order, Input input, const Bounds& bounds)
      : executable_(order.executable),
        deadline_(base::now() + bounds.time),
        input_(input),
        output_(bounds.stdout_bytes),
        errors_(bounds.stderr_bytes) {
    auto [ours, theirs] = base::socket_pair(SOCK_SEQPACKET);
    socket_ = std::move(ours);
    const Descriptor file = file_holding(order.encode());
    base::send_packet(socket_.get(), "in", std::array{file.get(), input_.program_end()});
    base::send_packet(socket_.get(), "out",
                      std::array{output_.program_end(), errors_.program_end()});
    jailer_.emplace(jailer, theirs.get());
  }

  Ending finish(const std::stop_token& stop) {
    const std::stop_callback on_stop(stop, [this] { hang_up(); });
    while (!has_jailer_gone_) {
      exchange();
      if (output_.overflowed() || errors_.overflowed()) end_for(Cause::OutputLimit);
      if (stop.stop_requested()) end_for(Cause::Stop);
      if (base::now() < deadline_) continue;
      if (cause_ != Cause::Exit) throw std::runtime_error(executable_ + " cannot be killed");
      end_for(Cause::Timeout);
    }
    return ending();
  }

 private:
  void hang_up() const { ::shutdown(socket_.get(), SHUT_WR); }

  void end_for(Cause cause) {
    if (cause_ != Cause::Exit) return;
    cause_ = cause;
    deadline_ = base::now() + kPatience;
    hang_up();
  }

  void exchange() {
    std::array<pollfd, 4> awaited{
        {input_.awaited(), output_.awaited(), errors_.awaited(), {socket_.get(), POLLIN, 0}}};
    if (::poll(awaited.data(), awaited.size(), milliseconds_until(deadline_)) < 0) {
      if (errno != EINTR) base::throw_errno("waiting for a command");
    }
    if (awaited[0].revents != 0) input_.advance();
    if (awaited[1].revents != 0) output_.advance();
    if (awaited[2].revents != 0) errors_.advance();
    if (awaited[3].revents == 0) return;
    const auto packet = base::receive_packet(socket_.get());
    if (!packet) return;
    has_jailer_gone_ = packet->text.empty();
    if (report_.empty()) report_ = packet->text;
  }

  int wait_status() const {
    if (report_.empty()) throw std::runtime_error("mantlet-jailer ended without a report");
    const auto kind = static_cast<Report>(report_.front());
    if (kind == Report::Swapped) throw ExecutableSwapped(executable_);
    if (kind == Report::Failed) throw std::runtime_error(report_.substr(1));
    return std::stoi(report_.substr(1));
  }

  Ending ending() {
    const int status = wait_status();
    while (output_.advance() || errors_.advance())
      continue;
    if (output_.overflowed() || errors_.overflowed()) end_for(Cause::OutputLimit);
    Ending ending{
        .cause = cause_, .standard_output = output_.take(), .standard_error = errors_.take()};
    if (WIFEXITED(status)) ending.exit_code = WEXITSTATUS(status);
    if (WIFSIGNALED(status)) ending.signal = WTERMSIG(status);
    return ending;
  }

  std::string executable_;
  base::Instant deadline_;
  Feed input_;
  Capture output_;
  Capture errors_;
  std::optional<base::Child> jailer_;
  Descriptor socket_;
  Cause cause_ = Cause::Exit;
  // The first that the jailer sent.
  std::string report_;
  bool has_jailer_gone_ = false;
};

}  // namespace

Ending launch(const std::string& jailer, const Order& order, Input input, const Bounds& bounds,
              const std::stop_token& stop) {
  if (const auto rule = order.confinement.unenforceable_rule()) throw std::runtime_error(*rule);
  return Launch(jailer, order, input, bounds).finish(stop);
}

std::optional<std::string> obstacle_to(Tier tier, const std::string& jailer) {
  try {
    const Order trial{.confinement = Confinement::of_system(tier, false)};
    if (launch(jailer, trial, {}, {.time = kPatience}).exit_code == 0) return std::nullopt;
    return "a trial process did not survive";
  } catch (const std::runtime_error& failure) {
    return failure.what();
  }
}

}  // namespace mantlet::jail
