// What programs and Python have in common: whose they are, how they wait, and how much they say.

#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "gateway/code_mode/tools.h"

namespace mantlet::gateway::code_mode {

// The caller, for whom the call's context is settled, session and task included.
api::Caller caller_in_context(const Call& call);

// The metadata that marks a run or a sandbox as this caller's. Without the mark, a model behind an
// admin's token could reach any run in the store by its id.
Json owner_mark(const Services& services, const Call& call);
bool is_own(const Services& services, const Call& call, const Json& metadata);

// Has each approval among the `interruptions` decided. Returns nothing if the work can then go on,
// and otherwise what to tell the model. `retry` is a sentence on how to go on later.
// `approvals` counts those of the whole call.
std::optional<std::string> await_person(const gate::Gate& gate, const Call& call,
                                        const Json::Array& interruptions, std::string_view retry,
                                        int& approvals);

// Its start and its end, with a notice between them. Filter it first: a cut could split a secret.
std::string abridge(std::string text, std::size_t max_bytes);

}  // namespace mantlet::gateway::code_mode
