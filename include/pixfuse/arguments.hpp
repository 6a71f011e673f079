#pragma once

// The types of steps' arguments other than single numbers: lists, colours and second pictures.

#include <initializer_list>
#include <string>
#include <utility>
#include <vector>

#include <pixfuse/number.hpp>
#include <pixfuse/pipeline.hpp>

namespace pixfuse {

// NOLINTBEGIN(google-explicit-constructor): these are written as plain arguments.

/// A list argument, such as a kernel or a matrix. Write one number, or several in braces.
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

/// A colour argument. As numbers, it is one gray level or `{red, green, blue}`, with an optional
/// alpha at the end; each is in the sample type's units or a `percent`. As text, it is a name or a
/// hex code, such as "white" or "#ff8000", which means the same at any depth.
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

// Release 0.3's ImageArgument held only a name. The inline namespace gives this class different
// symbols, so that code built for one layout can't be linked with the other.
inline namespace with_steps {

/// The second picture of a step that takes two. In `subtract(box_blur(3))`, it is the result of
/// running steps on the current picture. In `mask(named_input("m") | gray())`, it is a named input,
/// after any steps that follow the name.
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

/// Stands for a picture that each run takes from `RunOptions::inputs`. In pipeline text,
/// `named_input("other")` is written `$other`.
inline ImageArgument named_input(std::string name) {
  return {std::move(name), Pipeline()};
}

}  // namespace with_steps

// NOLINTEND(google-explicit-constructor)

}  // namespace pixfuse
