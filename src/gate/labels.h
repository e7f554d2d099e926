// The marks that rules leave on a run or a session. One goes only with its run.

#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "gate/proposal.h"
#include "store/store.h"

namespace mantlet::gate {

// Gives the proposal's action the labels of its run and its session.
void attach_labels(store::Reader& reader, Proposal& proposal, std::int64_t now);

void add_labels(store::Transaction& transaction, const Proposal& proposal,
                const std::vector<std::string>& labels, std::int64_t now);

// For a fork or a snapshot, which holds all that its source has read.
void inherit_labels(store::Transaction& transaction, const std::string& source_run_id,
                    const std::string& run_id);

// For a run that is being erased. Its session keeps its own.
void forget_labels(store::Transaction& transaction, const std::string& run_id);

}  // namespace mantlet::gate
