// Sealed messages over a stream of bytes. It touches no socket.
//
// A frame is a length of 4 bytes, and that many more. The member opens with a greeting, a nonce and its credential, and
// the coordinator answers with a nonce. From those and the secret, each direction gets a key of its own. All later
// frames are numbered secret boxes, so a peer proves the secret with its first message, and none can be replayed.
#pragma once

#include <cstdint>

#include "fabric/net/secret.hpp"

namespace accelvitals::fabric {

/// The peer's first message did not open.
struct WrongSecret : LinkError {
  WrongSecret() : LinkError("the two nodes do not have the same secret") {}
};

class Channel {
 public:
  enum class Side : std::uint8_t { member, coordinator };

  static constexpr std::size_t message_limit = 512 << 10;
  static constexpr std::size_t stranger_limit = 4 << 10;  ///< For a frame of a peer that has proved nothing yet.

  /// `secret` must outlive it. Throws LinkError.
  Channel(Side side, const Secret& secret);

  void feed(std::string_view bytes) { input_ += bytes; }
  /// The next whole message, if it has come. Throws LinkError.
  std::optional<std::string> receive();
  [[nodiscard]] bool can_send() const { return stage_ != Stage::greeting; }
  void send(std::string_view message);
  /// What is to be written to the stream. The caller removes what it has written.
  std::string& output() { return output_; }

 private:
  enum class Stage : std::uint8_t { greeting, keyed, proven };
  struct Direction {
    SecretKey key{};
    std::uint64_t count = 0;
  };

  void write_frame(std::string_view body);
  std::optional<std::string> read_frame();
  void take_greeting(std::string_view frame);
  std::string open(std::string_view frame);

  Side side_;
  const Secret* secret_;
  Stage stage_ = Stage::greeting;
  SecretKey key_{};
  std::string nonce_;
  Direction sent_;
  Direction received_;
  std::string input_;
  std::string output_;
};

}  // namespace accelvitals::fabric
