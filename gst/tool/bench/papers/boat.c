/* Aldini and others, "On Securing Real-Time Speech Transmission over the Internet": what security
 * adds to the packets of BoAT and of three other tools. */

#include "ciphers/rc4-md5.h"
#include "core/digest.h"
#include "core/rtp.h"
#include "link/control.h"
#include "tool/bench/costs.h"
#include "tool/bench/table.h"
#include "tool/bench/timing.h"

/* Table 5, with the overhead of Table 1. */
typedef struct {
  const char *name;
  size_t bytes;
  double rate, esp_percent;
} Tool;

enum { FREELY_GSM, FREELY_ADPCM, PGPFONE_GSM, PGPFONE_ADPCM, NAUTILUS, BOAT, TOOLS };

static const Tool tools[TOOLS] = {
    {"Speak Freely, GSM", 336, 5, 9},  {"Speak Freely, ADPCM", 496, 8.4, NAN},
    {"PGPfone, GSM", 70, 14, 57},      {"PGPfone, ADPCM", 327, 13, NAN},
    {"Nautilus, LPC-10", 56, 5.5, 39}, {"BoAT, wavelet", 34, 25, NAN},
};

static double percent_added(const SvTrial *trial) {
  double plain = SV_IP_HEADER + SV_UDP_HEADER + SV_RTP_FIXED_HEADER + (double)trial->payload;
  return 100 * (sv_trial_ip_size(trial) - plain) / (double)trial->payload;
}

void sv_boat_packets(SvBench *bench) {
  SvTrial trials[2 * TOOLS];
  for (int i = 0; i < 2 * TOOLS; i++)
    trials[i] = (SvTrial){.suite = i < TOOLS ? "esp suite=3des" : "boat",
                          .payload = tools[i % TOOLS].bytes};
  sv_run_trials(bench, trials, G_N_ELEMENTS(trials));
  SvTable *table = sv_table_new(
      "boat-packets", "BoAT, Tables 1 and 5: added bytes, as a share of the voice data",
      "Tool|Bytes|Packets a second|Paper: ESP, %|espenc suite=3des, %|boatenc, %");
  for (int i = 0; i < TOOLS; i++)
    sv_table_row(table, "%s|%zu|%g|%g|%.0f|%.0f", tools[i].name, tools[i].bytes, tools[i].rate,
                 tools[i].esp_percent, percent_added(&trials[i]),
                 percent_added(&trials[TOOLS + i]));
  sv_table_finish(table, bench);
}

/* In each round the sender seals two messages, the probe and the install. */
enum { ROUND_MESSAGES = 2, MESSAGE_SIZE = 64, VOICE_SIZE = 34 };

typedef struct {
  SvControlKey control;
  SvRc4Md5 stream;
  SvKeyPair peer;
  uint8_t bytes[MESSAGE_SIZE];
} Steps;

static void seal_control(void *state) {
  Steps *steps = state;
  uint8_t sealed[MESSAGE_SIZE + SV_CONTROL_OVERHEAD];
  SvWriter out = sv_writer(sealed, sizeof sealed);
  sv_control_seal(&steps->control, 1, steps->bytes, MESSAGE_SIZE, &out);
}

static void hash_voice(void *state) {
  Steps *steps = state;
  struct md5_ctx md5;
  md5_init(&md5);
  md5_update(&md5, VOICE_SIZE, steps->bytes);
  sv_md5_digest(&md5, steps->bytes + VOICE_SIZE);
}

static void hash_and_encrypt_voice(void *state) {
  Steps *steps = state;
  sv_rc4_md5_seal(&steps->stream, (SvLabel){0}, steps->bytes, VOICE_SIZE);
}

static void agree_on_key(void *state) {
  Steps *steps = state;
  SvKeyPair own;
  sv_key_pair_generate(&own, &sv_system_random);
  sv_key_pair_agree(&own, steps->peer.share, steps->bytes);
}

void sv_boat_steps(SvBench *bench) {
  Steps steps = {0};
  sv_key_pair_generate(&steps.peer, &sv_system_random);
  sv_control_key_init(&steps.control, SV_CONTROL_BLOWFISH, steps.peer.share);
  sv_rc4_md5_start(&steps.stream, steps.peer.share);
  SvJob jobs[] = {{seal_control, &steps, 0},
                  {hash_voice, &steps, 0},
                  {hash_and_encrypt_voice, &steps, 0},
                  {agree_on_key, &steps, 0}};
  sv_time_jobs(bench, jobs, G_N_ELEMENTS(jobs));
  sv_control_key_clear(&steps.control);
  double control = ROUND_MESSAGES * jobs[0].ns / 1000, mac = tools[BOAT].rate * jobs[1].ns / 1000;
  double voice = tools[BOAT].rate * jobs[2].ns / 1000;
  SvTable *table =
      sv_table_new("boat-steps", "BoAT, Table 10: the sender's time for a second of speech",
                   "Step|Paper, us|Here, us");
  sv_table_row(table, "Blowfish on the handshake|8|%.1f", control);
  sv_table_row(table, "RC4|59.1|%.1f", voice - mac);
  sv_table_row(table, "MD5|47.4|%.1f", mac);
  sv_table_row(table, "Total|114.5|%.1f", control + voice);
  sv_table_row(table, "X25519, which the paper lacks||%.1f", jobs[3].ns / 1000);
  sv_table_finish(table, bench);
}

#define BLOCK(cipher) "block auth=none cipher=" cipher

/* Tables 10 to 13 have the first time, and Table 14 the second. */
static const struct {
  int tool;
  const char *cipher, *suite;
  double paper_seal_us, paper_both_us;
} setups[] = {
    {BOAT, "RC4 and MD5", "boat suite=rc4-md5", 114.5, 229},
    {BOAT, "AES-256-GCM", "boat", NAN, NAN},
    {FREELY_GSM, "Blowfish", BLOCK("blowfish"), 2470, NAN},
    {FREELY_GSM, "IDEA", BLOCK("idea"), 3940, NAN},
    {FREELY_GSM, "DES", BLOCK("des"), 9770, 19540},
    {FREELY_ADPCM, "Blowfish", BLOCK("blowfish"), 5220, NAN},
    {FREELY_ADPCM, "IDEA", BLOCK("idea"), 9080, NAN},
    {FREELY_ADPCM, "DES", BLOCK("des"), 20800, NAN},
    {PGPFONE_GSM, "Blowfish", BLOCK("blowfish"), 2090, NAN},
    {PGPFONE_GSM, "CAST", BLOCK("cast128"), 2080, NAN},
    {PGPFONE_GSM, "3DES", BLOCK("3des"), 6350, 12700},
    {PGPFONE_ADPCM, "Blowfish", BLOCK("blowfish"), 4720, NAN},
    {PGPFONE_ADPCM, "CAST", BLOCK("cast128"), 4430, NAN},
    {PGPFONE_ADPCM, "3DES", BLOCK("3des"), 16800, NAN},
    {NAUTILUS, "Blowfish", BLOCK("blowfish"), 320, NAN},
    {NAUTILUS, "IDEA", BLOCK("idea"), 480, NAN},
    {NAUTILUS, "3DES", BLOCK("3des"), 840, 1680},
};

void sv_boat_tools(SvBench *bench) {
  SvTrial trials[G_N_ELEMENTS(setups)];
  for (gsize i = 0; i < G_N_ELEMENTS(setups); i++)
    trials[i] = (SvTrial){.suite = setups[i].suite, .payload = tools[setups[i].tool].bytes};
  sv_run_trials(bench, trials, G_N_ELEMENTS(trials));
  SvTable *table = sv_table_new(
      "boat-tools", "BoAT, Tables 11 to 14: the ciphers' time for a second of speech",
      "Packets of|Cipher|Paper: sender, us|Sender, us|Paper: both ends, us|Both ends, us");
  for (gsize i = 0; i < G_N_ELEMENTS(setups); i++) {
    const Tool *tool = &tools[setups[i].tool];
    sv_table_row(table, "%s|%s|%g|%.1f|%g|%.1f", tool->name, setups[i].cipher,
                 setups[i].paper_seal_us, tool->rate * trials[i].seal_ns / 1000,
                 setups[i].paper_both_us,
                 tool->rate * (trials[i].seal_ns + trials[i].open_ns) / 1000);
  }
  sv_table_finish(table, bench);
}
