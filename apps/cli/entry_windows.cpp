#include <windows.h>

#include <memory>
#include <stdexcept>

#include "entry.hpp"

#if defined(__MINGW32__)
// Windows' shells leave *.png to the program.
int _dowildcard = 1;  // NOLINT(bugprone-reserved-identifier,readability-identifier-naming)
#endif

bool cli::output_is_terminal() {
  DWORD mode = 0;
  return GetConsoleMode(GetStdHandle(STD_OUTPUT_HANDLE), &mode) != 0;
}

std::filesystem::path cli::path_of(const std::string& word) {
  return std::u8string(word.begin(), word.end());
}

std::filesystem::path cli::real_path_of(const std::string& word) {
  // Opening a pipe would use it up.
  if (word.starts_with(R"(\\.\)") || word.starts_with("//./")) return {};
  constexpr DWORD longest = 32768;
  std::wstring name(longest, 0);
  name.resize(GetFullPathNameW(path_of(word).c_str(), longest, name.data(), nullptr));
  if (!name.starts_with(LR"(\\?\)") && !name.starts_with(LR"(\\.\)"))
    name = name.starts_with(LR"(\\)") ? LR"(\\?\UNC)" + name.substr(1) : LR"(\\?\)" + name;
  void* const opened =
      CreateFileW(name.c_str(), 0, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, nullptr,
                  OPEN_EXISTING, 0, nullptr);
  if (opened == INVALID_HANDLE_VALUE) return {};
  const std::unique_ptr<void, decltype(&CloseHandle)> file(opened, CloseHandle);
  std::wstring real(longest, 0);
  real.resize(GetFinalPathNameByHandleW(opened, real.data(), longest, 0));
  return real;
}

void cli::start_viewer(const std::vector<std::string>& /*words*/) {
  throw std::runtime_error("the viewer isn't built for Windows; use pixfuse run with -o");
}

int wmain(int argc, wchar_t** argv) {
  std::vector<std::string> words;
  for (int i = 1; i < argc; ++i) {
    const int size = WideCharToMultiByte(CP_UTF8, 0, argv[i], -1, nullptr, 0, nullptr, nullptr);
    std::string& word = words.emplace_back(size, '\0');
    WideCharToMultiByte(CP_UTF8, 0, argv[i], -1, word.data(), size, nullptr, nullptr);
    word.pop_back();
  }
  return cli::run_command(words);
}
