#pragma once

// Names each input's output.

#include <string>

#include "inputs.hpp"

namespace cli {

/// Throws if writing `output` would lose `input`, or garble a terminal.
void check_one_output(const std::string& input, const std::string& output);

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

  /// Drops inputs that are named twice. Throws if an output would be written twice, or over an
  /// input.
  void check(Inputs& inputs) const;

 private:
  enum class Kind { in_place, one, pattern };

  void use_template(const std::string& text);

  const RunArguments& arguments_;
  Kind kind_ = Kind::one;
  bool keep_format_ = false;
  std::string folder_;
  std::string pattern_;  // What follows the folder.
};

}  // namespace cli
