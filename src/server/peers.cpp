#include "server/peers.h"

#include <algorithm>
#include <format>

#include "base/pause.h"
#include "mantlet/error.h"
#include "net/reply_reader.h"
#include "server/failure.h"

namespace mantlet::server {
namespace {

constexpr base::Milliseconds kShortestPause{20};
constexpr base::Milliseconds kLongestPause{400};
constexpr base::Milliseconds kSilenceBeforeLooking{1000};
// A larger body is not copied to share a packet with its head.
constexpr std::size_t kMaxCopiedBodyBytes = 64 * 1024;

std::string head_of(const Parcel& parcel, const std::string& url, std::string_view mark) {
  std::string head = std::format("{} {} HTTP/1.1\r\n", parcel.method, parcel.target);
  const auto add = [&](std::string_view name, std::string_view value) {
    head.append(name).append(": ").append(value).append("\r\n");
  };
  add("Host", net::Url::parse(url).value().authority());
  add(kMarkHeader, mark);
  for (const auto& [name, value] : parcel.headers) {
    if (!net::is_reserved_header(name)) add(name, value);
  }
  if (parcel.next_piece) add("Expect", "100-continue");
  if (parcel.next_piece && !parcel.length) {
    add("Transfer-Encoding", "chunked");
  } else {
    add("Content-Length", std::to_string(parcel.length.value_or(parcel.body.size())));
  }
  return head + "\r\n";
}

}  // namespace

// One request and its reply. The reply may take any time, for as long as the replica is a member.
class Peers::Delivery {
 public:
  Delivery(const Peers& peers, const cluster::Replica& replica, net::Connection& link,
           const std::stop_token& stop)
      : peers_(peers),
        replica_(replica),
        link_(link),
        patience_{.stop = stop, .moving_deadline = std::bind_front(&Delivery::deadline, this)} {}

  // Throws net::Failure.
  net::Reply carry_out(const Parcel& parcel, const OnPiece& on_piece) {
    net::Reply head = ask(parcel);
    const bool is_misdirected = head.status == kMisdirected;
    if (parcel.method != "HEAD" && head.status != 204 && head.status != 304) {
      reader_.read_body([&](std::string_view piece) {
        if (is_misdirected || piece.empty()) return;
        can_begin_again_ = false;
        on_piece(head, piece);
        note_progress();
      });
    }
    if (is_misdirected) can_begin_again_ = !has_taken_pieces_;
    return head;
  }

  bool can_begin_again() const { return can_begin_again_; }
  bool leaves_link_usable() const { return reader_.keeps_alive(); }

 private:
  net::Reply ask(const Parcel& parcel) {
    const std::string mark =
        peers_.marks_.mark(parcel.sender, replica_.id, parcel.method, parcel.target);
    std::string head = head_of(parcel, replica_.url, mark);
    if (parcel.next_piece) {
      link_.send(head, patience_);
      if (auto refusal = reader_.await_continue()) return std::move(*refusal);
      can_begin_again_ = false;
      has_taken_pieces_ = true;
      send_pieces(parcel);
    } else {
      can_begin_again_ = parcel.method == "GET" || parcel.method == "HEAD";
      std::string_view body = parcel.body;
      if (body.size() <= kMaxCopiedBodyBytes) head += std::exchange(body, {});
      if (send(head)) send(body);
    }
    return reader_.read_head();
  }

  // The replica may refuse the rest of a body, as when a disk is full.
  void send_pieces(const Parcel& parcel) {
    for (bool goes_on = true; goes_on && link_.is_quiet();) {
      const std::string_view piece = parcel.next_piece();
      const bool was_sent =
          parcel.length ? send(piece) : send(std::format("{:x}\r\n{}\r\n", piece.size(), piece));
      goes_on = was_sent && !piece.empty();
    }
  }

  // Returns false if the replica has closed the connection. It may have said why.
  bool send(std::string_view bytes) try {
    note_progress();
    link_.send(bytes, patience_);
    note_progress();
    return true;
  } catch (const net::Failure& failure) {
    if (failure.cause != net::Failure::Cause::Broken) throw;
    return false;
  }

  void note_progress() {
    known_alive_at_ = base::now();
    next_look_ = known_alive_at_ + kSilenceBeforeLooking;
  }

  // It takes two looks that find it gone, or all its patience with none that could tell.
  base::Instant deadline() {
    if (base::now() < next_look_ || has_given_up_) return next_look_;
    bool is_missing = false;
    try {
      if (peers_.find(replica_.id)) {
        note_progress();
      } else {
        is_missing = peers_.membership_.trusts_leases();
      }
    } catch (const store::Unavailable&) {  // NOLINT(bugprone-empty-catch): it cannot tell.
    }
    has_given_up_ = (std::exchange(was_missing_, is_missing) && is_missing) ||
                    base::now() - known_alive_at_ > peers_.patience_;
    if (!has_given_up_) next_look_ = base::now() + kSilenceBeforeLooking;
    return next_look_;
  }

  const Peers& peers_;
  const cluster::Replica& replica_;
  net::Connection& link_;
  const net::Patience patience_;
  net::ReplyReader reader_{link_, patience_};
  bool can_begin_again_ = true;
  bool has_taken_pieces_ = false;

  base::Instant known_alive_at_ = base::now();
  base::Instant next_look_ = known_alive_at_ + kSilenceBeforeLooking;
  bool was_missing_ = false;
  bool has_given_up_ = false;
};

Peers::Peers(const gate::Journal& journal, const cluster::Membership& membership,
             std::string certificate, base::Milliseconds drain_time)
    : store_(journal.store()),
      membership_(membership),
      patience_(2 * (membership.life() + drain_time)),
      marks_(journal, membership.self().id, std::move(certificate)) {}

std::optional<cluster::Replica> Peers::find(const std::string& id) const {
  std::optional<cluster::Replica> replica;
  store_.read([&](store::Reader& reader) { replica = cluster::find_replica(reader, id); });
  return replica;
}

void Peers::defer_to(const std::string& id) const {
  store_.read([&](store::Reader& reader) { membership_.defer_to(reader, id); });
}

void Peers::route(const std::function<void()>& here,
                  const std::function<void(const cluster::Replica&)>& there,
                  const std::stop_token& stop, base::Milliseconds rest_of_here) const {
  std::optional<base::Instant> deadline;
  cluster::Replica owner;
  base::Instant rests_until;
  for (base::Milliseconds pause = kShortestPause;; pause = std::min(2 * pause, kLongestPause)) {
    try {
      if (base::now() >= rests_until || !find(owner.id)) return here();
    } catch (const cluster::Elsewhere& elsewhere) {
      owner = elsewhere.owner;
      rests_until = base::now() + rest_of_here;
    }
    try {
      return there(owner);
    } catch (const Undelivered& failure) {
      if (dynamic_cast<const Misdirected*>(&failure) != nullptr) rests_until = {};
      if (!deadline) deadline = base::now() + patience_;
      if (base::now() < *deadline && base::pause(pause, stop)) continue;
      if (!stop.stop_requested()) {
        log_warning(std::format("Cannot forward to the replica {} at {}: {}.", owner.id, owner.url,
                                failure.what()));
      }
      throw Error(std::format("The replica that must answer this cannot be reached: {}. The "
                              "request has had no effect.",
                              failure.what()),
                  "replica.unreachable");
    }
  }
}

net::Reply Peers::send(const cluster::Replica& replica, const Parcel& parcel,
                       const OnPiece& on_piece, const std::stop_token& stop) {
  PeerLinks::Link link = links_.open(replica, stop);
  Delivery delivery(*this, replica, *link, stop);
  std::string cause = Misdirected().what();
  try {
    net::Reply head = delivery.carry_out(parcel, on_piece);
    if (delivery.leaves_link_usable() && !stop.stop_requested()) {
      links_.keep(replica, std::move(link));
    }
    if (head.status != kMisdirected) return head;
    if (delivery.can_begin_again()) throw Misdirected();
  } catch (const net::Failure& failure) {
    const bool has_lapsed = failure.cause == net::Failure::Cause::TimedOut;
    cause = has_lapsed ? "it has stopped renewing its lease" : failure.what();
  }
  if (delivery.can_begin_again()) throw Undelivered(cause);
  throw Error(std::format("The request went to another replica, which did not finish its reply: "
                          "{}. It may have taken effect.",
                          cause),
              "replica.lost");
}

}  // namespace mantlet::server
