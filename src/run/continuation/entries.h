// One call of a ledger as JSON. The readers throw std::invalid_argument.

#pragma once

#include "mantlet/json.h"
#include "mantlet/limits.h"
#include "run/ledger.h"

namespace mantlet::run {

Json write_entry(const LedgerCall& call, std::uint32_t index);
LedgerCall read_entry(const Json& entry, std::uint32_t index, const Limits& limits);

Settlement read_settlement(const Json& event);

// The parts that the store's steps have too. Those that take an object add members to it.
void write_kind(const LedgerCall& call, Json::Object& entry);
wire::CallKind read_kind(const Json& entry);
Json write_rejection(const wire::Rejection& rejection);
wire::Rejection read_rejection(const Json& error);
void write_sign_in(const SignInWait& wait, Json& object);
SignInWait read_sign_in(const Json& object);
void write_doubt(const Doubt& doubt, Json& object);
Doubt read_doubt(const Json& object);

}  // namespace mantlet::run
