#pragma once

#include <string>
#include <string_view>

#include "base/descriptor.h"

namespace mantlet::server {

// A listening socket.
class Listener {
 public:
  // Takes HOST:PORT, where port 0 is any free one, or unix:PATH. Throws std::invalid_argument or
  // std::system_error.
  explicit Listener(const std::string& address);
  Listener(const Listener&) = delete;
  ~Listener() { close(); }

  int descriptor() const { return socket_.get(); }
  // As the constructor takes it, with the port that it got.
  const std::string& address() const { return address_; }
  bool is_unix() const { return address_.starts_with(kUnix); }
  std::string socket_path() const { return address_.substr(kUnix.size()); }
  // Whether only this machine can reach it.
  bool is_local() const { return is_local_; }

  void close();

 private:
  static constexpr std::string_view kUnix = "unix:";

  void bind_unix(const std::string& path);
  void bind_tcp(const std::string& address);

  base::Descriptor socket_;
  std::string address_;
  bool is_local_ = true;
};

// `authority` without its port. An IPv6 address keeps its brackets.
std::string_view host_of(std::string_view authority);

// Whether no name server has a say in where `host` leads, and it leads to this machine.
bool is_loopback(std::string_view host);

}  // namespace mantlet::server
