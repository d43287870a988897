#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

#include "daemon/http/web_config.hpp"

namespace accelvitals::http {

/// One check at this cost takes seconds, and a stop has to wait for it.
constexpr int highest_bcrypt_cost = 16;

/// Nothing if `hash` is not a bcrypt hash.
std::optional<int> bcrypt_cost(std::string_view hash);
/// Throws if libxcrypt cannot be loaded.
void load_bcrypt();

/// Checks passwords one at a time, on a thread of its own, and remembers the results.
class Passwords {
 public:
  enum class Result : std::uint8_t { right, wrong, busy };
  using Done = std::function<void(Result)>;

  ~Passwords() { stop(); }

  /// `authorization` is the header's value, and `users` is not empty. Calls `done` at once, or later on its own thread.
  void check(std::string_view authorization, const Users& users, Done done);
  /// After this, its thread calls nobody.
  void stop();

 private:
  struct Attempt {
    std::string credentials;  ///< USER:PASSWORD
    std::string hash;
    bool is_of_a_user = false;
  };

  void work();
  [[nodiscard]] std::optional<Result> remembered(const Attempt& attempt) const;
  void remember(Attempt attempt, Result result);

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::pair<Attempt, Done>> waiting_;
  // Apart, so that no flood of guesses pushes out a scraper's password.
  std::deque<Attempt> right_;
  std::deque<Attempt> wrong_;
  bool is_stopped_ = false;
  std::thread thread_;
};

}  // namespace accelvitals::http
