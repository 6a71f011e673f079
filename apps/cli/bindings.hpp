#pragma once

#include <list>
#include <string>
#include <utility>
#include <vector>

#include <pixfuse/pixfuse.hpp>

#include "commands.hpp"

namespace cli {

/// The name and the file that `--with` was given.
std::pair<std::string, std::string> split_picture(const std::string& setting);

/// The device that `--device` names. With `--gpu-jpeg`, `auto` stands for a GPU.
pf::Device device_of(const RunArguments& arguments);

/// A run's options from the command line, and the pictures that they name.
class Bindings {
 public:
  explicit Bindings(const RunArguments& arguments);
  Bindings(const Bindings&) = delete;
  Bindings& operator=(const Bindings&) = delete;

  /// Throws if a `$name` has no value, so that the error isn't repeated for each file.
  void require_all_of(const pixfuse::Pipeline& pipeline) const;

  [[nodiscard]] const pixfuse::RunOptions& options() const { return options_; }
  /// Those of loading the pictures, which have been printed.
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  std::list<pixfuse::Image> pictures_;
  pixfuse::RunOptions options_;
  std::vector<std::string> warnings_;
};

}  // namespace cli
