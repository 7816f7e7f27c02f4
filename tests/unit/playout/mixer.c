/* The party line's sound, judged by what each ear decodes. */
#include <math.h>

#include "unit/playout/room.h"

#define assert_near(value, wanted, by) g_assert_cmpfloat_with_epsilon(value, wanted, by)
#define assert_below(value, most) g_assert_cmpfloat(value, <, most)

enum { PER_MS = SV_MIX_RATE / 1000 };

static Member *humming(Member *member, double hertz, double db) {
  member->hertz = hertz;
  member->tone_db = db;
  return member;
}

static void each_hears_everyone_but_itself(void) {
  static const struct {
    uint32_t rate, channels;
    int packet_ms;
    double hertz, drift_ppm;
  } kinds[] = {{48000, 1, 20, 310, 0},
               {8000, 1, 60, 530, 0},
               {16000, 1, 5, 870, 100},
               {44100, 2, 10, 1430, -100},
               {11025, 1, 40, 2210, 0}};
  g_autoptr(Room) room = room_new();
  Member *members[G_N_ELEMENTS(kinds)];
  for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
    members[i] = humming(room_add_listener(room), kinds[i].hertz, -24);
    member_use(members[i], kinds[i].rate, kinds[i].channels, kinds[i].packet_ms);
    members[i]->tells_level = i % 2;
    members[i]->drift_ppm = kinds[i].drift_ppm;
  }
  room_run(room, 4000);
  for (size_t ear = 0; ear < G_N_ELEMENTS(kinds); ear++)
    for (size_t mouth = 0; mouth < G_N_ELEMENTS(kinds); mouth++)
      if (ear == mouth)
        assert_below(pitch_db(members[ear]->heard, 500, kinds[mouth].hertz), -60);
      else
        assert_near(pitch_db(members[ear]->heard, 500, kinds[mouth].hertz), -24, 1.5);
}

static unsigned count_decoders(const Room *room) {
  unsigned count = 0;
  for (guint i = 0; i < room->mixer->seats->len; i++)
    count += ((SvSeat *)room->mixer->seats->pdata[i])->talker.awake;
  return count;
}

static void the_silent_cost_no_codec(void) {
  g_autoptr(Room) room = room_new();
  Member *listener = room_add_listener(room), *talker = room_add(room);
  for (int i = 0; i < 50; i++)
    room_add(room);
  room_run(room, 1000);
  humming(talker, 440, -20);
  room_run(room, 1000);
  assert_near(pitch_db(listener->heard, 500, 440), -20, 1);
  g_assert_cmpuint(count_decoders(room), ==, 1);
  g_assert_cmpuint(room->mixer->feeds.count, ==, 2);
  talker->tone_db = NOTHING;
  room_run(room, 2000);
  g_assert_cmpuint(count_decoders(room), ==, 0);
  g_assert_cmpuint(room->mixer->feeds.count, ==, 1);
  g_assert_cmpuint(listener->least_size, ==, listener->most_size);
}

static void loss_is_counted_without_decoding(void) {
  g_autoptr(Room) room = room_new();
  Member *member = room_add(room);
  double loss, mos;
  for (int i = 0; i < 300; i++) {
    member->unplugged = i % 10 == 5;
    room_run(room, 20);
  }
  g_assert_true(sv_voice_rate_recent(&member->seat->talker.voice, &loss, &mos));
  assert_near(loss, 0.1, 0.02);
  member->unplugged = true;
  room_run(room, 2500);
  sv_voice_rate_recent(&member->seat->talker.voice, &loss, &mos);
  assert_near(loss, 1, 0.01);
  g_assert_cmpuint(count_decoders(room), ==, 0);
}

static void loud_talkers_are_limited_and_not_clipped(void) {
  static const double pitches[] = {200, 310, 470, 730};
  g_autoptr(Room) room = room_new();
  Member *listener = room_add_listener(room);
  room_run(room, 100);
  for (size_t i = 0; i < G_N_ELEMENTS(pitches); i++)
    humming(room_add(room), pitches[i], -3.1);
  room_run(room, 2000);
  for (guint i = 0; i < listener->given->len; i++)
    assert_below(fabsf(g_array_index(listener->given, float, i)), 0.81);
  double tones = 0;
  for (size_t i = 0; i < G_N_ELEMENTS(pitches); i++)
    tones += exp10(pitch_db(listener->given, 1000, pitches[i]) / 10);
  assert_near(power_db(listener->given, 1000), -11, 2);
  assert_near(10 * log10(tones), power_db(listener->given, 1000), 0.1);
  /* Clipping would put the sums of the pitches here. */
  assert_below(pitch_db(listener->given, 1000, 200 + 310 + 470), -60);
}

static void noise_does_not_add_up(gconstpointer tells_level) {
  g_autoptr(Room) room = room_new();
  Member *listener = room_add_listener(room), *talker = NULL;
  for (int i = 0; i < 100; i++) {
    talker = room_add(room);
    member_use(talker, 8000, 1, 20);
    talker->noise_db = -58 + i % 20;
    talker->tells_level = tells_level;
  }
  room_run(room, 4000);
  assert_below(power_db(listener->heard, 1000), -60);
  humming(talker, 440, -20);
  room_run(room, 500);
  talker->tone_db = NOTHING;
  room_run(room, 2000);
  assert_near(power_db(listener->heard, 500), talker->noise_db, 2);
}

/* A syllable of 100 ms, 26 dB below ordinary speech. */
static void a_quiet_first_syllable_is_whole(gconstpointer tells_level) {
  g_autoptr(Room) room = room_new();
  Member *listener = room_add_listener(room), *talker = room_add(room);
  talker->noise_db = -64;
  talker->tells_level = tells_level;
  room_run(room, 5000);
  assert_below(power_db(listener->heard, 1000), -90);
  humming(talker, 300, -50);
  room_run(room, 100);
  talker->tone_db = NOTHING;
  room_run(room, 100);
  assert_near(power_db(listener->heard, 200), -50 - 3, 0.6);
}

static void coming_and_going_does_not_click(void) {
  g_autoptr(Room) room = room_new();
  Member *listener = room_add_listener(room);
  humming(room_add(room), 100, -20);
  room_run(room, 500);
  for (int round = 0; round < 24; round++) {
    Member *guest = humming(room_add(room), 130, -15);
    guest->tells_level = round % 2;
    guest->phase = round;
    room_run(room, 300);
    assert_near(pitch_db(listener->given, 200, 130), -15, 1);
    guest->seat->talker.gain = round % 4 == 3 ? 0 : 1;
    guest->seat->talker.ended = round % 4 == 2;
    if (round % 4 != 3)
      room_remove(room, guest);
    room_run(room, 300);
    assert_below(pitch_db(listener->given, 200, 130), -60);
  }
  /* Cutting the guest's tone off would give up to 0.5. */
  assert_below(sharpest(listener->given, 0), 0.01);
  g_assert_cmpuint(room->mixer->seats->len, ==, 2 + 24 / 4);
}

static void the_barred_are_never_heard_and_gain_is_heeded(void) {
  g_autoptr(Room) room = room_new();
  Member *listener = room_add_listener(room), *guest = humming(room_add_listener(room), 700, -6);
  Member *talker = humming(room_add(room), 440, -20);
  guest->seat->talker.barred = true;
  talker->seat->talker.gain = 0.25F;
  room_run(room, 1000);
  assert_below(pitch_db(listener->given, 1000, 700), -90);
  assert_near(pitch_db(guest->heard, 500, 440), -32, 1);
}

static void a_broken_caller_harms_only_itself(void) {
  g_autoptr(Room) room = room_new();
  Member *listener = room_add_listener(room), *broken = room_add(room);
  humming(room_add(room), 100, -20);
  member_use(broken, 8000, 1, 20);
  for (int round = 0; round < 200; round++) {
    broken->drift_ppm = g_rand_double_range(room->random, -5e5, 2e7);
    broken->sent += round % 3 ? 0 : g_rand_int(room->random);
    broken->sequence += round % 5 ? 0 : g_rand_int(room->random);
    broken->tells_level = round % 7 < 3;
    room_run(room, 60);
  }
  assert_below(sharpest(listener->given, 100), 0.001);
  assert_near(power_db(listener->heard, 10000), -20, 0.5);
}

/* Packets of every type and size, which wake the talker and let it doze at any moment. */
static void nonsense_is_mixed_within_bounds(void) {
  static const uint8_t types[] = {0, 3, 5, 8, 9, 10, 13, 17, 96, 96, 96, 101};
  g_autoptr(Room) room = room_new();
  GRand *random = room->random;
  Member *listener = room_add_listener(room);
  SvSeat *seat = sv_mixer_add(room->mixer);
  uint32_t timestamp = 0;
  int wakes = 0;
  for (int frame = 0, sequence = 0, type = 0, level = 0; frame < 6000; frame++) {
    type = frame % 20 ? type : types[g_rand_int_range(random, 0, G_N_ELEMENTS(types))];
    level = frame % 70 ? level : (int[]){-1, 20, 127, 127}[g_rand_int_range(random, 0, 4)];
    for (int count = g_rand_int_range(random, 0, 3); count > 0; count--) {
      uint8_t packet[400];
      for (size_t i = 0; i < sizeof packet; i++)
        packet[i] = (uint8_t)g_rand_int(random);
      SvWriter out = sv_writer(packet, sizeof packet);
      sequence += g_rand_int_range(random, -1, 4);
      timestamp += g_rand_int_range(random, 0, 300) ? g_rand_int(random) % 960 : g_rand_int(random);
      sv_rtp_write_header(&out, type, sequence, timestamp, frame / 500);
      if (level >= 0)
        sv_rtp_write_level(packet, level);
      sv_talker_push(&seat->talker, packet, g_rand_int_range(random, 1, sizeof packet),
                     (SvArrival){.time = room->now, .repaired = g_rand_boolean(random)});
    }
    bool was_awake = seat->talker.awake;
    seat->talker.ended |= frame % 333 == 0;
    seat->talker.gain = frame % 50 < 40 ? 10 : 0;
    room_run(room, 20);
    wakes += seat->talker.awake && !was_awake;
  }
  g_assert_cmpint(wakes, >, 30);
  for (guint i = 0; i < listener->given->len; i++)
    assert_below(fabsf(g_array_index(listener->given, float, i)), 0.81);
}

static void treble_passes_whenever_it_comes(void) {
  g_autoptr(Room) room = room_new();
  Member *listener = room_add_listener(room), *whistler = room_add(room);
  humming(room_add(room), 300, -20);
  room_run(room, 1000);
  g_assert_cmpint(opus_packet_get_bandwidth(sv_ear_packet(&listener->seat->ear).payload), ==,
                  OPUS_BANDWIDTH_WIDEBAND);
  humming(whistler, 12000, -30);
  room_run(room, 300);
  assert_near(pitch_db(listener->heard, 200, 12000), -30, 4);
  assert_near(pitch_db(listener->heard, 200, 300), -20, 1);
}

static void in_a_crowd_the_loudest_are_mixed(void) {
  g_autoptr(Room) room = room_new();
  Member *listener = room_add_listener(room);
  for (int i = 0; i < SV_MAX_TALKERS + 8; i++)
    humming(room_add(room), 200 + 50 * i, -30);
  room_run(room, 400);
  humming(room_add(room), 4000, -22);
  room_run(room, 400);
  g_assert_cmpuint(count_decoders(room), ==, SV_MAX_TALKERS);
  assert_near(pitch_db(listener->heard, 200, 4000), -22, 3);
}

/* A vowel whose pitch wanders, so that no two frames are alike. */
static float *make_voice(int ms, bool pauses) {
  float *voice = g_new(float, (size_t)ms *PER_MS);
  double phase = 0;
  for (int i = 0; i < ms * PER_MS; i++) {
    double time = (double)i / SV_MIX_RATE, sum = 0;
    phase += 2 * G_PI * (140 + 30 * sin(7 * time)) / SV_MIX_RATE;
    for (int harmonic = 1; harmonic <= 12; harmonic++)
      sum += sin(harmonic * phase) / harmonic;
    voice[i] =
        (float)(0.1 * sum * (pauses ? fmax(sin(5 * time) + 0.5, 0) : 1 + 0.5 * sin(5 * time)));
  }
  return voice;
}

static void every_step_of_rate_carries_the_mix(void) {
  g_autoptr(Room) room = room_new();
  Member *ears[] = {room_add_listener(room), humming(room_add_listener(room), 900, -30)};
  g_autofree float *voice = make_voice(32000, false);
  room_add(room)->speech = voice;
  for (int step = 0; step < SV_FEED_STEPS; step++) {
    for (int i = 0; i < 2; i++) {
      ears[i]->seat->ear.step = step;
      ears[i]->seat->ear.lossy = step % 2;
    }
    room_run(room, step == 0 ? 600 : 3400 * (step % 2) + 300);
    for (int i = 0; i < 2; i++)
      ears[i]->most_size = 0;
    room_run(room, 600);
    unsigned wire_rate = sv_feeds_wire_rate(&room->mixer->feeds, step);
    for (int i = 0; i < 2; i++) {
      SvFeedPacket packet = sv_ear_packet(&ears[i]->seat->ear);
      double packets_a_second = packet.bitrate / (8.0 * (double)ears[i]->most_size);
      assert_near((double)(ears[i]->most_size + SV_FEED_OVERHEAD) * 8 * packets_a_second, wire_rate,
                  100);
      assert_near(power_db(ears[i]->heard, 500), power_db(ears[i]->given, 500), 4);
    }
  }
}

/* Two talkers get the same Opus. One is decoded all along, and the other only from halfway. */
static void a_woken_voice_is_in_step_at_once(void) {
  enum { FRAMES = 60, BYTES = 80 };
  g_autofree float *voice = make_voice(FRAMES * 20, false);
  OpusEncoder *opus =
      opus_encoder_create(SV_MIX_RATE, 1, OPUS_APPLICATION_RESTRICTED_LOWDELAY, NULL);
  SvTalker awake, woken;
  double energy = 0, error = 0;
  sv_talker_init(&awake, &SV_PLAYOUT_DEFAULTS);
  sv_talker_init(&woken, &SV_PLAYOUT_DEFAULTS);
  for (int frame = 0; frame < FRAMES; frame++) {
    uint8_t packet[SV_RTP_FIXED_HEADER + BYTES];
    SvWriter out = sv_writer(packet, sizeof packet);
    SvTime now = frame * SV_MIX_FRAME;
    sv_rtp_write_header(&out, 96, frame, frame * SV_MIX_LENGTH, 1);
    int size = opus_encode_float(opus, voice + (size_t)frame * SV_MIX_LENGTH, SV_MIX_LENGTH,
                                 packet + out.size, BYTES);
    woken.barred = frame < FRAMES - 1;
    for (int i = 0; i < 2; i++) {
      SvTalker *talker = i ? &woken : &awake;
      sv_talker_push(talker, packet, out.size + size, (SvArrival){.time = now + 3 * SV_MS});
      sv_talker_hear(talker, now);
      sv_talker_contribute(talker, false, now);
    }
  }
  /* After the fade with which any voice begins. */
  for (int i = SV_MIX_LENGTH / 4; i < SV_MIX_LENGTH; i++) {
    energy += pow(awake.frame[i], 2);
    error += pow(awake.frame[i] - woken.frame[i], 2);
  }
  assert_below(10 * log10(error / energy), -12);
  sv_talker_clear(&awake);
  sv_talker_clear(&woken);
  opus_encoder_destroy(opus);
}

/* The power of what the codec has got wrong in 60 ms. */
static double error_db(const Member *member, SvTime at) {
  enum { LAG = 312, LENGTH = 60 * PER_MS };
  size_t first = sv_length_of(at, SV_MIX_RATE);
  double energy = 1e-9;
  for (size_t i = first; i < first + LENGTH; i++) {
    double error =
        g_array_index(member->heard, float, i) - g_array_index(member->given, float, i - LAG);
    energy += error * error;
  }
  return 10 * log10(energy / LENGTH);
}

/* One listener keeps clearing its throat, too softly to change what the other hears. The other
 * never leaves the shared encoder, so it shows how wrong the codec is anyway. */
static void changing_encoders_is_not_heard(gconstpointer pauses) {
  enum { ROUNDS = 5, ROUND_MS = 5200 };
  g_autoptr(Room) room = room_new();
  g_autofree float *voice = make_voice((ROUNDS + 1) * ROUND_MS, pauses);
  Member *mover = room_add_listener(room), *stayer = room_add_listener(room);
  room_add(room)->speech = voice;
  room_run(room, 500);
  for (unsigned change = 1; change <= 2 * ROUNDS; change++) {
    humming(mover, 1000, change % 2 ? -65 : NOTHING);
    while (mover->changes < change)
      room_run(room, 20);
    room_run(room, 100);
    g_test_message("%.1f dB against %.1f", error_db(mover, mover->changed_at),
                   error_db(stayer, mover->changed_at));
    assert_below(error_db(mover, mover->changed_at),
                 fmax(error_db(stayer, mover->changed_at) + 3, -60));
  }
  g_assert_cmpuint(stayer->changes, ==, 0);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
#define ADD(test) g_test_add_func("/mixer/" #test, test)
#define ADD_BOTH(test, yes, no)                                                                    \
  g_test_add_data_func("/mixer/" #test "/" yes, "", test);                                         \
  g_test_add_data_func("/mixer/" #test "/" no, NULL, test)
  ADD(each_hears_everyone_but_itself);
  ADD(the_silent_cost_no_codec);
  ADD(loss_is_counted_without_decoding);
  ADD(loud_talkers_are_limited_and_not_clipped);
  ADD_BOTH(noise_does_not_add_up, "told", "decoded");
  ADD_BOTH(a_quiet_first_syllable_is_whole, "told", "decoded");
  ADD(coming_and_going_does_not_click);
  ADD(the_barred_are_never_heard_and_gain_is_heeded);
  ADD(a_broken_caller_harms_only_itself);
  ADD(nonsense_is_mixed_within_bounds);
  ADD(a_woken_voice_is_in_step_at_once);
  ADD(treble_passes_whenever_it_comes);
  ADD(in_a_crowd_the_loudest_are_mixed);
  ADD(every_step_of_rate_carries_the_mix);
  ADD_BOTH(changing_encoders_is_not_heard, "with_pauses", "without");
  return g_test_run();
}
