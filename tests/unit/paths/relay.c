/* The relay by itself: whom it serves, and its limits. */
#include "link/relay/server.h"
#include "sim/member.h"

#define ADD(test) g_test_add("/relay/" #test, Fixture, NULL, set_up, test, tear_down)
#define UNUSED gconstpointer unused G_GNUC_UNUSED

enum { MOST_CALLS = 20 };

typedef struct {
  SvRelay *relay;
  SvRelayKeys keys;
  SvTime now;
} Fixture;

static void set_up(Fixture *fixture, UNUSED) {
  const uint8_t key[SV_KEY_SIZE] = {1};
  fixture->relay = sv_relay_new(key, MOST_CALLS, &sv_system_random);
  sv_relay_keys_init(&fixture->keys, key);
}

static void tear_down(Fixture *fixture, UNUSED) {
  sv_relay_free(fixture->relay);
}

static SvRoute place(int number) {
  return (SvRoute){.remote = {.ip = {0x20, 1, 0x0d, 0xb8}, .port = (uint16_t)(1 + number)}};
}

static SvDatagram *give(Fixture *fixture, int from, const uint8_t *data, size_t size) {
  SvRoute route = place(from);
  sv_relay_tick(fixture->relay, fixture->now);
  return sv_relay_receive(fixture->relay, &route, data, size, fixture->now);
}

static int ask(Fixture *fixture, SimMember *member, int from) {
  uint8_t join[SV_RELAY_SEALED_SIZE];
  sim_member_join(member, join);
  g_autofree SvDatagram *reply = give(fixture, from, join, sizeof join);
  return reply ? sim_member_take_status(member, reply->data, reply->size) : -1;
}

static SimMember joined(Fixture *fixture, int number) {
  SimMember member = sim_member(&fixture->keys, number, NULL);
  g_assert_cmpint(ask(fixture, &member, number), ==, SV_RELAY_WANTS_COOKIE);
  g_assert_cmpint(ask(fixture, &member, number), ==, SV_RELAY_JOINED);
  return member;
}

/* The place where it is delivered, or -1. */
static int pass(Fixture *fixture, const SimMember *member, int from, const SimMember *to,
                size_t size) {
  static uint8_t datagram[SV_MAX_RELAYED];
  g_autofree SvDatagram *out =
      give(fixture, from, datagram, sim_member_frame(member, to->id, datagram, size));
  return out && out->data[0] == SV_RELAY_DELIVER ? out->to.remote.port - 1 : -1;
}

static void a_stranger_costs_no_state_and_gains_no_bytes(Fixture *fixture, UNUSED) {
  SimMember member = sim_member(&fixture->keys, 1, "studio");
  g_autoptr(GRand) dice = g_rand_new_with_seed(1);
  uint8_t datagram[200];
  int replies = 0;
  for (int i = 0; i < 20000; i++) {
    size_t size = i % 2 ? SV_RELAY_SEALED_SIZE : (size_t)g_rand_int_range(dice, 0, sizeof datagram);
    for (size_t at = 0; at < sizeof datagram; at++)
      datagram[at] = (uint8_t)g_rand_int(dice);
    datagram[0] = (uint8_t)(SV_RELAY_JOIN + i % 7);
    /* A join that it has overheard. */
    if (i % 4 == 1)
      sim_member_join(&member, datagram);
    g_autofree SvDatagram *reply = give(fixture, i, datagram, size);
    if (!reply)
      continue;
    replies++;
    g_assert_cmpuint(reply->size, <=, size);
    g_assert_cmpint(reply->to.remote.port, ==, place(i).remote.port);
    /* Nor can two relays be set on each other. */
    g_assert_null(give(fixture, i, reply->data, reply->size));
  }
  g_assert_cmpint(replies, >, 5000);
  g_assert_cmpuint(sv_relay_stats(fixture->relay).ends, ==, 0);
}

static void a_member_moves_only_to_an_address_that_it_proves(Fixture *fixture, UNUSED) {
  SimMember one = joined(fixture, 1), other = joined(fixture, 2);
  uint8_t overheard[SV_RELAY_SEALED_SIZE];
  sim_member_join(&one, overheard);
  g_free(give(fixture, 9, overheard, sizeof overheard));
  g_assert_cmpint(pass(fixture, &other, 2, &one, 100), ==, 1);
  g_assert_cmpint(ask(fixture, &one, 3), ==, SV_RELAY_WANTS_COOKIE);
  g_assert_cmpint(ask(fixture, &one, 3), ==, SV_RELAY_JOINED);
  g_assert_null(give(fixture, 1, overheard, sizeof overheard));
  g_assert_cmpint(pass(fixture, &other, 2, &one, 100), ==, 3);
}

static void nobody_passes_for_another(Fixture *fixture, UNUSED) {
  SimMember one = joined(fixture, 1), other = joined(fixture, 2), thief = joined(fixture, 3);
  g_assert_cmpint(pass(fixture, &thief, 1, &other, 100), ==, -1);
  g_assert_cmpint(pass(fixture, &one, 3, &other, 100), ==, -1);
  thief.id = one.id;
  thief.join.counter = 100;
  g_assert_cmpint(ask(fixture, &thief, 3), ==, -1);
  g_assert_cmpint(pass(fixture, &other, 2, &one, 100), ==, 1);
}

static void a_call_s_rate_is_limited(Fixture *fixture, UNUSED) {
  SimMember one = joined(fixture, 1), other = joined(fixture, 2), third = joined(fixture, 3);
  for (size_t size = 20; size <= 1000; size *= 50) {
    int passed = 0;
    for (int i = 0; i < 50000; i++, fixture->now += 100 * SV_US) {
      passed += pass(fixture, &one, 1, &other, size) == 2;
      if (i % 200 == 0) {
        g_assert_cmpint(pass(fixture, &other, 2, &one, 200), ==, 1);
        g_assert_cmpint(pass(fixture, &third, 3, &other, 200), ==, 2);
      }
    }
    int each_second = MIN(SV_RELAYED_PACKETS_PER_SECOND, SV_RELAYED_BITRATE / 8 / (int)size);
    g_assert_cmpfloat_with_epsilon(passed, 5.25 * each_second, 0.26 * each_second);
  }
}

static void calls_are_limited(Fixture *fixture, UNUSED) {
  SimMember members[MOST_CALLS + 2];
  for (int i = 0; i < MOST_CALLS + 2; i++)
    members[i] = joined(fixture, i);
  for (int i = 1; i <= SV_MAX_CALLS_OF_AN_END + 1; i++)
    g_assert_cmpint(pass(fixture, &members[0], 0, &members[i], 50), ==,
                    i <= SV_MAX_CALLS_OF_AN_END ? i : -1);
  for (int i = 1; i <= MOST_CALLS + 1; i++)
    g_assert_cmpint(pass(fixture, &members[i], i, &members[0], 50), ==, i <= MOST_CALLS ? 0 : -1);
  g_assert_cmpint(ask(fixture, &members[MOST_CALLS + 1], MOST_CALLS + 1), ==, SV_RELAY_NO_LINE);
  members[1].join.leaving = true;
  ask(fixture, &members[1], 1);
  fixture->now += SV_SECOND;
  g_assert_cmpint(pass(fixture, &members[MOST_CALLS + 1], MOST_CALLS + 1, &members[0], 50), ==, 0);
}

static void a_hub_may_speak_first_to_all_its_callers(Fixture *fixture, UNUSED) {
  SimMember hub = sim_member(&fixture->keys, 0, "hub");
  ask(fixture, &hub, 0);
  g_assert_cmpint(ask(fixture, &hub, 0), ==, SV_RELAY_JOINED);
  for (int i = 1; i <= MOST_CALLS; i++) {
    SimMember caller = joined(fixture, i);
    g_assert_cmpint(pass(fixture, &hub, 0, &caller, 50), ==, i);
  }
}

static void ends_are_limited_and_forgotten(Fixture *fixture, UNUSED) {
  for (int i = 0; i < SV_MAX_RELAY_ENDS; i++)
    joined(fixture, i);
  SimMember late = sim_member(&fixture->keys, SV_MAX_RELAY_ENDS, "late");
  ask(fixture, &late, SV_MAX_RELAY_ENDS);
  g_assert_cmpint(ask(fixture, &late, SV_MAX_RELAY_ENDS), ==, SV_RELAY_NO_ROOM);
  fixture->now += SV_RELAY_MEMORY;
  g_assert_cmpint(ask(fixture, &late, SV_MAX_RELAY_ENDS), ==, SV_RELAY_JOINED);
  g_assert_cmpuint(sv_relay_stats(fixture->relay).ends, ==, 1);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_assert_cmpint(sodium_init(), >=, 0);
  ADD(a_stranger_costs_no_state_and_gains_no_bytes);
  ADD(a_member_moves_only_to_an_address_that_it_proves);
  ADD(nobody_passes_for_another);
  ADD(a_call_s_rate_is_limited);
  ADD(calls_are_limited);
  ADD(a_hub_may_speak_first_to_all_its_callers);
  ADD(ends_are_limited_and_forgotten);
  return g_test_run();
}
