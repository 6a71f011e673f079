// `pixfuse doctor`: prints what pixfuse can use on this machine.

#include <algorithm>

#include <fmt/format.h>

#include "commands.hpp"

namespace cli {

int doctor() {
  const std::vector<pf::Finding> findings = pf::diagnose();
  fmt::print("pixfuse {}\n", pf::version());
  for (const pf::Finding& finding : findings) {
    fmt::print("{:<7} {:<8} {}\n", finding.subject, finding.ok ? "ok" : "missing", finding.detail);
    if (!finding.advice.empty()) fmt::print("{:<16} -> {}\n", "", finding.advice);
  }
  const auto has = [&](std::string_view subject) {
    return std::ranges::any_of(findings, [&](const pf::Finding& finding) {
      return finding.subject == subject && finding.ok;
    });
  };
  fmt::print("{}\n", has("gpu") && has("nvrtc")
                         ? "Pipelines can run on the GPU and the CPU."
                         : "Pipelines can run on the CPU, with the same results as on a GPU.");
  return 0;
}

}  // namespace cli
