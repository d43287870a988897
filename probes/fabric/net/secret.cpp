#include "fabric/net/secret.hpp"

#include <sodium.h>

namespace accelvitals::fabric {
namespace {

void start_sodium() {
  if (sodium_init() < 0) throw LinkError("libsodium did not start");
}

}  // namespace

Token::Token(std::string_view token) : key_(derive({}, token)) {}

SecretKey random_key() {
  start_sodium();
  SecretKey key{};
  randombytes_buf(key.data(), key.size());
  return key;
}

SecretKey derive(const SecretKey& key, std::string_view words) {
  start_sodium();
  SecretKey derived{};
  crypto_generichash(derived.data(), derived.size(), reinterpret_cast<const unsigned char*>(words.data()), words.size(),
                     key.data(), key.size());
  return derived;
}

}  // namespace accelvitals::fabric
