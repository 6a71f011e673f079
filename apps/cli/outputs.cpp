#include "outputs.hpp"

#include <algorithm>
#include <array>
#include <functional>

#include <fmt/core.h>

#include "errors.hpp"
#include "files.hpp"
#include "system.hpp"

namespace cli {
namespace {

namespace fs = std::filesystem;

constexpr std::array<std::string_view, 4> fields{"{dir}", "{name}", "{stem}", "{ext}"};
constexpr std::string_view separators = fs::path::preferred_separator == '/' ? "/" : "/\\";

bool has_field(const std::string& text) {
  return std::ranges::any_of(
      fields, [&](std::string_view field) { return text.find(field) != std::string::npos; });
}

// The index of the field that `text` starts with, or the count of fields.
std::size_t field_at(std::string_view text) {
  return std::ranges::find_if(fields,
                              [&](std::string_view field) { return text.starts_with(field); }) -
         fields.begin();
}

// Finds files by their identity, and keeps only a hash of each, since there may be millions.
class FileIndex {
 public:
  using NameOf = std::function<std::string(std::size_t)>;

  FileIndex(std::size_t count, NameOf name_of_file) : name_of_(std::move(name_of_file)) {
    hashes_.reserve(count);
    for (std::size_t i = 0; i < count; ++i)
      hashes_.emplace_back(hash_(identity_of(name_of_(i))), i);
    std::ranges::sort(hashes_);
  }

  /// The first file that has this identity, if it comes before `end`.
  [[nodiscard]] std::optional<std::size_t> find(const std::string& identity,
                                                std::size_t end = SIZE_MAX) const {
    for (const auto& [hash, i] :
         std::ranges::equal_range(hashes_, hash_(identity), {}, &Entry::first)) {
      if (i < end && identity_of(name_of_(i)) == identity) return i;
    }
    return std::nullopt;
  }

 private:
  using Entry = std::pair<std::size_t, std::size_t>;

  NameOf name_of_;
  std::hash<std::string> hash_;
  std::vector<Entry> hashes_;
};

[[noreturn]] void refuse_writing_over(const std::string& output) {
  throw UsageError(
      fmt::format("{} is an input; to write over it, use pixfuse run with --in-place", output));
}

}  // namespace

void check_one_output(const std::string& input, const std::string& output) {
  if (is_standard_output(output) && is_terminal(stdout))
    throw UsageError("standard output is a terminal; redirect it, or name a file");
  if (input.empty() || is_stream(output)) return;
  std::error_code error;
  const fs::path real = real_path_of(output);
  if (fs::equivalent(input_path(input), path_of(output), error) ||
      (!real.empty() && input != "-" && real == real_path_of(input)))
    refuse_writing_over(output);
}

Outputs::Outputs(const RunArguments& arguments) : arguments_(arguments) {
  if (arguments.in_place) {
    kind_ = Kind::in_place;
    keep_format_ = true;
    return;
  }
  if (arguments.output.value_or("").empty())
    throw UsageError("there is no output; add -o FILE, or --in-place to write over the input");
  const std::string& output = *arguments.output;
  const bool are_many = names_many(arguments);
  const bool has_braces = output.find('{') != std::string::npos;
  std::error_code error;
  const fs::file_status status = fs::status(path_of(output), error);
  const bool is_folder = !is_stream(output) && !has_field(output) &&
                         (is_directory(status) || !path_of(output).has_filename() ||
                          (are_many && !has_braces && !exists(status) && !format_named_by(output)));
  if (is_folder) {
    folder_ = name_of(path_of(output) / "");
    use_template(arguments.format ? "{dir}/{stem}." + *arguments.format : "{dir}/{name}");
  } else if (has_field(output) || (are_many && has_braces)) {
    std::size_t first = 0;
    while (first < output.size() &&
           field_at(std::string_view(output).substr(first)) == fields.size())
      ++first;
    const std::size_t own = name_of(path_of(output.substr(0, first)).filename()).size();
    folder_ = output.substr(0, first - own);
    use_template(output.substr(first - own));
  } else if (are_many) {
    const std::size_t count = arguments.inputs.size();
    throw UsageError(fmt::format(
        "{} for one output; give -o a folder, as in out/, or a template, as in 'out/{{stem}}.png'",
        count > 1 ? fmt::format("there are {} inputs", count) : "there is a folder or a list"));
  } else {
    pattern_ = output;
  }
}

void Outputs::use_template(const std::string& text) {
  bool has_own = false;
  for (std::size_t at = text.find('{'); at != std::string::npos; at = text.find('{', at + 1)) {
    has_own = field_at(std::string_view(text).substr(at)) < fields.size();
    if (!has_own) break;
  }
  if (!has_own) {
    throw UsageError(
        fmt::format("-o is '{}'; a template's fields are {{dir}}, {{name}}, {{stem}} and {{ext}}",
                    *arguments_.output));
  }
  kind_ = Kind::pattern;
  pattern_ = path_of(text).has_filename() && !text.ends_with("{dir}") ? text : text + "/{name}";
  keep_format_ =
      !arguments_.format && (pattern_.ends_with("{name}") || pattern_.ends_with("{ext}") ||
                             !path_of(pattern_).has_extension());
}

std::string Outputs::name_for(const InputFile& input) const {
  if (kind_ != Kind::pattern) return kind_ == Kind::one ? pattern_ : input.name;
  const fs::path kept = path_of(input.name.substr(input.kept_from));
  const std::string extension = name_of(kept.extension());
  const std::array<std::string, fields.size()> values{
      name_of(kept.parent_path()), name_of(kept.filename()), name_of(kept.stem()),
      extension.substr(extension.empty() ? 0 : 1)};
  std::string name;
  for (std::string_view rest = pattern_; !rest.empty();) {
    const std::size_t field = field_at(rest);
    if (field < fields.size()) {
      // A name without an extension gets no dot.
      if (fields[field] == "{ext}" && extension.empty() && name.ends_with('.')) name.pop_back();
      name += values[field];
      rest.remove_prefix(fields[field].size());
      continue;
    }
    // An empty {dir} leaves no separator, which at the start would stand for the root.
    const bool is_separator = separators.find(rest[0]) != std::string_view::npos;
    if (!is_separator || path_of(name).has_filename()) name += rest[0];
    rest.remove_prefix(1);
  }
  return folder_ + (folder_.empty() && name == "-" ? "./-" : name);
}

void Outputs::check(Inputs& inputs) const {
  std::vector<InputFile>& files = inputs.files;
  if (kind_ == Kind::one) return check_one_output(files[0].name, pattern_);
  for (const InputFile& file : files) {
    if (kind_ == Kind::in_place && is_stream(file.name))
      throw UsageError(
          fmt::format("--in-place needs files, and '{}' isn't one; use -o", file.name));
    if (file.name.empty() || file.name == "-") {
      throw UsageError(
          fmt::format("{} has no name to give its output; give -o a file",
                      file.name.empty() ? "a source step's picture" : "standard input"));
    }
  }

  const FileIndex outputs(files.size(), [&](std::size_t i) { return name_for(files[i]); });
  std::vector<bool> is_dropped(files.size());
  for (std::size_t i = 0; i < files.size(); ++i) {
    const std::string input = identity_of(files[i].name);
    if (kind_ == Kind::pattern) {
      if (const std::optional<std::size_t> maker = outputs.find(input)) {
        // When a job is resumed, what it wrote beside its inputs is found among them.
        if (!arguments_.skip_existing || identity_of(files[*maker].name) == input)
          refuse_writing_over(files[i].name);
        is_dropped[i] = true;
        continue;
      }
    }
    const std::string output = name_for(files[i]);
    const std::optional<std::size_t> earlier = outputs.find(identity_of(output), i);
    if (!earlier) continue;
    // Overlapping patterns may name a file twice, and it must not be blurred twice.
    is_dropped[i] = identity_of(files[*earlier].name) == input;
    if (!is_dropped[i]) {
      throw UsageError(fmt::format(
          "{} and {} would both be written to {}; a template with {{dir}} or {{name}} may keep "
          "them apart, or else run once for each",
          files[*earlier].name, files[i].name, output));
    }
  }
  std::erase_if(files, [&](const InputFile& file) { return is_dropped[&file - files.data()]; });
}

}  // namespace cli
