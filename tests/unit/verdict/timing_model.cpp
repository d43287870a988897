#include "tests/unit/verdict/timing_model.hpp"

#include <array>
#include <random>

#include "base/format.hpp"
#include "daemon/verdict/verdict.hpp"

namespace accelvitals::simulation {
namespace {

using namespace std::chrono_literals;

constexpr const char* probe = "p";
constexpr Duration interval = 5min;
constexpr int events_in_sequence = 14;

/// The kinds of fault. What may end each is written out in note_pass, Node::reboot and Node::act.
enum class Kind : std::uint8_t { software, call, link, heat, fatal, wrong_data };

Finding failure_of(Kind kind, Key key) {
  const auto made = [&](const char* reason, Action action, Layer layer, Onset onset, Recovery recovery) {
    return Finding{key, Status::fail, reason, action, layer, Role::standalone, "", "", {}, onset, recovery};
  };
  using enum Action;
  switch (kind) {
    case Kind::software: return made("software", fix_software, Layer::libraries, Onset::at_once, Recovery::next_pass);
    case Kind::call: return made("call", fix_software, Layer::api_calls, Onset::second_try, Recovery::next_pass);
    case Kind::link: return made("link", check_fabric, Layer::hardware, Onset::after_start, Recovery::next_pass);
    case Kind::heat:
      return made("heat", service_hardware, Layer::hardware, Onset::at_once, Recovery::same_condition)
          .under(Condition::load);
    case Kind::fatal: return made("fatal", reset_gpu, Layer::hardware, Onset::at_once, Recovery::reset);
    default: return made("wrong", service_hardware, Layer::hardware, Onset::at_once, Recovery::repair);
  }
}

Finding no_result(Key key, Status status, Role role) {
  return {.key = std::move(key), .status = status, .reason = "none", .role = role};
}

/// What may keep a healthy node from answering well.
enum class Trouble : std::uint8_t { none, no_worker, slow_calls, shortage, job_blocks_driver, training };

struct SimulatedCard {
  std::string name;
  Kind kind;
  int serial = 0;
  bool is_faulty = false;
  bool has_job = false;
  bool gives_errors = false;
  bool is_unlisted = false;
  bool uses_mig = false;

  // The truth about what the daemon has been shown.
  bool is_known_faulty = false;
  bool was_reached = false;
  bool was_replaced = false;
  int failures = 0;
  WallTime accepted_until{};

  [[nodiscard]] bool is_hardware() const { return kind >= Kind::heat; }
  [[nodiscard]] bool is_recurring() const { return failures >= 3; }
  [[nodiscard]] bool is_tested() const {
    return !gives_errors && !is_unlisted && (!has_job || (kind != Kind::call && kind != Kind::wrong_data));
  }
  void note_fault() {
    if (is_hardware() && !is_known_faulty) ++failures;
    is_known_faulty = true;
  }
  void note_pass() { is_known_faulty &= kind == Kind::wrong_data || (kind == Kind::heat && !has_job); }
  void forget() {
    is_known_faulty = false;
    failures = 0;
  }
};

class Node {
 public:
  Node(std::uint32_t seed, Courses courses) : random_(seed), courses_(courses) {
    for (const char* name : {"a", "b"}) cards_.push_back({name, static_cast<Kind>(below(6))});
    start_daemon({});
  }

  Breaches play() && {
    for (int event = 0; event < events_in_sequence; ++event) {
      act(cards_[below(2)]);
      pass_time(std::array<Duration, 6>{0s, 3s, 20s, 61s, 2min, 6min}.at(below(6)));
    }
    return std::move(breaches_);
  }

 private:
  std::size_t below(std::size_t limit) { return random_() % limit; }
  Duration up_to(Duration limit) { return Duration(below(static_cast<std::size_t>(limit.count()))); }
  [[nodiscard]] Moment moment() const {
    return {at_, WallTime(std::chrono::floor<std::chrono::seconds>(at_.time_since_epoch()))};
  }
  [[nodiscard]] Trouble trouble() const { return at_ < trouble_until_ ? trouble_ : Trouble::none; }

  void begin(Trouble trouble, Duration length) {
    trouble_ = trouble;
    trouble_until_ = at_ + length;
    due_ = at_;
  }

  void start_daemon(SavedVerdict saved) {
    verdict_ = Verdict("n", {}, std::move(saved), moment());
    verdict_.plan({{.name = probe, .lifetime = 2 * (interval + 1min)}}, at_);
    due_ = at_;
  }

  void reboot() {
    SavedVerdict saved = verdict_.saved();
    saved.note_reboot();
    booted_ = at_;
    for (auto& card : cards_) {
      card.has_job = false;
      if (card.kind == Kind::fatal) card.is_faulty = card.is_known_faulty = false;
    }
    begin(Trouble::training, up_to(5min));
    start_daemon(std::move(saved));
  }

  void act(SimulatedCard& card) {
    switch (below(20)) {
      case 0:
      case 1:
      case 2: card.is_faulty = true; break;
      case 3:
      case 4: card.is_faulty = false; break;
      case 5: card.has_job = !card.has_job; break;
      case 6: card.gives_errors = !card.gives_errors; break;
      case 7: card.is_unlisted = !card.is_unlisted; break;
      case 8: card.uses_mig = !card.uses_mig; break;
      case 9: odd_answers_ = 1; break;
      case 10: return begin(static_cast<Trouble>(1 + below(3)), up_to(3min));
      case 11:
        // A second job waits until the driver has been seen free.
        if (!is_seen_blocked_ && trouble() != Trouble::job_blocks_driver)
          begin(Trouble::job_blocks_driver, up_to(14min));
        return;
      case 12:
        if (!is_seen_training_ && trouble() != Trouble::training) {
          driver_loaded_ = at_;
          begin(Trouble::training, up_to(2min));
        }
        return;
      case 13: return reboot();
      case 14: return start_daemon(verdict_.saved());
      case 15:  // the daemon is stopped
        at_ += up_to(20min);
        troubled_at_ = at_;
        return;
      case 16:
        verdict_.clear({}, card.name, "");
        card.is_known_faulty = false;
        due_ = at_;
        return;
      case 17:
        ++card.serial;
        card.is_faulty = false;
        card.was_replaced = card.was_reached;
        break;
      case 18:
        card.accepted_until = moment().wall + 2min;
        verdict_.accept({card.name, failure_of(card.kind, {}).reason, card.accepted_until, ""}, verdict_.problems());
        return;
      default: return verdict_.pause(1s + up_to(3min), moment());
    }
    if (below(2) == 0) due_ = at_;  // some changes give a node event
  }

  Finding look_at(const SimulatedCard& card, bool shows_wrong_data) {
    const Key key{"c", card.name, card.uses_mig ? "mig" : ""};
    if (!card.is_tested()) return no_result(key, Status::skip, card.gives_errors ? Role::no_evidence : Role::deferral);
    const bool shows = card.kind == Kind::heat ? card.has_job : card.kind != Kind::wrong_data || shows_wrong_data;
    const bool seems_faulty = (card.kind == Kind::link && trouble() == Trouble::training) ||
                              (card.kind == Kind::call && (trouble() == Trouble::shortage || odd_answers_-- > 0));
    if ((card.is_faulty && shows) || seems_faulty) return failure_of(card.kind, key);
    return passed(key, "").under(card.has_job ? Condition::load : Condition::routine);
  }

  /// The findings of a run that reaches the cards, with its second tries.
  Findings look() {
    const bool shows_wrong_data = below(2) == 0;
    for (Attempts attempts({});;) {
      Findings findings;
      for (const auto& card : cards_) {
        if (!card.is_unlisted) findings.push_back(look_at(card, shows_wrong_data));
      }
      odd_answers_ = 0;
      findings.push_back(passed({"start"}, ""));
      if (courses_ == Courses::ignored) return findings;
      if (auto agreed = attempts.add(std::move(findings), true)) return std::move(*agreed);
    }
  }

  void note_what_is_shown(const Findings& findings) {
    const bool may_be_starting = at_ < booted_ + 5min || at_ < driver_loaded_ + 2min || at_ < resumed_ + 2min;
    for (auto& card : cards_) {
      if (card.is_unlisted) continue;
      card.was_reached = true;
      if (std::exchange(card.was_replaced, false)) {
        card.forget();
        card.accepted_until = {};
      }
      const auto finding = std::ranges::find(findings, card.name, [](const Finding& each) { return each.key.device; });
      if (finding->status == Status::pass) card.note_pass();
      const bool is_excused =
          (card.kind == Kind::link && may_be_starting) || (card.kind == Kind::call && trouble() == Trouble::shortage);
      if (finding->status == Status::fail && card.is_faulty && !is_excused) card.note_fault();
      // A real fault that may have been taken for a start is neither known nor health.
      if (card.is_tested())
        may_be_held_[card.name] = finding->status == Status::fail && (card.is_faulty || may_be_held_[card.name]);
    }
  }

  void run_probe() {
    RunResult run{.started = driver_loaded_, .uptime = at_ - booted_};
    const Trouble now = trouble();
    run.complete = now == Trouble::none || now == Trouble::shortage || now == Trouble::training;
    if (now == Trouble::job_blocks_driver) {
      run.findings = {{{"start"},
                       Status::fail,
                       "hung",
                       Action::reboot,
                       Layer::api_calls,
                       Role::symptom,
                       "",
                       "",
                       {},
                       Onset::blocked_call,
                       Recovery::next_pass,
                       Condition::load}};
    } else if (!run.complete) {
      run.findings = {no_result({"run"}, Status::unknown, Role::standalone)};
    } else {
      run.findings = look();
      note_what_is_shown(run.findings);
      if (now == Trouble::shortage) run.shortage = "none";
      for (const auto& card : cards_) {
        if (!card.is_unlisted) run.cards.push_back({card.name, "", card.name + std::to_string(card.serial)});
      }
    }
    is_seen_blocked_ = now == Trouble::job_blocks_driver;
    is_seen_training_ = now == Trouble::training;
    if (courses_ == Courses::ignored) {
      run.cards.clear();
      for (Finding& finding : run.findings) std::tie(finding.onset, finding.recovery) = std::pair(Onset(), Recovery());
    }
    verdict_.absorb(probe, std::move(run), moment());
    const auto retry = courses_ == Courses::declared ? verdict_.retry_delay(probe, moment()) : std::nullopt;
    due_ = at_ + std::min(retry.value_or(interval), interval);
  }

  void pass_time(Duration length) {
    for (const Instant end = at_ + length;;) {
      const auto pause = verdict_.paused();
      const Instant next = std::max(at_, pause ? pause->end : due_);
      at_ = std::min(next, end);
      if (next > end) return compare();
      if (pause) {
        verdict_.resume(resumed_ = troubled_at_ = at_);
      } else {
        compare();
      }
      run_probe();
      compare();
    }
  }

  void compare() {
    const Report report = verdict_.report(moment());
    const auto breach = [&](std::string& first) {
      if (first.empty())
        first = text("{} at {}", report.cause ? report.cause->reason : "fit", time_text(moment().wall));
    };
    bool is_healthy = true;
    bool is_troubled = verdict_.paused().has_value();
    for (const auto& card : cards_) {
      const bool must_keep_jobs_off = card.is_known_faulty && moment().wall >= card.accepted_until;
      if (must_keep_jobs_off && report.is_fit()) breach(breaches_.fault_ended_without_evidence);
      const bool may_be_held = card.is_known_faulty || may_be_held_[card.name];
      is_healthy &= !card.is_faulty && !may_be_held && !card.is_recurring();
      // A repaired fault of software or a link must be found out soon. The others wait for a person.
      is_troubled |=
          card.is_faulty || card.is_recurring() || (may_be_held && (card.is_hardware() || !card.is_tested()));
    }
    if (is_healthy && report.status == Status::fail) breach(breaches_.healthy_node_failed);
    if (is_troubled || std::exchange(was_troubled_, false)) troubled_at_ = at_;
    was_troubled_ = is_troubled;
    if (at_ > std::max(troubled_at_, trouble_until_) + 1min && !report.is_fit())
      breach(breaches_.healthy_node_stayed_unready);
  }

  std::minstd_rand random_;
  Courses courses_;
  std::vector<SimulatedCard> cards_;
  std::map<std::string, bool> may_be_held_;
  Verdict verdict_;
  Instant at_{24h};
  Instant due_;
  Instant booted_;
  Instant driver_loaded_;
  Instant resumed_;
  Trouble trouble_ = Trouble::none;
  Instant trouble_until_;
  Instant troubled_at_ = at_;
  bool was_troubled_ = false;
  bool is_seen_blocked_ = false;
  bool is_seen_training_ = false;
  int odd_answers_ = 0;
  Breaches breaches_;
};

}  // namespace

Breaches play_sequence(std::uint32_t seed, Courses courses) { return Node(seed * 2654435761U + 1, courses).play(); }

}  // namespace accelvitals::simulation
