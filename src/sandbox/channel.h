// Messages to and from an interpreter: JSON objects with a `type`, each after its length.

#pragma once

#include <initializer_list>
#include <optional>
#include <stdexcept>
#include <stop_token>
#include <string>

#include "base/clock.h"
#include "base/descriptor.h"
#include "mantlet/json.h"

namespace mantlet::sandbox {

inline constexpr std::size_t kMaxMessageBytes = 32 << 20;

// The interpreter has ended, keeps silent, or says what it must not. All are handled alike.
struct Broken : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// It has given up for lack of memory.
struct Exhausted : Broken {
  Exhausted() : Broken("it ran out of memory") {}
};

// Waits until one of `descriptors` can be read, the deadline passes or `stop` fires.
void wait_for(std::initializer_list<int> descriptors, base::Instant deadline,
              const std::stop_token& stop);

// Its functions throw Broken. It takes no descriptor from the other end.
class Channel {
 public:
  // With the end for the interpreter.
  static std::pair<Channel, base::Descriptor> open();

  int descriptor() const { return socket_.get(); }

  // It never waits. What is large goes as a file, so that a guest that does not read holds nobody.
  void send(const Json& message, std::initializer_list<int> descriptors = {}) const;

  // Nothing if no whole message has arrived.
  std::optional<Json> receive();

  // The next message, which must be of this type. One of the type `failed` says why not.
  Json expect(std::string_view type, base::Instant deadline, const std::stop_token& stop = {});

 private:
  explicit Channel(base::Descriptor socket) : socket_(std::move(socket)) {}

  bool fill_to(std::size_t size);

  base::Descriptor socket_;
  std::string received_;
};

// Reads a guest's message. Whatever `read` finds wrong with it is Broken.
template <typename Read>
auto from_guest(Read read) {
  try {
    return read();
  } catch (const std::invalid_argument& problem) {
    throw Broken(std::string("it sent a malformed message: ") + problem.what());
  }
}

}  // namespace mantlet::sandbox
