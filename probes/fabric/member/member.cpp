#include "fabric/member/member.hpp"

#include "base/format.hpp"

namespace accelvitals::fabric {
namespace {

/// Runs `attempt`, and again whenever the link has news, until it returns true.
template <class Attempt>
void await(Link& link, Duration patience, Attempt attempt) {
  const Instant deadline = now() + patience;
  while (!attempt()) {
    if (now() >= deadline) throw LinkError(text("nothing came for {}", duration_text(patience)));
    pollfd interest = link.interest();
    ::poll(&interest, 1, milliseconds_until(deadline));
  }
}

/// Gives the last order: a result or a refusal.
Order follow(Link& link, const Meeting& meeting, const Join& join, Ports& ports) {
  await(link, meeting.peer_timeout, [&] { return link.receive() || link.can_send(); });
  link.send(encode(join));
  for (std::string activity = "the other nodes to join";;) {
    meeting.announce(activity);
    std::optional<std::string> message;
    await(link, meeting.peer_timeout, [&] { return (message = link.receive()).has_value(); });
    Order order = decode_order(message.value_or(""));
    if (order.kind == Order::Kind::result || order.kind == Order::Kind::refusal) return order;
    if (order.kind == Order::Kind::heartbeat) continue;
    activity = "the tests to end";
    const Answer answer =
        order.kind == Order::Kind::survey ? ports.survey(order.traffic) : Answer{.legs = ports.work(order)};
    link.send(encode(answer));
    if (!answer.absence.empty()) return {.kind = Order::Kind::refusal, .why = answer.absence};
  }
}

}  // namespace

Findings take_part(const Meeting& meeting, const Secret& secret, const Join& join, Ports& ports) {
  meeting.announce(text("the coordinator {}", meeting.coordinator.host));
  Link link(connect_to(meeting.coordinator, now() + meeting.wait), Channel::Side::member, secret);
  Order last;
  try {
    last = follow(link, meeting, join, ports);
  } catch (const WrongSecret&) {
    throw LinkError(text("it does not have the same secret as the coordinator {}", meeting.coordinator.host));
  } catch (const LinkError& error) {
    throw LinkError(text("it lost the coordinator {}: {}", meeting.coordinator.host, error.what()));
  }
  if (last.kind == Order::Kind::refusal) throw LinkError(last.why);
  return std::move(last.findings);
}

}  // namespace accelvitals::fabric
