/* One call of real Opus through a lossy path, on virtual time, for sweeps that take seconds.
 * Usage: link-lossy-call DELAYS SPOKEN HEARD
 * DELAYS has a float for each 20 ms: the path's delay in ms, or a negative number where all is
 * lost. SPOKEN is 16-bit sound at 16 kHz, and HEARD gets that at 48 kHz. It prints the kbit/s. */
#include <opus.h>
#include <stdio.h>

#include "unit/link/trial/trial.h"

enum { SPOKEN_RATE = 16000, HEARD_RATE = 48000, MOST_BYTES = 1200, LEAD_SECONDS = 2 };

typedef struct {
  OpusEncoder *encoder;
  const int16_t *spoken;
  size_t length;
  long at; /* negative while the call is set up */
  int16_t *heard;
  size_t heard_length;
} Sound;

static size_t encode(void *user, int frame_ms, unsigned bitrate, double loss, uint8_t *payload) {
  static const int16_t silence[SPOKEN_RATE];
  Sound *sound = user;
  int length = frame_ms * SPOKEN_RATE / 1000;
  bool within = sound->at >= 0 && (size_t)(sound->at + length) <= sound->length;
  opus_encoder_ctl(sound->encoder, OPUS_SET_BITRATE(bitrate));
  opus_encoder_ctl(sound->encoder, OPUS_SET_PACKET_LOSS_PERC((int)lround(100 * loss)));
  int size = opus_encode(sound->encoder, within ? sound->spoken + sound->at : silence, length,
                         payload, MOST_BYTES);
  sound->at += length;
  return (size_t)MAX(size, 0);
}

static void keep(void *user, SvBlock block, SvTime now) {
  Sound *sound = user;
  size_t at = sv_length_of(now - LEAD_SECONDS * SV_SECOND, HEARD_RATE);
  if (at > 0 && at + block.length <= sound->heard_length)
    memcpy(sound->heard + at, block.samples, block.length * sizeof *block.samples);
}

/* As securecall sets it up. */
static OpusEncoder *new_encoder(void) {
  OpusEncoder *encoder = opus_encoder_create(SPOKEN_RATE, 1, OPUS_APPLICATION_VOIP, NULL);
  opus_encoder_ctl(encoder, OPUS_SET_VBR(0));
  opus_encoder_ctl(encoder, OPUS_SET_INBAND_FEC(1));
  opus_encoder_ctl(encoder, OPUS_SET_COMPLEXITY(10));
  return encoder;
}

int main(int argc, char **argv) {
  static Outcome outcome;
  g_autofree char *delays = NULL, *spoken = NULL;
  gsize delays_size, spoken_size;
  if (argc != 4 || !g_file_get_contents(argv[1], &delays, &delays_size, NULL) ||
      !g_file_get_contents(argv[2], &spoken, &spoken_size, NULL) || delays_size < sizeof(float)) {
    g_printerr("Usage: link-lossy-call DELAYS SPOKEN HEARD\n");
    return 2;
  }
  int lead = LEAD_SECONDS * 1000 / WIRE_SLOT_MS, slots = (int)(delays_size / sizeof(float));
  int seconds = MIN(slots * WIRE_SLOT_MS / 1000, TRIAL_MOST_SECONDS - 2 * LEAD_SECONDS);
  g_autofree float *trace = g_new(float, slots + 2 * lead);
  memcpy(trace + lead, delays, slots * sizeof *trace);
  float least = G_MAXFLOAT;
  for (int i = lead; i < lead + slots; i++)
    least = trace[i] >= 0 ? MIN(least, trace[i]) : least;
  for (int i = 0; i < lead; i++)
    trace[i] = trace[lead + slots + i] = least;

  size_t heard_length = (size_t)(seconds + LEAD_SECONDS) * HEARD_RATE;
  g_autofree int16_t *heard = g_new0(int16_t, heard_length);
  Sound sound = {new_encoder(),   (const int16_t *)spoken,
                 spoken_size / 2, -(long)LEAD_SECONDS * SPOKEN_RATE,
                 heard,           heard_length};
  trial_run(&(Trial){.path = {.trace = trace, .trace_slots = slots + 2 * lead},
                     .seconds = seconds + 2 * LEAD_SECONDS,
                     .plays = true,
                     .encode = encode,
                     .on_sound = keep,
                     .user = &sound},
            &outcome);
  opus_encoder_destroy(sound.encoder);
  Summary summary = trial_summary(&outcome, LEAD_SECONDS, LEAD_SECONDS + seconds);
  printf("%.1f kbit/s, Opus at %.1f, %.2f%% lost after repair, %d packets too late\n",
         summary.forth_kbps, summary.bitrate / 1000, 100 * summary.lost,
         (int)outcome.playout.dropped);
  return !g_file_set_contents(argv[3], (char *)heard, (gssize)(heard_length * sizeof *heard), NULL);
}
