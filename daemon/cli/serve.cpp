#include <malloc.h>
#include <unistd.h>

#include <csignal>

#include "daemon/cli/commands.hpp"
#include "daemon/service/service.hpp"

namespace accelvitals {

int run_serve(const Arguments& arguments) {
  static_cast<void>(std::signal(SIGHUP, SIG_IGN));  // until there is a config to reload
  ::mallopt(M_ARENA_MAX, 1);                        // the threads allocate little, and each arena keeps its own slack
  Session session(arguments);
  const Log log(session.log_format());
  int code = 0;
  try {
    Service(session, log).run();
  } catch (const std::exception& error) {
    log.write(Log::Level::error, error.what());
    code = 2;
  }
  if (!log.flush()) ::_exit(code);
  return code;
}

}  // namespace accelvitals
