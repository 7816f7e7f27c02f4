/* What real senders do, and what broken ones do. */
#include "core/limits.h"
#include "unit/playout/talker.h"

#define S SV_SECOND
enum { COMFORT_NOISE = 13, TELEPHONE_EVENT = 101 };

static void assert_plays_on_time(Call *call) {
  assert_between(call_measure_delay(call), 0, 45);
  call_hum(call, SOFT, 200 * SV_MS);
}

static void assert_nothing_missed(Call *call) {
  SvPlayoutStats stats = call_hang_up(call);
  g_assert_cmpuint(stats.lost, ==, 0);
  g_assert_cmpuint(stats.late, ==, 0);
  g_assert_cmpuint(stats.invalid, ==, 0);
  g_assert_cmpint(stats.concealed, ==, 0);
  g_assert_cmpuint(call->loss_events, ==, 0);
}

static void plays_on_through_changes_of_source_and_codec(gconstpointer data) {
  g_autoptr(Call) call = call_new(PLAYER_OF(data), PCMU);
  for (int change = 0; change < 2 * UNKNOWN_CODEC; change++) {
    call_hum(call, SOFT, S);
    if (talker_has(change % UNKNOWN_CODEC))
      call_use_codec(call, change % UNKNOWN_CODEC);
    if (change >= UNKNOWN_CODEC) {
      call->ssrc++;
      call->sequence = g_rand_int(call->random);
      call->timestamp = g_rand_int(call->random);
    }
    assert_plays_on_time(call);
  }
  g_assert_cmpuint(call->pauses, ==, 0);
  assert_nothing_missed(call);
}

static void plays_on_when_the_same_source_restarts(gconstpointer data) {
  static const int sequence_steps[] = {0, -1, -50, -2000, 32768, 20000, 200};
  static const int timestamp_steps[] = {0, 160, -800000, 800000, INT32_MIN};
  for (size_t i = 0; i < G_N_ELEMENTS(sequence_steps); i++)
    for (size_t j = 0; j < G_N_ELEMENTS(timestamp_steps); j++) {
      g_autoptr(Call) call = call_new(PLAYER_OF(data), PCMU);
      call_hum(call, SOFT, 2 * S);
      call->sequence += sequence_steps[i];
      call->timestamp += timestamp_steps[j];
      assert_plays_on_time(call);
      g_assert_cmpuint(call_hang_up(call).lost, ==, 0);
    }
}

static void plays_a_source_that_repeats_its_numbers(gconstpointer data) {
  for (int told = 0; told <= 1; told++) {
    g_autoptr(Call) call = call_new(PLAYER_OF(data), PCMU);
    Call start = *call;
    call_hum(call, SOFT, 2 * S);
    call_wait(call, S);
    call->sequence = start.sequence;
    call->timestamp = start.timestamp;
    if (told)
      sv_intake_new_link(call->intake);
    assert_between(call_measure_delay(call), 0, told ? 25 : 125);
  }
}

static void ignores_a_source_that_has_been_replaced(gconstpointer data) {
  g_autoptr(Call) call = call_new(PLAYER_OF(data), PCMU);
  uint8_t payload[TALKER_MOST_BYTES];
  call_hum(call, SOFT, S);
  for (int i = 0; i < 50; i++) {
    call->ssrc = 8;
    call_hum(call, SOFT, FRAME);
    call->ssrc = 7;
    call_send(call, 0, call->timestamp, payload, talker_encode(call, LOUD, payload), LOUD);
    call->sequence--;
  }
  call_hang_up(call);
  g_assert_cmpint(call->heard[LOUD], ==, 0);
  assert_between(call_heard_ms(call), 1990, 2010);
}

static void dtx_is_no_loss(gconstpointer data) {
  static const uint8_t empty_frame[] = {0x48};
  for (int announced = 0; announced <= 1; announced++) {
    g_autoptr(Call) call = call_new(PLAYER_OF(data), OPUS);
    call_hum(call, SOFT, S);
    call_hum(call, SILENT, 200 * SV_MS);
    if (announced)
      call_send(call, call->payload_type, call->timestamp, empty_frame, 1, SILENT);
    call_suppress(call, 10 * S);
    call->marker = true;
    call_hum(call, LOUD, 200 * SV_MS);
    call_hum(call, SILENT, 200 * SV_MS);
    assert_nothing_missed(call);
    assert_between(sv_in_ms(call->heard[LOUD]), 190, 210);
    g_assert_cmpint(call->gaps, <=, announced ? 0 : 10);
  }
}

static void unmarked_silence_keeps_its_length(gconstpointer data) {
  g_autoptr(Call) call = call_new(PLAYER_OF(data), PCMU);
  for (int i = 0; i < 5; i++) {
    assert_plays_on_time(call);
    call_suppress(call, 6 * S);
  }
  assert_between(sv_in_ms(call->shortest_pause), 5850, 6010);
  assert_nothing_missed(call);
}

static void standing_timestamps_add_no_delay(gconstpointer data) {
  for (int marked = 0; marked <= 1; marked++) {
    g_autoptr(Call) call = call_new(PLAYER_OF(data), PCMU);
    for (int i = 0; i < 100; i++) {
      call->marker = marked;
      call_hum(call, SOFT, 600 * SV_MS);
      assert_plays_on_time(call);
      call_wait(call, g_rand_int_range(call->random, 100, 4000) * SV_MS);
    }
    SvPlayoutStats stats = call_hang_up(call);
    assert_between(sv_in_ms(stats.mean_delay), 0, 35);
    g_assert_cmpuint(stats.dropped + stats.lost, ==, 0);
    g_assert_cmpint(stats.concealed, ==, 0);
  }
}

/* As opusenc does behind a valve. */
static void a_stale_packet_after_a_pause_adds_no_delay(gconstpointer data) {
  static const int pauses_ms[] = {300, 1000, 6000, 600000};
  for (size_t i = 0; i < 2 * G_N_ELEMENTS(pauses_ms); i++) {
    g_autoptr(Call) call = call_new(PLAYER_OF(data), i % 2 ? OPUS : PCMU);
    SvTime pause = pauses_ms[i / 2] * SV_MS;
    uint8_t payload[TALKER_MOST_BYTES];
    call_hum(call, SOFT, 2 * S);
    uint32_t stale = call->timestamp;
    call_suppress(call, pause);
    call_send(call, call->payload_type, stale, payload, talker_encode(call, SOFT, payload), SOFT);
    SvTime start = call->now;
    call_hum(call, LOUD, S);
    assert_between(sv_in_ms(call->first_loud - start), 0, 60);
    assert_between(sv_in_ms(call_hang_up(call).target), 0, 30);
    assert_between(sv_in_ms(call->heard[LOUD]), 960, 1040);
  }
}

static void an_unknown_payload_type_is_never_sound(gconstpointer data) {
  enum { SAMPLES = 97, NOISE = 98 };
  static const uint8_t noise[] = {0x70, 0x7f, 0x7f, 0x7f, 0x7f, 0x7f, 0x7f, 0x7f, 0x7f, 0x7f};
  for (int named = 0; named <= 1; named++) {
    g_autoptr(Call) call = call_new(PLAYER_OF(data), L16);
    SvAudioFormat format;
    uint8_t payload[TALKER_MOST_BYTES];
    sv_audio_format_init(&format, &sv_l16_decoder, call->rate, 1);
    sv_payloads_name(&call->intake->payloads, &format, named ? SAMPLES : -1);
    call->payload_type = SAMPLES;
    for (int i = 0; i < 3; i++) {
      call_send(call, NOISE, call->timestamp, noise, sizeof noise, LOUD);
      call_suppress(call, 200 * SV_MS);
      call_hum(call, SOFT, S);
      call_send(call, NOISE, call->timestamp, payload, talker_encode(call, LOUD, payload), LOUD);
      call_suppress(call, FRAME);
    }
    call_hang_up(call);
    g_assert_cmpint(call->heard[LOUD], ==, 0);
    assert_between(call_heard_ms(call), 2950, 3300);
  }
}

static void comfort_noise_fills_the_pause(gconstpointer data) {
  static const uint8_t minus_26_dbov[] = {26, 100, 140};
  g_autoptr(Call) call = call_new(PLAYER_OF(data), PCMU);
  call_hum(call, SILENT, S);
  for (int i = 0; i < 3; i++) {
    call_send(call, COMFORT_NOISE, call->timestamp, minus_26_dbov, 3, SILENT);
    call_suppress(call, S);
  }
  assert_between(call_heard_ms(call), call->player == VOICE ? 2950 : 0, 3000);
  assert_plays_on_time(call);
  assert_nothing_missed(call);
  g_assert_cmpint(call->gaps, ==, 0);
}

static void a_hang_up_ends_noise_and_concealment(gconstpointer data) {
  static const uint8_t minus_26_dbov[] = {26};
  g_autoptr(Call) call = call_new(PLAYER_OF(data), PCMU);
  for (int with_noise = 0; with_noise <= 1; with_noise++) {
    assert_plays_on_time(call);
    if (with_noise)
      call_send(call, COMFORT_NOISE, call->timestamp, minus_26_dbov, 1, SILENT);
    call_hang_up(call);
    double heard = call_heard_ms(call);
    call_suppress(call, S);
    assert_between(call_heard_ms(call) - heard, 0, 10);
  }
  assert_nothing_missed(call);
}

static void key_presses_are_no_loss(gconstpointer data) {
  for (int with_audio = 0; with_audio <= 1; with_audio++) {
    g_autoptr(Call) call = call_new(PLAYER_OF(data), PCMA);
    call_hum(call, SOFT, S);
    uint32_t pressed = call->timestamp;
    for (uint8_t i = 0; i < 8; i++) {
      call_send(call, TELEPHONE_EVENT, pressed, (uint8_t[]){1, 10, i, 0}, 4, SILENT);
      with_audio ? call_hum(call, SOFT, FRAME) : call_suppress(call, FRAME);
    }
    for (int i = 0; i < 3; i++) {
      call->sequence -= i > 0;
      call_send(call, TELEPHONE_EVENT, pressed, (uint8_t[]){1, 0x8a, 8, 0}, 4, SILENT);
    }
    assert_plays_on_time(call);
    assert_nothing_missed(call);
    g_assert_cmpuint(call->intake->stats.duplicates, ==, 2);
    if (with_audio)
      g_assert_cmpint(call->intake->stats.played, ==, (SvTime)(call->sent - 11) * FRAME);
  }
}

static void timestamps_wrap_and_stumble(gconstpointer data) {
  g_autoptr(Call) call = call_new(PLAYER_OF(data), PCMU);
  call->timestamp = UINT32_MAX - 100;
  int error = 0;
  for (int i = 0; i < 1000; i++) {
    call_hum(call, SOFT, FRAME);
    int next_error = g_rand_int_range(call->random, -15, 16);
    call->timestamp += next_error - error;
    error = next_error;
  }
  assert_plays_on_time(call);
  assert_nothing_missed(call);
  g_assert_cmpuint(call->pauses, ==, 0);
}

static void every_codec_and_packet_size_plays(gconstpointer data) {
  static const struct {
    Codec codec;
    int frame_us, payload_type;
  } cases[] = {
      {PCMU, 10000, 0},  {PCMU, 30000, 0},   {PCMA, 60000, 8},   {PCMU, 173000, 0},
      {G722, 20000, 9},  {GSM, 40000, 3},    {L16, 10000, 11},   {OPUS, 2500, 96},
      {OPUS, 10000, 97}, {OPUS, 60000, 111}, {OPUS, 20000, 127}, {UNKNOWN_CODEC, 10000, 100},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
    if (!talker_has(cases[i].codec) ||
        (cases[i].codec == UNKNOWN_CODEC && PLAYER_OF(data) == VOICE))
      continue;
    g_autoptr(Call) call = call_new(PLAYER_OF(data), cases[i].codec);
    call->frame = cases[i].frame_us * SV_US;
    call->payload_type = cases[i].payload_type;
    call_hum(call, SOFT, 3 * S);
    assert_plays_on_time(call);
    assert_nothing_missed(call);
    assert_between(call_heard_ms(call) - sv_in_ms((SvTime)call->sent * call->frame), -20, 20);
  }
}

static SvTime swap_neighbours(Call *call) {
  return call->sent % 2 ? 0 : 30 * SV_MS;
}

static void reorders_and_drops_duplicates(gconstpointer data) {
  g_autoptr(Call) call = call_new(PLAYER_OF(data), PCMU);
  uint8_t payload[TALKER_MOST_BYTES];
  call_configure(call, "auto", 60, 2000);
  call->path = swap_neighbours;
  for (int i = 0; i < 100; i++) {
    call_send(call, 0, call->timestamp, payload, talker_encode(call, SOFT, payload), SOFT);
    call->sequence--;
    call->sent--;
    call_hum(call, SOFT, FRAME);
  }
  assert_nothing_missed(call);
  g_assert_cmpuint(call->intake->stats.duplicates, ==, 100);
  g_assert_cmpint(call->intake->stats.played, ==, 100 * FRAME);
}

static void send_nonsense(Call *call) {
  static uint8_t payload[SV_MAX_PACKET];
  static const uint8_t types[] = {0, 0, 0, 3, 8, 9, 10, 11, 13, 18, 96, 101};
  GRand *random = call->random;
  uint32_t reach = 1u << g_rand_int_range(random, 0, 32);
  call->sequence += g_rand_int(random) % reach - reach / 4;
  reach = 1u << g_rand_int_range(random, 0, 32);
  call->timestamp += g_rand_int(random) % reach - reach / 4;
  call->ssrc += g_rand_int_range(random, 0, 50) == 0;
  call->marker = g_rand_boolean(random);
  for (int i = 0; i < 16; i++)
    payload[g_rand_int(random) % (i * i * i + 1)] = g_rand_int(random);
  size_t size = g_rand_int(random) % (2u << g_rand_int_range(random, 0, 14));
  call_send(call, types[g_rand_int(random) % sizeof types], call->timestamp, payload, size, SILENT);
}

static SvTime up_to_30_ms(Call *call) {
  return g_rand_int_range(call->random, 0, 30) * SV_MS;
}

/* Like Vorbis, and like MP3 at a high rate. A packet leaves when its last frame is ready. */
static void uneven_packets_and_fragments_pass_whole(void) {
  static const uint8_t payload[100];
  g_autoptr(Call) call = call_new(SCHEDULER, UNKNOWN_CODEC);
  call->path = up_to_30_ms;
  for (int i = 0; i < 2000; i++) {
    uint32_t timestamp = call->timestamp;
    call_suppress(call, (i < 1000 ? g_rand_int_range(call->random, 4, 9) : 1) * 26 * SV_MS);
    for (int fragments = i < 1000 ? 1 : 3; fragments > 0; fragments--)
      call_send(call, call->payload_type, timestamp, payload, sizeof payload, SOFT);
  }
  SvPlayoutStats stats = call_hang_up(call);
  g_assert_cmpint(call->gaps + call->jumps, ==, 0);
  g_assert_cmpuint(stats.dropped, <, 10);
  g_assert_cmpuint(stats.interruptions, <, 20);
  assert_between(sv_in_ms(stats.delay), 30, 100);
}

static void an_unknown_codec_of_even_packets_is_concealed(void) {
  g_autoptr(Call) call = call_new(SCHEDULER, UNKNOWN_CODEC);
  call_hum(call, SOFT, S);
  call->sequence++;
  call_suppress(call, FRAME);
  call_hum(call, SOFT, S);
  g_assert_cmpint(call_hang_up(call).concealed, ==, FRAME);
  g_assert_cmpint(call->loss_events, ==, 1);
}

static void nonsense_fills_no_memory(gconstpointer data) {
  for (const SvEstimator *const *estimator = sv_estimators; *estimator; estimator++) {
    g_autoptr(Call) call = call_new(PLAYER_OF(data), PCMU);
    g_rand_set_seed(call->random, estimator - sv_estimators);
    call_configure(call, (*estimator)->name, 0, 200);
    for (int i = 0; i < 20000; i++) {
      send_nonsense(call);
      call_wait(call, i / 1000 % 2 ? 10 * SV_US : 5 * SV_MS);
    }
    g_assert_cmpuint(call->most_packets, <=, 200 * SV_MAX_HELD_PACKETS_PER_MS + 16);
    g_assert_cmpuint(call->most_bytes, <=, 200 * SV_MAX_HELD_BYTES_PER_MS + 4 * SV_MAX_PACKET);
    call_hum(call, SOFT, 3 * S);
    assert_between(call_measure_delay(call), 0, 240);
  }
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  add_for_both("plays-on-through-changes-of-source-and-codec",
               plays_on_through_changes_of_source_and_codec);
  add_for_both("plays-on-when-the-same-source-restarts", plays_on_when_the_same_source_restarts);
  add_for_both("plays-a-source-that-repeats-its-numbers", plays_a_source_that_repeats_its_numbers);
  add_for_both("ignores-a-source-that-has-been-replaced", ignores_a_source_that_has_been_replaced);
  add_for_both("dtx-is-no-loss", dtx_is_no_loss);
  add_for_both("unmarked-silence-keeps-its-length", unmarked_silence_keeps_its_length);
  add_for_both("standing-timestamps-add-no-delay", standing_timestamps_add_no_delay);
  add_for_both("a-stale-packet-after-a-pause-adds-no-delay",
               a_stale_packet_after_a_pause_adds_no_delay);
  add_for_both("an-unknown-payload-type-is-never-sound", an_unknown_payload_type_is_never_sound);
  add_for_both("comfort-noise-fills-the-pause", comfort_noise_fills_the_pause);
  add_for_both("a-hang-up-ends-noise-and-concealment", a_hang_up_ends_noise_and_concealment);
  add_for_both("key-presses-are-no-loss", key_presses_are_no_loss);
  add_for_both("timestamps-wrap-and-stumble", timestamps_wrap_and_stumble);
  add_for_both("every-codec-and-packet-size-plays", every_codec_and_packet_size_plays);
  add_for_both("reorders-and-drops-duplicates", reorders_and_drops_duplicates);
  g_test_add_func("/scheduler/uneven-packets-and-fragments",
                  uneven_packets_and_fragments_pass_whole);
  g_test_add_func("/scheduler/unknown-codec-is-concealed",
                  an_unknown_codec_of_even_packets_is_concealed);
  add_for_both("nonsense-fills-no-memory", nonsense_fills_no_memory);
  return g_test_run();
}
