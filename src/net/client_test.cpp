// What only a server that writes raw bytes can show. tests/mcp/http-replies.test.mjs has the rest.

#include "net/client.h"

#include <arpa/inet.h>
#include <gtest/gtest.h>
#include <sys/socket.h>

#include <array>
#include <atomic>
#include <future>
#include <thread>

#include "base/descriptor.h"
#include "net/tls.h"

namespace mantlet::net {
namespace {

using enum Failure::Cause;

constexpr std::chrono::seconds kAmpleTime{60};
constexpr const char* kEmptyReply = "HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n";
constexpr const char* kStartOfStream =
    "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n3\r\none\r\n";

// Answers each request with the next of its replies. An empty one closes the connection.
class ScriptedServer {
 public:
  explicit ScriptedServer(std::vector<std::string> replies) : replies_(std::move(replies)) {
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    base::checked(::bind(listener_.get(), generic, size), "bind");
    base::checked(::listen(listener_.get(), 4), "listen");
    base::checked(::getsockname(listener_.get(), generic, &size), "getsockname");
    url = "http://127.0.0.1:" + std::to_string(ntohs(address.sin_port));
    thread_ = std::jthread([this] { serve(); });
  }
  ~ScriptedServer() { ::shutdown(listener_.get(), SHUT_RDWR); }

  std::string url;
  std::atomic<std::size_t> connections = 0;
  std::atomic<std::size_t> requests = 0;
  std::promise<std::string> first_request;

 private:
  void serve() {
    while (const base::Descriptor peer{::accept(listener_.get(), nullptr, nullptr)}) {
      ++connections;
      std::array<char, 4096> request;
      for (ssize_t size = 0; (size = ::recv(peer.get(), request.data(), request.size(), 0)) > 0;) {
        if (requests == 0) first_request.set_value({request.data(), request.data() + size});
        const std::string& reply = replies_.at(requests++);
        if (reply.empty()) break;
        ::send(peer.get(), reply.data(), reply.size(), MSG_NOSIGNAL);
      }
    }
  }

  std::vector<std::string> replies_;
  base::Descriptor listener_{::socket(AF_INET, SOCK_STREAM, 0)};
  std::jthread thread_;
};

std::optional<Failure::Cause> failure_of(const std::function<void()>& exchange) {
  try {
    exchange();
    return std::nullopt;
  } catch (const Failure& failure) {
    return failure.cause;
  }
}

TEST(Client, ReusesAConnectionButNeverSendsARequestAgain) {
  const ScriptedServer server({kEmptyReply, "", kEmptyReply});
  Client client;
  EXPECT_EQ(client.fetch({.url = server.url}, {}).status, 200);
  EXPECT_EQ(failure_of([&] { client.fetch({.url = server.url}, {}); }), Broken);
  EXPECT_EQ(server.connections, 1);
  EXPECT_EQ(server.requests, 2);
  EXPECT_EQ(client.fetch({.url = server.url}, {}).status, 200);
}

TEST(Client, SkipsInterimRepliesAndKeepsHeadersAsTheyCame) {
  const ScriptedServer server(
      {"HTTP/1.1 103 Early Hints\r\nLink: x\r\n\r\n"
       "HTTP/1.1 201\r\nX-Id: a%2Fb%\r\nLocation: /a%2Fb\r\nContent-Length: 2\r\n\r\nhi"});
  const Reply reply = Client().fetch({.url = server.url}, {});
  EXPECT_EQ(reply.status, 201);
  EXPECT_EQ(reply.body, "hi");
  EXPECT_EQ(reply.header("x-id"), "a%2Fb%");
  EXPECT_EQ(reply.header("Location"), "/a%2Fb");
  EXPECT_FALSE(reply.header("Link"));
}

TEST(Client, KeepsTheConnectionOfAStreamThatEndsAfterItsCallerHasHadEnough) {
  const ScriptedServer server({std::string(kStartOfStream) + "0\r\n\r\n", kEmptyReply});
  Client client;
  client.stream({.url = server.url}, [](auto&, auto piece) { return piece.empty(); }, {});
  client.fetch({.url = server.url}, {});
  EXPECT_EQ(server.connections, 1);
}

TEST(Client, LeavesAnEndlessStreamWhenItsCallerHasHadEnough) {
  const ScriptedServer server({kStartOfStream});
  std::vector<std::string> pieces;
  const auto take = [&](const Reply&, std::string_view piece) {
    return pieces.emplace_back(piece).empty();
  };
  Client().stream({.url = server.url}, take, {});
  EXPECT_EQ(pieces, (std::vector<std::string>{"", "one"}));
}

TEST(Client, StopsWaitingOnRequest) {
  const ScriptedServer server({kStartOfStream});
  std::stop_source source;
  std::jthread stopper;
  const auto take = [&](const Reply&, std::string_view piece) {
    if (!piece.empty()) stopper = std::jthread([&] { source.request_stop(); });
    return true;
  };
  EXPECT_EQ(failure_of([&] { Client().stream({.url = server.url}, take, source.get_token()); }),
            Stopped);
}

TEST(Client, RefusesWhatIsNotHttpAndSendsNoBrokenHeader) {
  const ScriptedServer server({"SSH-2.0-OpenSSH_9.6\r\n"});
  const Request split{.url = server.url, .headers = {{"X-Note", "a\r\nX-Other: b"}}};
  EXPECT_EQ(failure_of([&] { Client().fetch(split, {}); }), Unreachable);
  EXPECT_EQ(failure_of([&] { Client().fetch({.url = server.url}, {}); }), Broken);
  EXPECT_EQ(server.requests, 1);
}

TEST(Client, ReadsAHeadWithBareLineFeedsOrALongHeader) {
  const std::string policy(20'000, 'a');
  const ScriptedServer server(
      {"HTTP/1.1 200 OK\nX-Policy: " + policy + "\nContent-Length: 2\n\nhi"});
  const Reply reply = Client().fetch({.url = server.url, .deadline = base::now() + kAmpleTime}, {});
  EXPECT_EQ(reply.header("X-Policy"), policy);
  EXPECT_EQ(reply.body, "hi");
}

TEST(Client, RefusesAFramingThatItDoesNotKnow) {
  for (const std::string codings : {"gzip, chunked", "gzip\r\nTransfer-Encoding: chunked"}) {
    const ScriptedServer server({"HTTP/1.1 200 OK\r\nContent-Length: 5\r\nTransfer-Encoding: " +
                                 codings + "\r\n\r\n0\r\n\r\n"});
    EXPECT_EQ(failure_of([&] { Client().fetch({.url = server.url}, {}); }), Broken) << codings;
  }
}

TEST(Client, NamesAHostToTlsWithoutItsFinalDot) {
  ScriptedServer server({""});
  const Patience patience{base::now() + kAmpleTime};
  Socket socket(*Url::parse(server.url), patience);
  EXPECT_TRUE(
      failure_of([&] { TlsSession(socket, "shop.example.", patience, Trust::CallerVerifies); }));
  // A name comes after its length.
  EXPECT_TRUE(server.first_request.get_future().get().contains("\x0Cshop.example"));
}

}  // namespace
}  // namespace mantlet::net
