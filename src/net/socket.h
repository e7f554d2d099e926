// TCP whose every wait ends at a deadline or on request. These throw Setback.

#pragma once

#include <functional>
#include <span>
#include <stop_token>
#include <string_view>

#include "base/clock.h"
#include "base/descriptor.h"
#include "net/url.h"

namespace mantlet::net {

struct Patience {
  // Throws once it has run out.
  void check() const;
  base::Instant due() const { return moving_deadline ? moving_deadline() : deadline; }

  base::Instant deadline;
  std::stop_token stop;
  std::function<base::Instant()> moving_deadline;
};

class Socket {
 public:
  Socket(const Url& peer, const Patience& patience);

  void send(std::string_view bytes, const Patience& patience);
  // Returns 0 at the end.
  std::size_t receive(std::span<char> buffer, const Patience& patience);

  // Whether the peer has neither closed it nor sent anything.
  bool is_quiet() const;

 private:
  void await(short events, const Patience& patience);

  base::Descriptor socket_;
};

}  // namespace mantlet::net
