#pragma once

// Works through many files at once, and reports on them in order.

#include <functional>

#include "commands.hpp"
#include "devices.hpp"
#include "inputs.hpp"
#include "report.hpp"

namespace cli {

/// One file's work. It returns false if there was none to do, and throws if it fails.
using FileWork = std::function<bool(const InputFile& input, const pf::LoadOptions& loading,
                                    const DeviceSlot&, Report&)>;

/// `loading` has the file's share of the threads and the memory. Returns the worst exit status.
int run_batch(const RunArguments& arguments, const Inputs& inputs, const FileWork& work);

}  // namespace cli
