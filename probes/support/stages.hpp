// How a built-in probe runs in one worker: it gathers facts, and a pure judge turns them into findings. A capture keeps
// the facts, and a replay runs the judge alone. Only a probe's plugin.cpp includes this.
#pragma once

#include <functional>
#include <map>
#include <set>

#include "model/json.hpp"
#include "support/gathering.hpp"

namespace accelvitals {

/// For a worker that remembers nothing, as every part is.
struct NoState {};

template <class Facts, class State = NoState>
struct Stages {
  /// Fills in the facts. Nothing else may look at the node, since a replay leaves just this out.
  std::function<void(const Gathering&, const State& earlier, Facts&)> gather;
  /// Brings its copy of the earlier state up to date.
  std::function<Judgement(const Facts&, State&, const Context&)> judge;
  /// Reads what release 0.1.0 stored. It gives an empty state for anything else.
  State (*migrate)(std::string_view stored) = nullptr;
};

/// Gives the daemon what a judgement has beyond the earlier ones of this worker.
class Reporter {
 public:
  explicit Reporter(const Run& run) : run_(run) {}

  void report(const Judgement& judgement);

 private:
  Run run_;
  std::multimap<Key, Finding> findings_;
  std::set<std::pair<std::string, Pairs>> series_;
  std::vector<Card> cards_;
  std::vector<DeviceInfo> devices_;
  std::size_t events_ = 0;
};

namespace detail {

constexpr int state_format = 2;

Context context_of(const Run& run, bool is_complete);
std::string captured(nlohmann::json facts, const Context& context);
/// The facts in what `captured` gave, with the context as it was then.
nlohmann::json replayed(std::string_view text, Context& context);

template <class State>
State read_state(std::string_view stored, State (*migrate)(std::string_view)) {
  const auto json = nlohmann::json::parse(stored, nullptr, false);
  if (!json.contains("format")) return migrate != nullptr ? migrate(stored) : State{};
  try {
    return json["format"] == state_format ? json.at("state").template get<State>() : State{};
  } catch (const nlohmann::json::exception&) {
    return {};
  }
}

}  // namespace detail

template <class Facts, class State>
void run_stages(const Run& run, const Stages<Facts, State>& stages) {
  constexpr bool has_state = !std::is_same_v<State, NoState>;
  State earlier{};
  if constexpr (has_state) earlier = detail::read_state(run.state(), stages.migrate);
  Reporter reporter(run);
  const auto judge = [&](const Facts& facts, const Context& context) {
    State state = earlier;
    const Judgement judgement = stages.judge(facts, state, context);
    // First, so that a run which is cut short has not reported a fault that its state lacks.
    if constexpr (has_state) run.set_state(json_text({{"format", detail::state_format}, {"state", state}}));
    reporter.report(judgement);
  };

  if (const auto recorded = run.replayed_facts()) {
    Context context = detail::context_of(run, true);
    const Facts facts = detail::replayed(*recorded, context);
    return judge(facts, context);
  }
  Facts facts{};
  const auto judge_so_far = [&](bool is_complete) {
    const Context context = detail::context_of(run, is_complete);
    if (run.is_captured()) run.set_facts(detail::captured(facts, context));
    judge(facts, context);
  };
  stages.gather({run, [&] { judge_so_far(false); }}, earlier, facts);
  judge_so_far(true);
}

/// For a part: the state that the main run began with.
template <class State>
State earlier_state(const Run& run) {
  return detail::read_state<State>(run.state(), nullptr);
}

/// What the main run asked of this worker, with `add_part(json_text(part))`.
template <class Part>
Part part_of(const Run& run) {
  return nlohmann::json::parse(run.part()).get<Part>();
}

}  // namespace accelvitals
