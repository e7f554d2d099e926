// A replica's requests to the others.
//
// INVARIANT: a request that may have had an effect is never sent or handled a second time.

#pragma once

#include <functional>
#include <optional>
#include <stop_token>

#include "net/client.h"
#include "server/peer_links.h"

namespace mantlet::server {

struct Parcel {
  Sender sender = Sender::Replica;
  std::string_view method;
  std::string_view target;
  // Those that frame a message are left out.
  Headers headers;
  std::string_view body;
  // In place of `body`, for a route that does nothing before it has read its body. It gives an
  // empty piece at the end, and is first called once the other replica has asked for the body.
  std::function<std::string_view()> next_piece;
  // Of the pieces, if it is known.
  std::optional<std::uint64_t> length;
};

// Safe to share between threads. Its functions block.
class Peers {
 public:
  using OnPiece = std::function<void(const net::Reply& head, std::string_view piece)>;

  // `certificate` is as for PeerMarks, and `drain_time` what a replica takes to stop.
  Peers(const gate::Journal& journal, const cluster::Membership& membership,
        std::string certificate, base::Milliseconds drain_time);

  const PeerMarks& marks() const { return marks_; }
  const cluster::Membership& membership() const { return membership_; }
  // Throws store::Unavailable.
  std::optional<cluster::Replica> find(const std::string& id) const;
  // As Membership's. It also throws store::Unavailable.
  void defer_to(const std::string& id) const;

  // Calls `here`, and then `there` if that throws cluster::Elsewhere. While `there` throws
  // Undelivered it begins again, since the owner will either answer, let go or lapse. An
  // owner that is only out of reach is tried for `rest_of_here` before `here` is called again.
  void route(const std::function<void()>& here,
             const std::function<void(const cluster::Replica&)>& there, const std::stop_token& stop,
             base::Milliseconds rest_of_here = {}) const;

  // Returns the reply's head, once `on_piece` has had its body. Throws Undelivered, or Error if the
  // request may have had an effect.
  net::Reply send(const cluster::Replica& replica, const Parcel& parcel, const OnPiece& on_piece,
                  const std::stop_token& stop);

  // For streams of notifications, which never finish by themselves.
  void end_streams() { streams_.request_stop(); }
  std::stop_token end_of_streams() const { return streams_.get_token(); }

 private:
  class Delivery;

  store::Store& store_;
  const cluster::Membership& membership_;
  base::Milliseconds patience_;
  PeerMarks marks_;
  PeerLinks links_{marks_};
  std::stop_source streams_;
};

}  // namespace mantlet::server
