#include "fabric/member/member.hpp"

#include <thread>

#include "base/format.hpp"

namespace accelvitals::fabric {
namespace {

using namespace std::chrono_literals;

/// Runs `attempt`, and again whenever the link has news, until it returns true.
template <class Attempt>
void await(Link& link, Duration patience, Attempt attempt) {
  const Instant deadline = now() + patience;
  while (!attempt()) {
    if (now() >= deadline) throw NoConnection(text("nothing came for {}", duration_text(patience)));
    pollfd interest = link.interest();
    ::poll(&interest, 1, milliseconds_until(deadline));
  }
}

Order next_order(Link& link, Duration patience) {
  std::optional<std::string> message;
  await(link, patience, [&] { return (message = link.receive()).has_value(); });
  return decode_order(message.value_or(""));
}

/// A link on which the coordinator has answered the join, and that answer.
struct Contact {
  Link link;
  Order first_order;
};

/// Tries for the whole wait, since the coordinator and its name may not be there yet. A connection alone does not show
/// that it is: the first node tests its port before the coordinator starts, and a proxy accepts with nothing behind it.
Contact reach_coordinator(const Meeting& meeting, const Secret& secret, const Join& join) {
  const Endpoint& coordinator = meeting.coordinator;
  const auto unreached = [&](const LinkError& error) {
    return LinkError(text("it did not reach the coordinator {} on TCP port {} ({})", coordinator.host, coordinator.port,
                          error.what()));
  };
  const Instant deadline = now() + meeting.wait;
  for (Duration pause = 20ms;; pause = std::min<Duration>(2 * pause, 1s)) {
    try {
      Link link(connect_to(coordinator), Channel::Side::member, secret);
      await(link, meeting.peer_timeout, [&] { return link.receive() || link.can_send(); });
      link.send(encode(join));
      Order answer = next_order(link, meeting.peer_timeout);
      return {std::move(link), std::move(answer)};
    } catch (const NoConnection& error) {
      if (now() >= deadline) throw unreached(error);
    } catch (const WrongSecret&) {
      throw LinkError(text("it does not have the same secret as the coordinator {}", coordinator.host));
    } catch (const LinkError& error) {
      throw unreached(error);
    }
    std::this_thread::sleep_for(pause);
  }
}

/// Gives the last order: a result or a refusal.
Order follow(Link& link, Order order, const Meeting& meeting, Ports& ports) {
  for (std::string activity = "the other nodes to join";; order = next_order(link, meeting.peer_timeout)) {
    if (order.kind == Order::Kind::result || order.kind == Order::Kind::refusal) return order;
    if (order.kind != Order::Kind::heartbeat) {
      activity = "the tests to end";
      const Answer answer =
          order.kind == Order::Kind::survey ? ports.survey(order.traffic) : Answer{.legs = ports.work(order)};
      link.send(encode(answer));
      if (!answer.absence.empty()) return {.kind = Order::Kind::refusal, .why = answer.absence};
    }
    meeting.announce(activity);
  }
}

}  // namespace

Findings take_part(const Meeting& meeting, const Secret& secret, const Join& join, Ports& ports) {
  meeting.announce(text("the coordinator {}", meeting.coordinator.host));
  Contact contact = reach_coordinator(meeting, secret, join);
  Order last;
  try {
    last = follow(contact.link, std::move(contact.first_order), meeting, ports);
  } catch (const LinkError& error) {
    throw LinkError(text("it lost the coordinator {}: {}", meeting.coordinator.host, error.what()));
  }
  if (last.kind == Order::Kind::refusal) throw LinkError(last.why);
  return std::move(last.findings);
}

}  // namespace accelvitals::fabric
