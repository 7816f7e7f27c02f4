/* Two securecalls in one pipeline, on loopback. */
#pragma once

#include "elements/codecs/stages.h"

#define TONE "audiotestsrc name=mouth is-live=true samplesperbuffer=441"
enum { LOUD = 2000, BLOCKS = 20 };

typedef struct {
  GstElement *pipeline, *talker, *listener;
  GMutex lock;
  GCond changed;
  GArray *heard;                    /* 48 kHz stereo */
  guint loud_blocks, silent_blocks; /* in a row */
  guint packets, drop_one_in;
  gsize least_size, most_size;
} Pair;

/* The condition is tried at each block and packet, and check's own timeout ends a vain wait. */
#define WAIT_UNTIL(pair, condition)                                                                \
  for (g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&(pair)->lock); !(condition);)          \
  g_cond_wait(&(pair)->changed, &(pair)->lock)

void make_pair(Pair *pair, const char *source, const char *settings);
void probe(GstElement *bin, const char *name, const char *pad_name, GstPadProbeCallback see,
           Pair *pair);
void play(Pair *pair);
void hear_tone(Pair *pair);
/* Makes the pair, plays it, and waits for sound. */
void start_call(Pair *pair, const char *source, const char *settings);
void wait_for_end(Pair *pair);
void close_pair(Pair *pair);
