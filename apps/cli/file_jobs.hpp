#pragma once

// Gives the library's queue a job for each input, and reports on the jobs in the inputs' order.

#include <functional>

#include "commands.hpp"
#include "inputs.hpp"
#include "report.hpp"

namespace cli {

/// The work on one file. `loading` already has the job's share of the threads and the memory. It
/// returns false if the file was skipped, and throws if it fails.
using FileWork = std::function<bool(const InputFile& input, const pf::LoadOptions& loading,
                                    const pf::JobResources&, Report&)>;

/// Returns the worst of the jobs' exit statuses.
int run_file_jobs(const RunArguments& arguments, const Inputs& inputs, const FileWork& work);

}  // namespace cli
