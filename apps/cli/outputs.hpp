#pragma once

// Names each input's output.

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "inputs.hpp"

namespace cli {

/// Throws if writing `output` would lose `input` or one of the `others`, or garble a terminal.
void check_one_output(const std::string& input, const std::vector<std::string>& others,
                      const std::string& output);

class Outputs {
 public:
  /// Throws unless `-o` or `--in-place` suits the inputs that the arguments name.
  explicit Outputs(const RunArguments& arguments);

  /// Whether names are made from the inputs', in folders that may not be there yet.
  [[nodiscard]] bool are_derived() const { return kind_ == Kind::pattern; }
  /// Whether each has its input's file format.
  [[nodiscard]] bool keep_format() const { return keep_format_; }
  /// The deepest that holds them all, if they are derived.
  [[nodiscard]] const std::string& folder() const { return folder_; }
  /// Its extension is the outputs', unless they keep their formats.
  [[nodiscard]] const std::string& pattern() const { return pattern_; }

  [[nodiscard]] std::string name_for(const InputFile& input) const;

  /// Settles the names, and drops inputs that are named twice. Throws if an output would be written
  /// twice, or over an input or one of the `others`.
  void settle(Inputs& inputs, const std::vector<std::string>& others);

 private:
  enum class Kind { in_place, one, pattern };

  void use_template(const std::string& text);
  [[nodiscard]] std::filesystem::path kept_part_of(const InputFile& input) const;
  /// Returns a message if two inputs have one output, and then leaves `files` as they are.
  std::optional<std::string> drop_repeats(std::vector<InputFile>& files,
                                          const std::vector<std::string>& others) const;

  const RunArguments& arguments_;
  Kind kind_ = Kind::one;
  bool keep_format_ = false;
  std::string folder_;
  std::string pattern_;  // What follows the folder.
  // The folder below which inputs keep their places: all of them with --root, and else listed ones.
  std::optional<std::filesystem::path> root_;
};

}  // namespace cli
