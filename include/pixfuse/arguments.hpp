#pragma once

// What steps take besides single numbers.

#include <initializer_list>
#include <string>
#include <utility>
#include <vector>

#include <pixfuse/number.hpp>
#include <pixfuse/pipeline.hpp>

namespace pixfuse {

// NOLINTBEGIN(google-explicit-constructor): these are written as plain arguments.

/// One number, or several in braces.
class NumberList {
 public:
  NumberList(double value) : items_{value} {}
  NumberList(const Number& number) : items_{number} {}
  NumberList(std::initializer_list<Number> items) : items_(items) {}
  NumberList(std::vector<Number> items) : items_(std::move(items)) {}
  NumberList(const std::vector<double>& values) : items_(values.begin(), values.end()) {}

  [[nodiscard]] const std::vector<Number>& items() const { return items_; }

 private:
  std::vector<Number> items_;
};

/// Gray, or red, green and blue, and then any alpha, each in the sample's units or a percentage.
/// Or a word, which means the same at any depth: "white", "#ff8000".
class Color {
 public:
  Color(double gray) : values_{gray} {}
  Color(int gray) : Color(static_cast<double>(gray)) {}
  Color(const Number& gray) : values_{gray} {}
  Color(std::initializer_list<Number> values) : values_(values) {}
  Color(const char* word) : word_(word != nullptr ? word : "") {}
  Color(std::string word) : word_(std::move(word)) {}

  [[nodiscard]] const std::vector<Number>& values() const { return values_; }
  [[nodiscard]] const std::string& word() const { return word_; }

 private:
  std::vector<Number> values_;
  std::string word_;
};

// The namespace tells this class, in symbols, from release 0.3's, which held only a name.
inline namespace with_steps {

/// A step's second picture: steps run on the picture as it is, or a named input and any steps.
class ImageArgument {
 public:
  ImageArgument(const Pipeline& steps) : steps_(steps) {}
  ImageArgument(std::string name, const Pipeline& steps)
      : is_named_(true), name_(std::move(name)), steps_(steps) {}

  [[nodiscard]] bool is_named() const { return is_named_; }
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const Pipeline& steps() const { return steps_; }

  friend ImageArgument operator|(ImageArgument picture, const Pipeline& more) {
    picture.steps_ = picture.steps_ | more;
    return picture;
  }

 private:
  bool is_named_ = false;
  std::string name_;
  Pipeline steps_;
};

/// A picture that each run takes from `RunOptions::inputs`. `$other` in pipeline text.
inline ImageArgument named_input(std::string name) {
  return {std::move(name), Pipeline()};
}

}  // namespace with_steps

// NOLINTEND(google-explicit-constructor)

}  // namespace pixfuse
