#include "base/log.hpp"

#include <atomic>

namespace pixfuse::detail {
namespace {

struct Listener {
  LogHandler handler;
  void* context;
  const Listener* older;
};

// The log uses no lock, because a forked child could inherit it locked. Another thread may
// therefore be reading any listener, so none is ever freed. They form a list from `newest`, and
// setting the same handler and context again reuses their entry.
std::atomic<const Listener*> newest = nullptr;
std::atomic<const Listener*> current = nullptr;

}  // namespace

void set_log_handler(LogHandler handler, void* context) {
  const Listener* known = newest;
  while (known != nullptr && (known->handler != handler || known->context != context))
    known = known->older;
  if (known == nullptr) {
    auto* const added = new Listener{handler, context, newest};
    while (!newest.compare_exchange_weak(added->older, added)) {
    }
    known = added;
  }
  current = known;
}

void log(LogLevel level, const std::string& message) {
  const Listener* const listener = current;
  if (listener != nullptr && listener->handler != nullptr)
    listener->handler(static_cast<int>(level), message.c_str(), listener->context);
}

}  // namespace pixfuse::detail
