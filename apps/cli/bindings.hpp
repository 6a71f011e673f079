#pragma once

#include <list>
#include <string>
#include <utility>
#include <vector>

#include <pixfuse/pixfuse.hpp>

#include "commands.hpp"

namespace cli {

/// Splits the value of `--with`, which is NAME=FILE, into the name and the file.
std::pair<std::string, std::string> split_picture(const std::string& setting);

/// The device that `--device` names. With `--gpu-jpeg`, `auto` stands for a GPU.
pf::Device device_of(const RunArguments& arguments);

/// The `RunOptions` that the command line gives. It loads and owns the `--with` pictures, which the
/// options only view.
class Bindings {
 public:
  explicit Bindings(const RunArguments& arguments);
  Bindings(const Bindings&) = delete;
  Bindings& operator=(const Bindings&) = delete;

  /// Throws if a `$name` in the pipeline has no value. Checking first saves repeating the error for
  /// each file.
  void require_all_of(const pixfuse::Pipeline& pipeline) const;

  [[nodiscard]] const pixfuse::RunOptions& options() const { return options_; }
  /// The warnings from loading the `--with` pictures. They have already been printed.
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  std::list<pixfuse::Image> pictures_;
  pixfuse::RunOptions options_;
  std::vector<std::string> warnings_;
};

}  // namespace cli
