#pragma once

#include <unordered_map>

#include "daemon/http/board.hpp"
#include "daemon/http/message.hpp"

namespace accelvitals::http {

/// Answers requests from the board. An answer is rendered once and kept until the snapshot changes or a result in it
/// goes stale, which is judged here so that it holds even if the main thread has stopped.
class Routes {
 public:
  explicit Routes(const Board& board) : board_(&board) {}

  SharedReply answer(const Request& request, Instant at);

 private:
  const Board* board_;
  std::shared_ptr<const Snapshot> snapshot_;
  Instant valid_until_;
  std::unordered_map<std::string, SharedReply> rendered_;
};

}  // namespace accelvitals::http
