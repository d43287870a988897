#include <unistd.h>

#include "daemon/cli/commands.hpp"
#include "daemon/service/service.hpp"

namespace accelvitals {

int run_serve(const Arguments& arguments) {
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
