#pragma once

#include <array>
#include <optional>
#include <stdexcept>
#include <string>

namespace accelvitals::fabric {

using SecretKey = std::array<unsigned char, 32>;

/// The connection cannot go on. The text is a clause that says why.
struct LinkError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// How a member and the coordinator come to have the same key, without sending it in the clear.
class Secret {
 public:
  struct Proposal {
    SecretKey key;
    std::string credential;  ///< What the coordinator needs to find the key.
  };

  Secret() = default;
  Secret(const Secret&) = delete;
  Secret& operator=(const Secret&) = delete;
  virtual ~Secret() = default;

  /// Throws LinkError.
  [[nodiscard]] virtual Proposal propose() const = 0;
  /// Nothing if the credential is not one of this test's.
  [[nodiscard]] virtual std::optional<SecretKey> accept(const std::string& credential) const = 0;
};

class Token final : public Secret {
 public:
  explicit Token(std::string_view token);
  [[nodiscard]] Proposal propose() const override { return {key_, ""}; }
  [[nodiscard]] std::optional<SecretKey> accept(const std::string& /*credential*/) const override { return key_; }

 private:
  SecretKey key_{};
};

SecretKey random_key();
/// BLAKE2b of `words`, keyed.
SecretKey derive(const SecretKey& key, std::string_view words);

}  // namespace accelvitals::fabric
