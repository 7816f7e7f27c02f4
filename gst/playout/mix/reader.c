#include "playout/mix/reader.h"

#include <string.h>

/* A voice may begin in the middle of a sound. */
enum { FADE_IN = SV_MIX_RATE / 250 };

void sv_mix_reader_clear(SvMixReader *self) {
  sv_track_clear(&self->mono);
  sv_track_clear(&self->ready);
  sv_glide_clear(&self->raiser);
  *self = (SvMixReader){0};
}

static void fold(const SvBlock *block, int16_t *out) {
  if (block->channels == 1)
    memcpy(out, block->samples, block->length * sizeof *out);
  for (size_t i = 0; block->channels == 2 && i < block->length; i++)
    out[i] = (int16_t)((block->samples[2 * i] + block->samples[2 * i + 1]) / 2);
}

static void add_raised(SvMixReader *self, const SvBlock *block) {
  if (self->mono.rate != block->rate) {
    sv_track_open(&self->mono, block->rate, 1);
    self->raiser.speed = (double)block->rate / SV_MIX_RATE - 1;
  }
  int16_t *in = sv_track_extend(&self->mono, block->length);
  fold(block, in);
  self->mono.played = self->mono.length;
  size_t length = sv_glide_run(&self->raiser, in, block->length, 1);
  memcpy(sv_track_extend(&self->ready, length), self->raiser.out, length * sizeof(int16_t));
}

static void add(SvMixReader *self, const SvBlock *block) {
  size_t before = sv_track_pending(&self->ready);
  if (!block->samples) {
    size_t length = MAX(sv_length_of(block->duration, SV_MIX_RATE), 1);
    memset(sv_track_extend(&self->ready, length), 0, length * sizeof(int16_t));
    self->faded_in = 0;
    return;
  }
  if (block->rate == SV_MIX_RATE)
    fold(block, sv_track_extend(&self->ready, block->length));
  else
    add_raised(self, block);
  int16_t *samples = sv_track_next(&self->ready);
  for (size_t i = before; i < sv_track_pending(&self->ready) && self->faded_in < FADE_IN; i++)
    samples[i] = (int16_t)(samples[i] * (int)self->faded_in++ / FADE_IN);
}

const int16_t *sv_mix_reader_read(SvMixReader *self, SvVoice *voice, SvTime now) {
  SvTrack *ready = &self->ready;
  if (!ready->samples)
    sv_track_open(ready, SV_MIX_RATE, 1);
  while (sv_track_pending(ready) < SV_MIX_LENGTH) {
    SvTime ahead = sv_track_duration_of(ready, sv_track_pending(ready));
    SvBlock block = sv_voice_render(voice, now + ahead);
    add(self, &block);
  }
  const int16_t *frame = sv_track_next(ready);
  ready->played += SV_MIX_LENGTH;
  return frame;
}
