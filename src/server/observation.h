#pragma once

#include "server/router.h"
#include "telemetry/request_record.h"

namespace mantlet::telemetry {
class Telemetry;
}

namespace mantlet::server {

// Gathers what the operator is told of one request, as the dispatcher learns it.
class Observation {
 public:
  Observation(telemetry::Telemetry& telemetry, const Exchange& exchange);
  Observation(const Observation&) = delete;
  // With no reply and no failure noted, the client has left.
  ~Observation();

  void note_route(const Router::Match& match);
  // Also puts the caller's calls in this request's trace.
  void note_caller(api::Caller& caller);
  void note_reply(const Response& response);
  void note_failure(const Failure& failure);

 private:
  telemetry::Telemetry& telemetry_;
  telemetry::RequestRecord record_;
  // It may be anything, until the handler has found its object.
  std::string id_in_path_;
};

}  // namespace mantlet::server
