#include "server/failure.h"

#include <map>

#include "base/crypto.h"
#include "base/text.h"
#include "base/without_effect.h"
#include "cluster/membership.h"
#include "store/failures.h"
#include "telemetry/log.h"

namespace mantlet::server {
namespace {

constexpr std::size_t kMaxMessageBytes = 4096;

int status_of(std::string_view code) {
  static const std::map<std::string_view, int> statuses{
      {"approval.already_decided", 409},
      {"approval.expired", 409},
      {"approval.not_an_approver", 403},
      {"approval.not_found", 404},
      {"approval.own_request", 403},
      {"approval.wrong_kind", 409},

      {"auth.forbidden", 403},
      {"auth.unauthenticated", 401},

      {"decision.already_recorded", 409},
      {"decision.not_found", 404},

      {"engine.not_empty", 400},
      {"engine.not_found", 404},

      {"operation.not_found", 404},

      {"replica.lost", 503},
      {"replica.unreachable", 503},

      {"request.foreign_host", 403},
      {"request.foreign_origin", 403},
      {"request.head_too_large", 431},
      {"request.in_progress", 409},
      {"request.key_reused", 422},
      {"request.malformed", 400},
      {"request.outcome_unknown", 409},
      {"request.reply_not_kept", 409},
      {"request.too_large", 413},
      {"request.unimplemented", 501},
      {"request.unsupported_encoding", 415},

      {"route.method_not_allowed", 405},
      {"route.not_found", 404},

      {"run.not_found", 404},
      {"run.not_pending", 400},
      {"run.not_waiting", 409},
      // A resume that the engine refused, after which the run still waits.
      {"RUN_CONCURRENCY_LIMIT", 429},
      {"RUN_LEASE_LOST", 503},
      {"RUN_PROTOCOL_ERROR", 409},
      {"RUN_STORE_UNAVAILABLE", 503},
      {"RUN_TIMEOUT", 503},
      {"RUN_WORKER_LOST", 503},
      {"RUN_WORKER_UNAVAILABLE", 503},

      {"sandbox.busy", 409},
      {"sandbox.conflict", 409},
      {"sandbox.disk_full", 507},
      {"sandbox.file_not_found", 404},
      {"sandbox.not_found", 404},
      {"sandbox.overloaded", 429},
      {"sandbox.ownership_lost", 503},
      {"sandbox.paused", 400},
      {"sandbox.snapshot_damaged", 500},
      {"sandbox.too_large", 413},
      {"sandbox.unavailable", 503},

      {"server.overloaded", 429},
      {"server.stopping", 503},

      {"session.not_found", 404},

      {"snapshots.key_missing", 500},
      {"snapshots.unavailable", 503},

      {"store.unavailable", 503},

      {"token.not_found", 404},
      {"token.too_many_requests", 429},

      {"webhook.not_found", 404},
  };
  const auto found = statuses.find(code);
  return found == statuses.end() ? 500 : found->second;
}

Failure logged(int status, std::string code, const std::string& summary, std::string_view cause) {
  const std::string reference = base::to_hex(base::random_bytes(6));
  telemetry::log(telemetry::Level::Error, reference + ": " + std::string(cause));
  return {status, std::move(code),
          summary + " The server's log has the cause, as " + reference + "."};
}

void log_marked(std::string_view text, telemetry::Level unmarked) {
  using Mark = std::pair<std::string_view, telemetry::Level>;
  for (const auto& [mark, level] :
       {Mark{"warning: ", telemetry::Level::Warn}, Mark{"error: ", telemetry::Level::Error}}) {
    if (text.starts_with(mark)) return telemetry::log(level, text.substr(mark.size()));
  }
  telemetry::log(unmarked, text);
}

}  // namespace

Failure to_failure(const std::exception_ptr& thrown) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    return {status_of(error.code), error.code,
            base::to_bounded_utf8(error.message, kMaxMessageBytes)};
  } catch (const std::invalid_argument& mistake) {
    return {400, "request.invalid", base::to_bounded_utf8(mistake.what(), kMaxMessageBytes)};
  } catch (const cluster::Elsewhere& elsewhere) {
    return {kMisdirected, "replica.not_owner", elsewhere.what()};
  } catch (const store::InDoubt& failure) {
    return logged(
        503, "store.unavailable",
        store_is_unavailable(failure.cause).message + " The request may have taken effect.",
        failure.what());
  } catch (const store::DatabaseFailure& failure) {
    return logged(503, "store.unavailable", store_is_unavailable(failure.cause).message,
                  failure.what());
  } catch (const store::Unavailable& failure) {
    return logged(503, "store.unavailable", "The store is unavailable.", failure.what());
  } catch (const std::exception& failure) {
    return logged(500, "server.internal", "The server failed.", failure.what());
  }
}

bool is_refusal(const std::exception_ptr& thrown) {
  try {
    std::rethrow_exception(thrown);
  } catch (const base::WithoutEffect&) {
    return true;
  } catch (const Error& error) {
    return status_of(error.code) < 500;
  } catch (const cluster::Elsewhere&) {
    return true;
  } catch (const std::exception& other) {
    return dynamic_cast<const std::invalid_argument*>(&other) != nullptr;
  }
}

Error store_is_unavailable(const std::string& cause) {
  return Error("The store is unavailable: " + cause + ".", "store.unavailable");
}

Json error_body(const Failure& failure) {
  return Json::Object{
      {"error", Json::Object{{"code", failure.code}, {"message", failure.message}}}};
}

void log_line(const std::string& text) {
  log_marked(text, telemetry::Level::Info);
}

void log_warning(const std::string& text) {
  log_marked(text, telemetry::Level::Warn);
}

}  // namespace mantlet::server
