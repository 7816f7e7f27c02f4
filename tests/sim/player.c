#include "sim/player.h"

#include "core/rtp.h"
#include "playout/scheduler.h"

struct SimPlayer {
  SvScheduler scheduler;
  SvTime deadline;
};

static void keep(void *handle G_GNUC_UNUSED) {
}

SimPlayer *sim_player_new(void) {
  SimPlayer *player = g_new(SimPlayer, 1);
  sv_scheduler_init(&player->scheduler, keep);
  player->deadline = SV_NEVER;
  return player;
}

void sim_player_free(SimPlayer *player) {
  sv_scheduler_clear(&player->scheduler);
  g_free(player);
}

/* The audit's payload is short, so it is repeated to fill 20 ms of PCMU. */
void sim_player_push(SimPlayer *player, const uint8_t *rtp, size_t size, bool new_link,
                     SvTime now) {
  uint8_t frame[SV_RTP_FIXED_HEADER + 160];
  size_t payload = size - SV_RTP_FIXED_HEADER;
  memcpy(frame, rtp, SV_RTP_FIXED_HEADER);
  for (size_t at = SV_RTP_FIXED_HEADER; at < sizeof frame; at += payload)
    memcpy(frame + at, rtp + SV_RTP_FIXED_HEADER, MIN(payload, sizeof frame - at));
  if (new_link)
    sv_intake_new_link(&player->scheduler.intake);
  sv_scheduler_push(&player->scheduler, frame, sizeof frame, (SvArrival){.time = now}, player);
  player->deadline = sv_scheduler_deadline(&player->scheduler);
}

SvTime sim_player_deadline(const SimPlayer *player) {
  return player->deadline;
}

unsigned sim_player_play(SimPlayer *player, SvTime now) {
  unsigned played = 0;
  if (now < player->deadline)
    return 0;
  for (SvRelease release; sv_scheduler_poll(&player->scheduler, now, &release);)
    played += release.kind == SV_RELEASE_PACKET;
  player->deadline = sv_scheduler_deadline(&player->scheduler);
  return played;
}
