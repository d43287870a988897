#include <array>
#include <csignal>

#include "base/format.hpp"
#include "daemon/capture/capture_file.hpp"
#include "daemon/cli/commands.hpp"
#include "daemon/cli/output.hpp"
#include "daemon/cli/replay.hpp"
#include "daemon/config/values.hpp"
#include "daemon/http/routes.hpp"
#include "daemon/http/server.hpp"

namespace accelvitals {
namespace {

struct Scene {
  const char* name;
  const char* story;
};

/// Each has a capture in demo/. The first is the default.
constexpr std::array scenes{Scene{"upgrade", "its driver was upgraded, and it was not rebooted"},
                            Scene{"dying-gpu", "the memory of one GPU is failing"},
                            Scene{"bad-cable", "one InfiniBand cable is bad"}, Scene{"healthy", "all is well"}};

Strings scene_names() {
  Strings names;
  for (const Scene& scene : scenes) names.emplace_back(scene.name);
  return names;
}

const Scene& scene_named(const std::string& name) {
  for (const Scene& scene : scenes) {
    if (name.empty() || name == scene.name) return scene;
  }
  throw UsageError(values::unknown_name("scene", name, scene_names()));
}

/// The clock stands still, so the scene never goes stale.
void serve_scene(Snapshot snapshot, Instant at, const Address& address) {
  EventLoop loop;
  bool is_interrupted = false;
  const auto stop = [&] { is_interrupted = true; };
  const std::array signals{loop.on_signal(SIGTERM, stop), loop.on_signal(SIGINT, stop)};
  Board board;
  board.post(std::move(snapshot));
  board.beat(at);
  http::Routes routes(board);
  std::unique_ptr<http::Server> server;
  try {
    server = http::serve_plain(address, {[&](const http::Request& request) { return routes.answer(request, at); }});
  } catch (const std::exception& error) {
    throw UsageError(error.what());
  }
  complain(text("serving http://{0}/health and http://{0}/ until Ctrl-C", server->address()));
  loop.run_until([&] { return is_interrupted; });
}

}  // namespace

int run_demo(const Arguments& arguments) {
  const Scene& scene = scene_named(arguments.scene);
  Arguments of_replay = arguments;
  of_replay.capture_file = text("{}/{}.capture", Installation::of_this_program().demo_folder(), scene.name);
  const Capture capture = read_capture(of_replay.capture_file);
  SingleRun run = replay(capture, of_replay);
  complain(text("this is a simulated node, not this machine: {}. The scenes are {}.", scene.story,
                list_in_prose(scene_names())));
  if (arguments.serves_scene) {
    serve_scene({std::move(run.verdict), {}, {}, capture.saved.history}, capture.moment.at,
                arguments.listen.value_or(Address()));
  } else {
    print_report(run.report, arguments);
  }
  return 0;
}

}  // namespace accelvitals
