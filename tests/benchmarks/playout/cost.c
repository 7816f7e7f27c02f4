/* The CPU of playout's logic on a path with stalls, beside that of decoding the same Opus. */
#include <math.h>
#include <opus.h>
#include <time.h>

#include "core/bytes.h"
#include "playout/scheduler.h"
#include "playout/voice/voice.h"

enum { RATE = 48000, LENGTH = 960, PACKETS = 15000, MOST_BYTES = 400, ROUNDS = 3 };
#define FRAME (20 * SV_MS)

typedef struct {
  SvTime arrival;
  size_t size;
  uint8_t data[MOST_BYTES];
} Packet;

static void make_call(Packet *packets) {
  OpusEncoder *encoder = opus_encoder_create(RATE, 1, OPUS_APPLICATION_VOIP, NULL);
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  opus_encoder_ctl(encoder, OPUS_SET_BITRATE(24000));
  opus_encoder_ctl(encoder, OPUS_SET_COMPLEXITY(0));
  SvTime arrival = 0;
  for (int i = 0; i < PACKETS; i++) {
    int16_t samples[LENGTH];
    for (int j = 0; j < LENGTH; j++) {
      double seconds = (double)(i * LENGTH + j) / RATE, cycles = 140 * seconds + 3 * sin(seconds);
      samples[j] = (int16_t)(i % 70 < 50 ? 8000 * (cycles - floor(cycles) - 0.5) : 0);
    }
    SvTime stall = i % 250 == 100 ? g_rand_int_range(random, 0, 800) * SV_MS : 0;
    SvTime delay = stall + g_rand_int_range(random, 0, 15) * SV_MS;
    arrival = MAX(arrival, i * FRAME + delay);
    Packet *packet = &packets[i];
    *packet = (Packet){.arrival = arrival, .data = {0x80, 96}};
    sv_put16(packet->data + 2, i);
    sv_put32(packet->data + 4, i * LENGTH);
    packet->size = SV_RTP_FIXED_HEADER + opus_encode(encoder, samples, LENGTH,
                                                     packet->data + SV_RTP_FIXED_HEADER,
                                                     MOST_BYTES - SV_RTP_FIXED_HEADER);
  }
  opus_encoder_destroy(encoder);
}

static void only_decode(const Packet *packets) {
  OpusDecoder *decoder = opus_decoder_create(RATE, 1, NULL);
  int16_t samples[LENGTH];
  for (const Packet *packet = packets; packet < packets + PACKETS; packet++)
    if (opus_decode(decoder, packet->data + SV_RTP_FIXED_HEADER,
                    (opus_int32)packet->size - SV_RTP_FIXED_HEADER, samples, LENGTH, 0) != LENGTH)
      g_error("a packet did not decode");
  opus_decoder_destroy(decoder);
}

static void play_voice(const Packet *packets) {
  SvVoice voice;
  SvTime now = 0;
  sv_voice_init(&voice);
  for (const Packet *packet = packets; packet < packets + PACKETS; packet++) {
    while (now < packet->arrival)
      now += sv_voice_render(&voice, now).duration;
    sv_intake_push(&voice.intake, packet->data, packet->size, (SvArrival){.time = packet->arrival},
                   NULL);
  }
  sv_voice_clear(&voice);
}

static void schedule(const Packet *packets) {
  SvScheduler scheduler;
  SvRelease release;
  sv_scheduler_init(&scheduler, NULL);
  for (const Packet *packet = packets; packet < packets + PACKETS; packet++) {
    for (SvTime due; (due = sv_scheduler_deadline(&scheduler)) < packet->arrival;)
      sv_scheduler_poll(&scheduler, due, &release);
    sv_scheduler_push(&scheduler, packet->data, packet->size, (SvArrival){.time = packet->arrival},
                      NULL);
  }
  sv_scheduler_clear(&scheduler);
}

static double us_a_packet(void (*play)(const Packet *), const Packet *packets) {
  double least = INFINITY;
  for (int round = 0; round < ROUNDS; round++) {
    clock_t before = clock();
    play(packets);
    least = fmin(least, 1e6 * (double)(clock() - before) / CLOCKS_PER_SEC / PACKETS);
  }
  return least;
}

int main(void) {
  g_autofree Packet *packets = g_new(Packet, PACKETS);
  make_call(packets);
  double decoding = us_a_packet(only_decode, packets);
  double voice = us_a_packet(play_voice, packets), scheduler = us_a_packet(schedule, packets);
  g_print("libopus alone    %6.2f us a packet\n", decoding);
  g_print("voiceplayout     %6.2f us a packet, ratio %.2f\n", voice, voice / decoding);
  g_print("adaptiveplayout  %6.2f us a packet, ratio %.3f\n", scheduler, scheduler / decoding);
  return 0;
}
