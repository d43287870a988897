// The rules that take minutes or days to show, one at a time.
#include <gtest/gtest.h>

#include "daemon/verdict/verdict.hpp"

namespace accelvitals {
namespace {

using namespace std::chrono_literals;

Finding fault(const std::string& reason, Key key, Action action = Action::reset_gpu, Onset onset = Onset::at_once,
              Recovery recovery = Recovery::next_pass) {
  return {std::move(key), Status::fail, reason, action, Layer::hardware, Role::standalone,
          "It broke.",    "Mend it.",   {},     onset,  recovery};
}

Finding in_role(Finding finding, Role role, Layer layer) {
  finding.role = role;
  finding.layer = layer;
  return finding;
}

Finding skipped(Key key, Role role) {
  return {.key = std::move(key), .status = Status::skip, .reason = "skip", .role = role};
}

/// The probe `gpu` builds on `log`.
class Rule : public testing::Test {
 protected:
  Rule() {
    verdict.plan({{"log", true, {}, true, std::chrono::days(99)}, {"gpu", true, {"log"}, false, std::chrono::days(99)}},
                 at.at);
    give("log", {passed({"read"}, "")});
  }

  void wait(std::chrono::seconds time) { at = {at.at + time, at.wall + time}; }
  /// The cause after this run.
  std::string give(const std::string& probe, RunResult run) {
    verdict.absorb(probe, std::move(run), at);
    return cause().reason;
  }
  std::string give(const std::string& probe, std::initializer_list<Finding> findings) {
    return give(probe, RunResult{.findings = findings});
  }
  [[nodiscard]] Finding cause() const { return verdict.report(at).cause.value_or(ReportedFinding{}); }

  Verdict verdict;
  Moment at{Instant(24h), WallTime(24h)};
};

TEST_F(Rule, RetriesDoubleUpToAMinuteAndStopWhenReady) {
  for (const auto delay : {5s, 10s, 20s, 40s, 60s, 60s}) {
    give("gpu", {fault("old_driver", {"version"}, Action::fix_software)});
    EXPECT_EQ(verdict.retry_delay("gpu", at), delay);
    wait(delay);
  }
  give("gpu", {passed({"version"}, "")});
  EXPECT_FALSE(verdict.retry_delay("gpu", at));
  give("gpu", {fault("worn_out", {"memory", "a"}, Action::service_hardware)});
  EXPECT_FALSE(verdict.retry_delay("gpu", at));
}

TEST_F(Rule, SymptomsOfTheWholeNodesFaultAreNoFailuresOfTheCard) {
  const Finding source = in_role(fault("switch_down", {"switch"}, Action::check_fabric), Role::source, Layer::hardware);
  const Finding symptom = in_role(fault("link_down", {"link", "a"}), Role::symptom, Layer::hardware);
  for (int round = 0; round < 4; ++round) {
    give("log", {source});
    EXPECT_EQ(give("gpu", {symptom}), "switch_down");
    EXPECT_EQ(verdict.report(at).probes.at(1).findings.at(0).action, Action::check_fabric);
    give("log", {passed({"switch"}, "")});
    EXPECT_EQ(give("gpu", {passed({"link", "a"}, "")}), "");
  }
  give("gpu", {symptom});
  EXPECT_EQ(cause().action, Action::reset_gpu);
}

TEST_F(Rule, ThirdFailureWithinAWeekRecursAndOneFailureCountsOnce) {
  const auto fail_and_recover = [&] {
    for (int run = 0; run < 3; ++run) {
      give("log", {fault("xid", {"xid", "a"})});
      give("gpu", {fault("ecc", {"ecc", "a"})});
    }
    give("log", {passed({"read"}, "")});
    return give("gpu", {passed({"ecc", "a"}, "")});
  };
  for (const auto gap : {4 * 24h, 4 * 24h, 24h}) {
    EXPECT_EQ(fail_and_recover(), "");
    wait(gap);
  }
  EXPECT_EQ(fail_and_recover(), "recurring_fault");
  EXPECT_EQ(verdict.clear({}, "a", "").ended.size(), 1U);
  EXPECT_EQ(give("gpu", {passed({"ecc", "a"}, "")}), "");
  EXPECT_EQ(fail_and_recover(), "recurring_fault");
}

TEST_F(Rule, FaultThatIsClearedAndStillThereIsNoNewFailure) {
  for (int round = 0; round < 5; ++round) {
    EXPECT_EQ(give("gpu", {fault("ecc", {"ecc", "a"})}), "ecc");
    verdict.clear({}, "a", "");
  }
  EXPECT_EQ(verdict.saved().failures.at("a").size(), 1U);
}

TEST_F(Rule, FaultThatCardsShareCountsForNoneEvenIfOneShowsItFirst) {
  give("gpu", {passed({"ecc", "a"}, "")});
  for (int round = 0; round < 4; ++round) {
    give("log", {fault("xid", {"xid", "a"})});
    wait(1s);
    give("log", {fault("xid", {"xid", "a"}), fault("xid", {"xid", "b"})});
    EXPECT_EQ(give("log", {passed({"read"}, "")}), "");
    wait(1h);
  }
}

TEST_F(Rule, AcceptanceCoversTheFaultAsItWas) {
  const Finding accepted = fault("down", {"state", "a/1"}).covering({"one"});
  give("gpu", {accepted});
  verdict.accept({"a", "down", at.wall + 1h, "", at.wall}, verdict.problems());
  const auto status_with = [&](const Finding& finding) {
    give("gpu", {finding});
    return cause().status;
  };
  EXPECT_EQ(status_with(accepted), Status::warn);
  EXPECT_EQ(status_with(Finding(accepted).covering({"one", "two"})), Status::fail);
  EXPECT_EQ(status_with(Finding(accepted).as(Action::reboot)), Status::fail);
  EXPECT_EQ(status_with(fault("down", {"state", "a/2"}).covering({"one"})), Status::fail);
  EXPECT_EQ(give("gpu", {accepted, in_role(fault("other", {"site"}), Role::standalone, Layer::site).as(Status::warn)}),
            "other");
  at.wall -= 2h;
  EXPECT_EQ(status_with(accepted), Status::fail) << "the clock is wrong";
}

TEST_F(Rule, AcceptedWarningHidesNoFailure) {
  give("gpu", {fault("hot", {"heat", "a"}).as(Status::warn)});
  verdict.accept({"a", "hot", at.wall + 1h, "", at.wall}, verdict.problems());
  give("gpu", {fault("hot", {"heat", "a"})});
  EXPECT_EQ(cause().status, Status::fail);
}

TEST_F(Rule, OnlyATestOfTheSameDevicesThatIsAsHardEndsAFailure) {
  const auto cause_after = [&](Finding finding, Strings devices, Intensity intensity) {
    finding.intensity = intensity;
    verdict.absorb_test("gpu", {{std::move(finding).covering(std::move(devices)).under(Condition::deep)}}, {}, at);
    return cause().reason;
  };
  give("gpu", {passed({"kernel"}, "")});
  cause_after(fault("sums", {"load"}), {"a", "b"}, {10min, 600});
  cause_after(fault("sums", {"load"}), {"a"}, {1min, 300});
  EXPECT_EQ(cause_after(passed({"load"}, ""), {"a", "c"}, {1h, 700}), "sums");
  EXPECT_EQ(cause_after(passed({"load"}, ""), {"a", "b"}, {9min, 700}), "sums");
  EXPECT_EQ(cause_after(passed({"load"}, ""), {"a", "b"}, {1h, 599}), "sums");
  EXPECT_EQ(cause_after(passed({"load"}, ""), {"a", "b", "c"}, {10min, 600}), "");
}

TEST_F(Rule, HoldFollowsItsCardToAnotherSlotAndOutAndBackIn) {
  const Finding wrong = fault("wrong", {"kernel", "a"}, Action::service_hardware, Onset::at_once, Recovery::repair);
  const Findings passes{passed({"kernel", "a"}, ""), passed({"kernel", "b"}, "")};
  give("gpu", {.findings = {wrong}, .cards = {{"a", "one", "1"}, {"b", "two", "2"}}});
  EXPECT_EQ(give("gpu", {.findings = passes, .cards = {{"a", "one", ""}, {"b", "two", "2"}}}), "wrong");
  give("gpu", {.findings = passes, .cards = {{"a", "two", "2"}, {"b", "one", "1"}}});
  EXPECT_EQ(cause().key.device, "b");
  EXPECT_EQ(give("gpu", {.findings = passes, .cards = {{"a", "two", "2"}, {"b", "three", "3"}}}), "");
  EXPECT_EQ(give("gpu", {.findings = passes, .cards = {{"a", "one", "1"}, {"b", "three", "3"}}}), "wrong");
}

TEST_F(Rule, BlockedCallWaitsForAJobUntilItHasLastedOrTheKernelSpeaks) {
  const auto hang = [](const char* device) {
    return in_role(fault("driver_hung", {"nvml", device}, Action::reboot, Onset::blocked_call), Role::symptom,
                   Layer::api_calls);
  };
  EXPECT_EQ(give("gpu", {hang("a").under(Condition::load)}), "driver_busy");
  wait(14min);
  EXPECT_EQ(give("gpu", {hang("b").under(Condition::load)}), "driver_busy");
  wait(1min);
  EXPECT_EQ(give("gpu", {hang("a").under(Condition::load)}), "driver_hung");

  EXPECT_EQ(give("gpu", {passed({"nvml"}, "")}), "");
  EXPECT_EQ(give("gpu", {hang("a").under(Condition::load)}), "driver_busy");
  EXPECT_EQ(give("log", {fault("xid_warning", {"xid", "a"}).as(Status::warn)}), "driver_hung");
}

TEST_F(Rule, StartDelaysAFailureAndItsSymptomsOnlySoLong) {
  const Finding down =
      in_role(fault("down", {"manager"}, Action::fix_software, Onset::after_start), Role::source, Layer::kernel_module);
  give("gpu", {in_role(fault("init", {"init"}, Action::fix_software), Role::symptom, Layer::api_calls)});
  for (const auto time : {0s, 119s}) {
    wait(time);
    EXPECT_EQ(give("log", {.findings = {down}, .started = at.at}), "starting");
    EXPECT_EQ(verdict.report(at).status, Status::unknown);
  }
  wait(1s);
  EXPECT_EQ(give("log", {.findings = {down}, .started = at.at}), "down");
}

TEST_F(Rule, SignOfAResetFailsOnlyOnceARunHasSeenItLast) {
  const Finding joining = fault("joining", {"fabric", "a"}, Action::check_fabric, Onset::lasting);
  EXPECT_EQ(give("gpu", {joining}), "starting");
  wait(2min);
  EXPECT_EQ(cause().reason, "starting");
  EXPECT_EQ(give("gpu", {joining}), "joining");
}

TEST_F(Rule, DayWithoutEvidenceWarnsButNotForJobs) {
  const Key key{"kernel", "a"};
  for (const Role role : {Role::deferral, Role::no_evidence, Role::deferral}) {
    EXPECT_EQ(give("gpu", {passed({"init"}, ""), skipped(key, role)}), "");
    wait(25h);
  }
  EXPECT_EQ(give("gpu", {passed({"init"}, ""), skipped(key, Role::no_evidence)}), "unchecked");
  give("gpu", {passed(key, "")});
  EXPECT_EQ(give("gpu", {passed({"init"}, ""), skipped(key, Role::no_evidence)}), "");
}

TEST_F(Rule, StrongestCureOfOneDeviceIsTheCause) {
  give("log", {in_role(fault("xid", {"xid", "a"}), Role::source, Layer::hardware)});
  const Finding reboot = in_role(fault("reboot", {"action", "a"}, Action::reboot), Role::source, Layer::hardware);
  EXPECT_EQ(give("gpu", {fault("worn", {"memory", "b"}, Action::service_hardware)}), "xid");
  EXPECT_EQ(give("gpu", {reboot}), "reboot");
  EXPECT_EQ(give("gpu", {reboot, fault("worn", {"memory", "a"}, Action::service_hardware)}), "worn");
}

TEST_F(Rule, DeepFailureNeedsADeepPass) {
  const Key key{"memory", "a"};
  give("gpu", {passed({"kernel", "a"}, "")});
  verdict.absorb_test("gpu", {{fault("driver_hung", key, Action::reboot, Onset::blocked_call)}}, {}, at);
  EXPECT_EQ(give("gpu", {passed({"kernel", "a"}, "")}), "driver_hung");
  verdict.absorb_test("gpu", {{passed({"memory", "b"}, "").under(Condition::deep)}}, {}, at);
  EXPECT_EQ(cause().reason, "driver_hung");
  verdict.absorb_test("gpu", {{passed(key, "").under(Condition::deep)}}, {}, at);
  EXPECT_EQ(cause().reason, "");
}

TEST(Attempts, FailuresThatNeverAgreeAreUnknownAndCertainOnesStand) {
  const auto odd = [](const char* device) { return fault("odd", {"call", device}, Action::none, Onset::second_try); };
  Attempts attempts({});
  EXPECT_FALSE(attempts.add({odd("a"), fault("wrong", {"kernel", "a"})}, true));
  EXPECT_FALSE(attempts.add({odd("b")}, true));
  const Findings findings = attempts.add({odd("b"), odd("c")}, true).value();
  ASSERT_EQ(findings.size(), 3U);
  EXPECT_EQ(findings[0].reason + " " + findings[1].reason + " " + findings[2].reason, "odd unconfirmed wrong");
}

}  // namespace
}  // namespace accelvitals
