#pragma once

#include <libpq-fe.h>

#include <memory>
#include <string>

namespace mantlet::store::postgres {

struct Finish {
  void operator()(PGconn* handle) const { PQfinish(handle); }
};

using Handle = std::unique_ptr<PGconn, Finish>;

// Throws Misconfigured if it is turned away, and ServerFailure if there is no answer.
Handle connect(const std::string& url);

// libpq's words for its last failure, on one line.
std::string last_error(const PGconn* handle);

// The whole message of a failure. It has no password.
std::string describe_failure(const std::string& url, const std::string& detail);

}  // namespace mantlet::store::postgres
