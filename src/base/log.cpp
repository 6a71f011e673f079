#include "base/log.hpp"

#include <atomic>

namespace pixfuse::detail {
namespace {

struct Listener {
  LogHandler handler;
  void* context;
  const Listener* older;
};

// A lock could be inherited, locked, by a forked child. So listeners are never freed, since another
// thread may be reading one, and each is used again if it is set again.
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
