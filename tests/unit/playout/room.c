#include "unit/playout/room.h"

#include <math.h>

#include "core/limits.h"

enum { TYPE = 96, PER_MS = SV_MIX_RATE / 1000 };

Room *room_new(void) {
  Room *room = g_new(Room, 1);
  *room = (Room){.mixer = sv_mixer_new(&SV_PLAYOUT_DEFAULTS, 48000),
                 .members = g_ptr_array_new(),
                 .random = g_rand_new_with_seed(1)};
  return room;
}

void room_free(Room *room) {
  for (guint i = 0; i < room->members->len; i++) {
    g_autofree Member *member = room->members->pdata[i];
    g_clear_pointer(&member->decoder, opus_decoder_destroy);
    g_clear_pointer(&member->heard, g_array_unref);
    g_clear_pointer(&member->given, g_array_unref);
  }
  g_ptr_array_unref(room->members);
  g_rand_free(room->random);
  sv_mixer_free(room->mixer);
  g_free(room);
}

void member_use(Member *member, uint32_t rate, uint32_t channels, int packet_ms) {
  SvAudioFormat format;
  sv_audio_format_init(&format, &sv_l16_decoder, rate, channels);
  sv_payloads_name(&member->seat->talker.voice.intake.payloads, &format, TYPE);
  member->rate = rate;
  member->channels = channels;
  member->packet = packet_ms * SV_MS;
}

Member *room_add(Room *room) {
  Member *member = g_new(Member, 1);
  *member = (Member){.seat = sv_mixer_add(room->mixer),
                     .tone_db = NOTHING,
                     .noise_db = NOTHING,
                     .tells_level = true,
                     .next_send = room->now + g_rand_int_range(room->random, 0, 20000) * SV_US,
                     .least_size = SIZE_MAX};
  member->seat->listens = true;
  member_use(member, SV_MIX_RATE, 1, 20);
  g_ptr_array_add(room->members, member);
  return member;
}

Member *room_add_listener(Room *room) {
  Member *member = room_add(room);
  member->decoder = opus_decoder_create(SV_MIX_RATE, 1, NULL);
  member->heard = g_array_new(FALSE, TRUE, sizeof(float));
  member->given = g_array_new(FALSE, TRUE, sizeof(float));
  return member;
}

void room_remove(Room *room, Member *member) {
  sv_mixer_remove(room->mixer, g_steal_pointer(&member->seat));
}

static void speak(Room *room, Member *member) {
  uint8_t packet[SV_MAX_PACKET];
  SvWriter out = sv_writer(packet, sizeof packet);
  size_t length = sv_length_of(member->packet, member->rate);
  double tone = G_SQRT2 * exp10(member->tone_db / 20), energy = 0;
  double noise = sqrt(3) * exp10(member->noise_db / 20);
  sv_rtp_write_header(&out, TYPE, member->sequence++, (uint32_t)member->sent, 1);
  if (member->tells_level)
    sv_write64(&out, 0);
  for (size_t i = 0; i < length; i++) {
    member->phase += 2 * G_PI * member->hertz / member->rate;
    double value = member->speech ? member->speech[member->sent + i] : 0;
    value += member->tone_db > NOTHING ? tone * sin(member->phase) : 0;
    value += member->noise_db > NOTHING ? g_rand_double_range(room->random, -noise, noise) : 0;
    energy += value * value;
    for (uint32_t channel = 0; channel < member->channels; channel++)
      sv_write16(&out, (uint16_t)lrint(value * INT16_MAX));
  }
  if (member->tells_level)
    sv_rtp_write_level(packet, energy > 0 ? (uint8_t)lround(-10 * log10(energy / (double)length))
                                          : SV_RTP_SILENT_LEVEL);
  if (!member->unplugged)
    sv_talker_push(&member->seat->talker, packet, out.size, (SvArrival){.time = member->next_send});
  member->sent += length;
  member->next_send += (SvTime)((double)member->packet / (1 + member->drift_ppm / 1e6));
}

static void hear(Room *room, Member *member) {
  SvFeedPacket packet = sv_ear_packet(&member->seat->ear);
  float sound[3 * SV_MIX_LENGTH];
  if (member->own != member->seat->ear.own) {
    member->own = !member->own;
    member->changes++;
    member->changed_at = room->now - SV_MIX_FRAME;
  }
  if (!member->decoder)
    return;
  sv_mixer_read(room->mixer, member->seat, sound);
  g_array_append_vals(member->given, sound, SV_MIX_LENGTH);
  if (packet.size == 0)
    return;
  int length = opus_decode_float(member->decoder, packet.payload, (int)packet.size, sound,
                                 G_N_ELEMENTS(sound), 0);
  g_assert_cmpint(length, >, 0);
  if (member->heard->len > 0)
    g_assert_cmpuint(packet.timestamp, ==, member->next_timestamp);
  member->next_timestamp = packet.timestamp + length;
  member->least_size = MIN(member->least_size, packet.size);
  member->most_size = MAX(member->most_size, packet.size);
  g_array_append_vals(member->heard, sound, length);
}

void room_run(Room *room, int ms) {
  for (SvTime end = room->now + ms * SV_MS; room->now < end;) {
    room->now += SV_MIX_FRAME;
    for (guint i = 0; i < room->members->len; i++)
      for (Member *member = room->members->pdata[i]; member->seat && member->next_send < room->now;)
        speak(room, member);
    sv_mixer_run(room->mixer, room->now - SV_MIX_FRAME);
    for (guint i = 0; i < room->members->len; i++)
      if (((Member *)room->members->pdata[i])->seat)
        hear(room, room->members->pdata[i]);
  }
}

static const float *latest(const GArray *sound, int ms) {
  g_assert_cmpint(sound->len, >=, ms * PER_MS);
  return &g_array_index(sound, float, sound->len - ms * PER_MS);
}

double power_db(const GArray *sound, int ms) {
  const float *samples = latest(sound, ms);
  double energy = 1e-20;
  for (int i = 0; i < ms * PER_MS; i++)
    energy += samples[i] * samples[i];
  return 10 * log10(energy / (ms * PER_MS));
}

double pitch_db(const GArray *sound, int ms, double hertz) {
  const float *samples = latest(sound, ms);
  double real = 1e-12, imaginary = 0, length = ms * PER_MS;
  for (int i = 0; i < ms * PER_MS; i++) {
    double weighed = samples[i] * (1 - cos(2 * G_PI * i / length));
    real += weighed * cos(2 * G_PI * hertz * i / SV_MIX_RATE);
    imaginary += weighed * sin(2 * G_PI * hertz * i / SV_MIX_RATE);
  }
  return 20 * log10(hypot(real, imaginary) * G_SQRT2 / length);
}

double sharpest(const GArray *sound, int from_ms) {
  const float *x = &g_array_index(sound, float, 0);
  double most = 0;
  for (guint i = from_ms * PER_MS + 3; i < sound->len; i++)
    most = fmax(most, fabsf(x[i] - 3 * x[i - 1] + 3 * x[i - 2] - x[i - 3]));
  return most;
}
