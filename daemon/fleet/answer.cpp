#include "daemon/fleet/answer.hpp"

#include <nlohmann/json.hpp>

#include "base/format.hpp"
#include "report/names.hpp"

namespace accelvitals::fleet {
namespace {

/// Picks a few fields out of a report without building it, and stops once it has them.
class ReportReader final : public nlohmann::json::json_sax_t {
 public:
  /// Whether `body` is a report.
  bool read(const std::string& body) {
    return (nlohmann::json::sax_parse(body, this) || is_complete()) && has_schema_ && has_node_ && !status.empty();
  }

  bool null() override { return true; }
  bool boolean(bool value) override {
    if (is_at({"paused"})) is_paused = value;
    return true;
  }
  bool number_integer(number_integer_t /*value*/) override { return true; }
  bool number_unsigned(number_unsigned_t /*value*/) override {
    has_schema_ = has_schema_ || is_at({"schema"});
    return true;
  }
  bool number_float(number_float_t /*value*/, const string_t& /*spelling*/) override { return true; }
  bool binary(binary_t& /*value*/) override { return true; }
  bool start_object(std::size_t /*size*/) override { return enter(); }
  bool start_array(std::size_t /*size*/) override { return enter(); }
  bool end_array() override { return leave(); }
  bool parse_error(std::size_t /*at*/, const std::string& /*token*/,
                   const nlohmann::json::exception& /*error*/) override {
    return false;
  }

  bool key(string_t& name) override {
    path_.back() = name;
    has_cause_ = has_cause_ || is_at({"cause"});
    return true;
  }

  bool string(string_t& value) override {
    if (path_.size() == 1) {
      has_node_ = has_node_ || is_at({"node"});
      if (is_at({"status"})) status = printable(value, 40);
      if (is_at({"summary"})) summary = printable(value, 1000);
    } else if (path_.size() == 2) {
      if (is_at({"cause", "reason"})) answer.reason = printable(value, 100);
      if (is_at({"cause", "action"})) answer.action = printable(value, 100);
      if (is_at({"cause", "message"})) answer.message = printable(value, 1000);
      if (is_at({"cause", "fix"})) answer.fix = printable(value, 2000);
    } else if (is_at({"probes", "", "findings", "", "check"})) {
      is_version_check_ = value == "module_version";
    } else if (is_at({"probes", "", "findings", "", "evidence", "loaded"})) {
      loaded_ = printable(value, 40);
    }
    return true;
  }

  bool end_object() override {
    leave();
    if (is_at({"probes", "", "findings", ""})) {
      if (is_version_check_) answer.driver = loaded_;
      is_version_check_ = false;
      loaded_.clear();
    }
    return !is_complete();
  }

  Answer answer;
  std::optional<bool> is_paused;
  std::string status;
  std::string summary;

 private:
  static constexpr std::size_t depth_limit = 64;

  bool enter() {
    path_.emplace_back();
    return path_.size() <= depth_limit;
  }

  bool leave() {
    path_.pop_back();
    return true;
  }

  [[nodiscard]] bool is_at(std::initializer_list<const char*> path) const {
    return std::equal(path_.begin(), path_.end(), path.begin(), path.end());
  }

  [[nodiscard]] bool is_complete() const {
    return !answer.driver.empty() && has_schema_ && has_node_ && has_cause_ && is_paused.has_value() &&
           !status.empty() && (path_.size() <= 1 || path_[0] != "cause");
  }

  Strings path_;  ///< The keys that lead here; empty for an array.
  bool has_schema_ = false;
  bool has_node_ = false;
  bool has_cause_ = false;
  bool is_version_check_ = false;
  std::string loaded_;
};

}  // namespace

Answer read_answer(const Fetched& fetched) {
  ReportReader reader;
  if (!fetched.problem.empty() || !reader.read(fetched.body)) {
    Answer nothing;
    nothing.message = fetched.problem.empty() ? text("Not accelvitals (HTTP {})", fetched.code) : fetched.problem;
    return nothing;
  }
  Answer answer = std::move(reader.answer);
  answer.is_report = true;
  answer.is_paused = reader.is_paused.value_or(false);
  if (answer.message.empty()) answer.message = reader.summary;
  if (const auto status = status_named(reader.status)) {
    answer.status = *status;
  } else {
    answer.message = text("This release does not know the status '{}'. {}", reader.status, answer.message);
  }
  if (answer.reason.empty() && answer.status > Status::warn) answer.reason = "no_cause_given";
  return answer;
}

}  // namespace accelvitals::fleet
