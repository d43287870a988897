// What a peer of `accelvitals fabric` sends: as a stranger's bytes, and as a message of one who has the secret.
#include "fabric/net/channel.hpp"
#include "fabric/net/messages.hpp"
#include "tests/fuzz/target.hpp"

namespace {

template <class Decode>
bool is_accepted(Decode decode) {
  try {
    return decode();
  } catch (const accelvitals::fabric::LinkError&) {
    return false;
  }
}

}  // namespace

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace accelvitals;
  using namespace accelvitals::fabric;
  const std::string_view input = fuzz_input(data, size);
  const Token token("a secret that the fuzzer does not have");
  for (const auto side : {Channel::Side::member, Channel::Side::coordinator}) {
    Channel channel(side, token);
    channel.feed(input);
    insist(!is_accepted([&] { return channel.receive().has_value(); }));
  }
  is_accepted([&] { return !encode(decode_join(input)).empty(); });
  is_accepted([&] { return !encode(decode_order(input)).empty(); });
  is_accepted([&] { return !encode(decode_answer(input)).empty(); });
  return 0;
}
