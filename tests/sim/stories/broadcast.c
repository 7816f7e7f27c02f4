/* A listener follows a broadcast, while a second sender comes and goes and somebody plays back what
 * they have recorded. */
#include "link/handshake/handshake.h"
#include "sim/stories/stories.h"

enum { LONGEST_TAPE = 2000 };

typedef struct {
  SimWorld *world;
  SimNode *listener, *sender, *other;
  GPtrArray *tape;
  bool holds_announcements;
} Air;

static bool record(void *user, const SimDatagram *datagram) {
  Air *air = user;
  if (air->tape->len < LONGEST_TAPE)
    g_ptr_array_add(air->tape, g_memdup2(datagram, sizeof *datagram + datagram->size));
  return !air->holds_announcements || datagram->data[0] != SV_DATAGRAM_ANNOUNCE;
}

static void record_for(Air *air, SvTime least, SvTime most) {
  g_ptr_array_set_size(air->tape, 0);
  air->world->network.filter = record;
  sim_pass_time(air->world, least, most);
  air->world->network.filter = NULL;
}

/* With its own timing. Returns its length. */
static SvTime play_back(Air *air) {
  SvTime offset = 0;
  for (guint i = 0; i < air->tape->len; i++) {
    const SimDatagram *old = air->tape->pdata[i];
    offset = old->arrival - ((const SimDatagram *)air->tape->pdata[0])->arrival;
    sim_network_inject(&air->world->network, sim_datagram_new(&old->from, &old->to, old->data,
                                                              old->size, air->world->now + offset));
  }
  return offset;
}

static void stall_beside_another(Air *air) {
  sim_start(air->other);
  sim_pass_time(air->world, 0, SV_SECOND);
  air->sender->stalled = true;
  sim_pass_time(air->world, 500 * SV_MS, 3 * SV_SECOND);
  air->sender->stalled = false;
  sim_pass_time(air->world, 0, SV_SECOND);
  sim_stop(air->other, false);
}

/* What the listener has missed is new to it, however old. */
static void play_an_old_start(Air *air) {
  air->listener->cut_off = true;
  record_for(air, 3 * SV_SECOND, 5 * SV_SECOND);
  sim_restart(air->sender);
  air->listener->cut_off = false;
  sim_expect_speech(air->listener, air->sender, SV_SECOND, "a sender's restart");
  for (SvTime end = air->world->now + play_back(air); air->world->now < end;) {
    sim_run(air->world, SIM_FRAME);
    if (air->listener->last_talker != air->sender->talker)
      sim_fail(&air->world->audit, "a recording displaced a live sender");
  }
}

static void delay_the_last_announcements(Air *air) {
  air->holds_announcements = true;
  record_for(air, 200 * SV_MS, 700 * SV_MS);
  air->holds_announcements = false;
  air->sender->unplugged = true;
  sim_pass_time(air->world, SV_KEY_GRACE, 3 * SV_KEY_GRACE);
  sim_run(air->world, play_back(air));
  air->sender->unplugged = false;
}

static void repeat_the_end(Air *air) {
  air->world->network.filter = record;
  g_ptr_array_set_size(air->tape, 0);
  sim_pass_time(air->world, 200 * SV_MS, 700 * SV_MS);
  air->sender->talks = false;
  sv_sender_hang_up(sv_peer_sender(air->sender->line, 0), sim_clock(air->sender));
  sim_tick(air->sender);
  air->holds_announcements = true;
  sim_run(air->world, 300 * SV_MS);
  air->holds_announcements = false;
  air->world->network.filter = NULL;
  sim_pass_time(air->world, SV_KEY_GRACE, SV_LEAST_TIME_TO_LOSE);
  for (int times = 0; times < 2; times++)
    sim_run(air->world, play_back(air));
  air->sender->talks = true;
}

void sim_tell_broadcast(SimWorld *world, SvTime length) {
  static void (*const troubles[])(Air *) = {stall_beside_another, play_an_old_start,
                                            delay_the_last_announcements, repeat_the_end};
  g_autoptr(GPtrArray) tape = g_ptr_array_new_with_free_func(g_free);
  Air air = {world, sim_add(world, &sv_broadcast_keying, 0, NULL), .tape = tape};
  air.sender = sim_add(world, &sv_broadcast_keying, 1, air.listener);
  air.other = sim_add(world, &sv_broadcast_keying, SIM_SECOND_CALLER, air.listener);
  air.listener->settings.persistent = true;
  world->network.user = &air;
  sim_start(air.listener);
  sim_start(air.sender);
  while (world->now < length) {
    sim_pass_time(world, SV_SECOND, 4 * SV_SECOND);
    troubles[sim_pick(&world->network, G_N_ELEMENTS(troubles))](&air);
    sim_expect_speech(air.listener, air.sender, SV_SECOND, "a sender being alone on air");
  }
}
