// A stored run's history is a row of steps, each with the entries of one commit. docs/formats.md
// describes them.

#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "mantlet/json.h"
#include "run/ledger.h"
#include "store/store.h"

namespace mantlet::run {

// Its `type` and `at`, which is now unless it is given.
Json new_entry(std::string_view type, std::int64_t at_ms = 0);

Json call_entry(const LedgerCall& call, std::uint32_t index, std::int64_t at_ms);
// The call's intent.
Json begin_entry(std::uint32_t index, const std::optional<Resumption>& resume);
// For a call that is settled or interrupted.
Json answer_entry(const LedgerCall& call, std::uint32_t index, std::int64_t at_ms = 0);

// For people, from the audit log's events: what the gate has decided, and how the call went.
std::optional<Json> decision_entry(std::uint32_t index, const Json::Array& events);
void add_outcome_facts(Json& entry, const Json::Array& events);

// The readers of the first three. They throw std::invalid_argument.
LedgerCall read_call(const Json& entry);
void read_begin(const Json& entry, LedgerCall& call);
void read_answer(const Json& entry, LedgerCall& call);

// Does nothing if there are no entries.
void append_step(store::Transaction& transaction, const std::string& run_id, Json::Array entries);

// Calls `visit` for each step after the position `after`, until it returns false. Throws
// store::Unavailable for one that is damaged.
void read_steps(store::Reader& reader, const std::string& run_id, std::int64_t after,
                const std::function<bool(std::int64_t position, Json::Array entries)>& visit);

}  // namespace mantlet::run
