/* RTP and sync rounds into both players, under every estimator. Neither may spin or stall. */
#include "fuzz/frames.h"
#include "playout/scheduler.h"
#include "playout/voice/voice.h"

#define LONGEST_RUN (6 * SV_SECOND)

enum { SYNC = 1, NEW_LINK, END, ACTIONS = 8 }; /* any other action is a packet */
enum { DECODES = 1, NAMED = 2, SHORT = 4, UNKNOWN_CODEC = 8, ESTIMATOR = 16 };
enum { DYNAMIC_TYPE = 96, MOST_RELEASES_AT_ONCE = 10000 };

typedef struct {
  SvVoice voice;
  SvScheduler scheduler;
  SvIntake *intake;
  SvTime now, rendered;
} Player;

static void render(Player *player) {
  while (player->rendered < player->now) {
    SvBlock block = sv_voice_render(&player->voice, player->rendered);
    g_assert_true(block.duration > 0 && block.duration <= 2 * SV_VOICE_BLOCK + SV_MS);
    if (block.samples)
      g_free(g_memdup2(block.samples, block.length * block.channels * sizeof(int16_t)));
    player->rendered += block.duration;
  }
}

static void release(Player *player, SvTime from) {
  int polls = 0;
  for (SvTime due; (due = sv_scheduler_deadline(&player->scheduler)) <= player->now;) {
    SvRelease next;
    polls = due > from ? 0 : polls + 1;
    g_assert_cmpint(polls, <, MOST_RELEASES_AT_ONCE);
    from = MAX(from, due);
    if (!sv_scheduler_poll(&player->scheduler, from, &next))
      continue;
    g_assert_cmpint(next.duration, >=, 0);
    if (next.kind == SV_RELEASE_PACKET)
      g_free(next.handle);
  }
}

static void advance(Player *player, SvTime wait) {
  player->now += wait;
  if (player->intake->decodes)
    render(player);
  else
    release(player, player->now - wait);
}

/* Within the bounds that the link puts on a peer's figures. */
static void take_sync(Player *player, SvReader fields) {
  SvSync sync = {.ssrc = sv_read32(&fields)};
  sync.rtp_timestamp = sv_read32(&fields);
  sync.arrival = player->now - (int32_t)sv_read32(&fields) % 3600000 * SV_MS;
  sync.round_trip = sv_read16(&fields) % 10001 * SV_MS;
  sv_intake_sync(player->intake, &sync);
}

static void take_step(Player *player, const FuzzStep *step) {
  advance(player, MIN(fuzz_wait(step), LONGEST_RUN - player->now));
  if (step->action % ACTIONS == SYNC)
    take_sync(player, sv_reader(step->data, step->size));
  else if (step->action % ACTIONS == NEW_LINK)
    sv_intake_new_link(player->intake);
  else if (step->action % ACTIONS == END)
    sv_intake_end(player->intake);
  else if (player->intake->decodes)
    sv_intake_push(player->intake, step->data, step->size, (SvArrival){.time = player->now}, NULL);
  else
    sv_scheduler_push(&player->scheduler, step->data, step->size, (SvArrival){.time = player->now},
                      g_malloc(1));
}

void fuzz_run(SvReader input) {
  SvAudioFormat format;
  if (!fuzz_read_format(&input, &format))
    return;
  uint8_t flags = sv_read8(&input);
  Player player = {0};
  sv_voice_init(&player.voice);
  sv_scheduler_init(&player.scheduler, g_free);
  player.intake = flags & DECODES ? &player.voice.intake : &player.scheduler.intake;
  SvPlayoutSettings settings = SV_PLAYOUT_DEFAULTS;
  settings.estimator = sv_estimators[flags / ESTIMATOR % g_strv_length((char **)sv_estimators)];
  settings.max_delay = flags & SHORT ? 20 * SV_MS : settings.max_delay;
  sv_intake_configure(player.intake, &settings);
  if (flags & UNKNOWN_CODEC)
    format = (SvAudioFormat){.clock_rate = format.clock_rate};
  if (flags & NAMED)
    sv_payloads_name(&player.intake->payloads, &format, DYNAMIC_TYPE);

  g_auto(FuzzStep) step = {0};
  while (fuzz_next_step(&input, &step))
    take_step(&player, &step);
  advance(&player, 100 * SV_MS);
  sv_intake_stats(player.intake);
  sv_voice_clear(&player.voice);
  sv_scheduler_clear(&player.scheduler);
}

/* Speech with a loss, a late burst and a sync round. */
static void make_seed(const uint8_t settings[4]) {
  SvReader reader = sv_reader(settings, 3);
  SvAudioFormat format;
  if (!fuzz_read_format(&reader, &format))
    return;
  GByteArray *seed = fuzz_seed_new(settings, 4);
  uint32_t timestamp = UINT32_MAX - 500;
  for (int i = 0; i < 20; i++) {
    uint8_t frame[FUZZ_LARGEST_FRAME], rtp[SV_RTP_FIXED_HEADER + sizeof frame];
    size_t size = fuzz_frame(&format, i, frame);
    size_t packet = fuzz_rtp(rtp, DYNAMIC_TYPE, 65530 + i, timestamp, frame, size);
    timestamp += format.decoder->length(&format, frame, size) * format.clock_rate / format.rate;
    if (i != 4)
      fuzz_seed_add(seed, 0, i == 7 ? 8 : i > 7 && i < 11 ? 0 : 2, rtp, packet);
    uint8_t sync[14] = {[13] = 40};
    memcpy(sync, rtp + 8, 4);
    memcpy(sync + 4, rtp + 4, 4);
    if (i == 2)
      fuzz_seed_add(seed, SYNC, 0, sync, sizeof sync);
  }
  fuzz_seed_save(seed);
}

void fuzz_make_seeds(void) {
  static const uint8_t players[] = {0, DECODES, UNKNOWN_CODEC};
  for (uint8_t decoder = 0; sv_decoders[decoder]; decoder++)
    for (size_t i = 0; i < sizeof players; i++)
      make_seed((uint8_t[]){decoder, 0, 0, decoder * ESTIMATOR | NAMED | players[i]});
}
