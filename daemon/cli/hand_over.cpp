#include "daemon/cli/hand_over.hpp"

#include "daemon/cli/output.hpp"
#include "daemon/control/socket.hpp"
#include "daemon/reasons.hpp"

namespace accelvitals {
namespace {

constexpr Duration time_for_daemon = std::chrono::seconds(5);

bool is_result_of_test(const Finding& finding) {
  if (finding.is_deferral() || finding.status == Status::skip || finding.status == Status::unknown) return false;
  return finding.condition != Condition::routine ||
         (finding.status == Status::fail && (finding.is(reasons::driver_hung) || finding.is(reasons::driver_crashed)));
}

}  // namespace

HandOver::~HandOver() {
  const std::string trouble = send();
  const auto has_problem = [](const control::Request& each) {
    return std::ranges::any_of(each.findings, &Finding::is_problem);
  };
  if (std::ranges::any_of(unsent_, has_problem))
    complain("no daemon has taken this result, so nothing will drain the node for it. " + trouble);
}

std::function<void(const Finding&, const std::vector<Card>&)> HandOver::failures_of(const std::string& probe,
                                                                                    Verdict& verdict) {
  return [this, probe, &verdict](const Finding& failure, const std::vector<Card>& cards) {
    has_found_failure_ = true;
    verdict.absorb_test(probe, {{failure}}, cards, Moment::now());
    if (!is_wanted(failure)) return;
    unsent_.push_back({.command = "results", .probes = {probe}, .findings = {{failure}}, .cards = cards});
    send();
  };
}

// One request a device keeps each small, and a device's findings together.
void HandOver::add_results(const Records& records) {
  for (const auto& record : records) {
    if (record->runs.all == 0) continue;
    std::map<std::string, std::vector<ReportedFinding>> by_device;
    for (const auto& finding : record->saved.result->findings) {
      if (is_result_of_test(finding) && is_wanted(finding)) by_device[finding.key.device].push_back(finding);
    }
    for (auto& [device, findings] : by_device) {
      unsent_.push_back({.command = "results", .probes = {record->name}, .findings = std::move(findings)});
      if (const auto card = record->saved.cards.find(device); card != record->saved.cards.end())
        unsent_.back().cards = {card->second};
    }
  }
  send();
}

bool HandOver::is_wanted(const Finding& finding) const {
  return folder_ && (!is_of_this_node_ || is_of_this_node_(finding));
}

std::string HandOver::send() {
  std::string trouble;
  bool is_there = true;
  // It refuses the results of a probe that it does not run, and may still take another's.
  std::erase_if(unsent_, [&](const control::Request& request) {
    if (!is_there) return false;
    try {
      const control::Answer answer = control::ask_briefly(folder_.value_or(""), request, time_for_daemon);
      if (answer.outcome == control::Outcome::done) return true;
      is_there = answer.outcome != control::Outcome::unanswered;
      trouble = answer.message;
    } catch (const std::exception& error) {
      trouble = error.what();
    }
    return false;
  });
  return trouble;
}

}  // namespace accelvitals
