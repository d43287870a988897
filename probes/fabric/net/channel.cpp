#include "fabric/net/channel.hpp"

#include <endian.h>
#include <sodium.h>

#include <cstring>

namespace accelvitals::fabric {
namespace {

/// Its number changes whenever the messages do.
constexpr std::string_view greeting = "accelvitals fabric 1\n";
constexpr std::size_t nonce_size = sizeof(SecretKey);

const unsigned char* bytes_of(std::string_view text) { return reinterpret_cast<const unsigned char*>(text.data()); }
unsigned char* room_in(std::string& text) { return reinterpret_cast<unsigned char*>(text.data()); }

std::array<unsigned char, crypto_secretbox_NONCEBYTES> numbered(std::uint64_t count) {
  std::array<unsigned char, crypto_secretbox_NONCEBYTES> nonce{};
  const std::uint64_t number = htobe64(count);
  std::memcpy(nonce.data(), &number, sizeof number);
  return nonce;
}

}  // namespace

Channel::Channel(Side side, const Secret& secret) : side_(side), secret_(&secret) {
  const SecretKey nonce = random_key();
  nonce_.assign(nonce.begin(), nonce.end());
  if (side == Side::coordinator) return;
  const Secret::Proposal proposal = secret.propose();
  key_ = proposal.key;
  write_frame(std::string(greeting) + nonce_ + proposal.credential);
}

void Channel::write_frame(std::string_view body) {
  const std::uint32_t length = htobe32(static_cast<std::uint32_t>(body.size()));
  output_.append(reinterpret_cast<const char*>(&length), sizeof length).append(body);
}

std::optional<std::string> Channel::read_frame() {
  std::uint32_t length = 0;
  if (input_.size() < sizeof length) return std::nullopt;
  std::memcpy(&length, input_.data(), sizeof length);
  length = be32toh(length);
  if (stage_ != Stage::proven && length > stranger_limit) throw LinkError("the peer is not `accelvitals fabric`");
  if (length > message_limit) throw LinkError("a message is larger than 512 KiB");
  if (input_.size() - sizeof length < length) return std::nullopt;
  std::string frame = input_.substr(sizeof length, length);
  input_ = input_.substr(sizeof length + length);  // a copy, so that a thousand channels keep no large buffers
  return frame;
}

void Channel::take_greeting(std::string_view frame) {
  const bool is_coordinator = side_ == Side::coordinator;
  if (is_coordinator) write_frame(std::string(greeting) + nonce_);
  if (!frame.starts_with(greeting) || frame.size() < greeting.size() + nonce_size)
    throw LinkError("the peer is not `accelvitals fabric`, or is of another release");
  const std::string other_nonce(frame.substr(greeting.size(), nonce_size));
  // A key that nobody has makes a bad credential end as a wrong token does.
  if (is_coordinator)
    key_ = secret_->accept(std::string(frame.substr(greeting.size() + nonce_size))).value_or(random_key());
  const std::string nonces = is_coordinator ? other_nonce + nonce_ : nonce_ + other_nonce;
  sent_.key = derive(key_, nonces + (is_coordinator ? "down" : "up"));
  received_.key = derive(key_, nonces + (is_coordinator ? "up" : "down"));
  stage_ = Stage::keyed;
}

std::string Channel::open(std::string_view frame) {
  std::string message(std::max<std::size_t>(frame.size(), crypto_secretbox_MACBYTES) - crypto_secretbox_MACBYTES, '\0');
  if (crypto_secretbox_open_easy(room_in(message), bytes_of(frame), frame.size(), numbered(received_.count++).data(),
                                 received_.key.data()) != 0) {
    if (stage_ == Stage::proven) throw LinkError("a message was changed on its way");
    // It does not open either, which tells the peer why. A sealed one would let a stranger try out tokens.
    write_frame("");
    throw WrongSecret();
  }
  stage_ = Stage::proven;
  return message;
}

std::optional<std::string> Channel::receive() {
  while (const auto frame = read_frame()) {
    if (stage_ != Stage::greeting) return open(*frame);
    take_greeting(*frame);
  }
  return std::nullopt;
}

void Channel::send(std::string_view message) {
  if (message.size() + crypto_secretbox_MACBYTES > message_limit) throw LinkError("a message is larger than 512 KiB");
  std::string sealed(message.size() + crypto_secretbox_MACBYTES, '\0');
  crypto_secretbox_easy(room_in(sealed), bytes_of(message), message.size(), numbered(sent_.count++).data(),
                        sent_.key.data());
  write_frame(sealed);
}

}  // namespace accelvitals::fabric
