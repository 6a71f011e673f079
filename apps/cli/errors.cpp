#include "errors.hpp"

#include <cstdio>

#include <pixfuse/error.hpp>

#include "commands.hpp"

namespace cli {

int exit_status_for(const std::exception& error) {
  const auto* const own = dynamic_cast<const pf::Error*>(&error);
  const bool is_usage = own != nullptr ? own->code() == pf::ErrorCode::invalid_pipeline
                                       : dynamic_cast<const UsageError*>(&error) != nullptr;
  return is_usage ? exit_usage : exit_failed;
}

int reporting_errors(const std::function<int()>& work) {
  try {
    return work();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "pixfuse: %s\n", error.what());
    return exit_status_for(error);
  }
}

}  // namespace cli
