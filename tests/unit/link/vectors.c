/* The published test vectors of Noise (from cacophony) and of CPace (from its draft). They are not
 * kept here: the tests read them from $SECUREVOICE_SHARED/data/vectors, and skip without it. */
#include <glib.h>

#include "link/keying/cpace.h"
#include "link/keying/noise.h"

static char *read_vectors(const char *name) {
  const char *shared = g_getenv("SECUREVOICE_SHARED");
  g_autofree char *path = g_build_filename(shared ? shared : "", "data", "vectors", name, NULL);
  char *text = NULL;
  if (!g_file_get_contents(path, &text, NULL, NULL))
    g_test_skip_printf("%s is missing", path);
  return text;
}

typedef struct {
  size_t size;
  uint8_t data[256];
} Bytes;

/* The hex string after the next `"name":`, from `*at`, which moves on to it. */
static Bytes next_field(const char **at, const char *name) {
  g_autofree char *key = g_strdup_printf("\"%s\":", name);
  const char *found = strstr(*at, key);
  Bytes bytes = {0};
  if (found) {
    *at = strchr(found + strlen(key), '"') + 1;
    g_assert_cmpint(sodium_hex2bin(bytes.data, sizeof bytes.data, *at, strcspn(*at, "\""), NULL,
                                   &bytes.size, NULL),
                    ==, 0);
  }
  return bytes;
}

static Bytes field(const char *text, const char *name) {
  return next_field(&text, name);
}

static void give(void *bytes, uint8_t *out, size_t size) {
  memcpy(out, ((Bytes *)bytes)->data, size);
}

static void check_pattern(const char *text, const char *name, const SvNoisePattern *pattern) {
  g_autofree char *protocol = g_strdup_printf("\"Noise_%s_25519_ChaChaPoly_SHA256\"", name);
  const char *start = strstr(text, protocol), *end = strstr(start, "\"protocol_name\"");
  g_autofree char *vector = end ? g_strndup(start, end - start) : g_strdup(start);
  Bytes prologue = field(vector, "init_prologue"), psk = field(vector, "init_psks");
  Bytes ephemerals[] = {field(vector, "init_ephemeral"), field(vector, "resp_ephemeral")};
  Bytes statics[] = {field(vector, "init_static"), field(vector, "resp_static")};
  SvNoise ends[2];
  for (int end_number = 0; end_number < 2; end_number++) {
    sv_noise_start(&ends[end_number], pattern, end_number == 0, prologue.data, prologue.size);
    sv_key_pair_from_secret(&ends[end_number].identity, statics[end_number].data);
    memcpy(ends[end_number].psk, psk.data, SV_KEY_SIZE);
  }
  const char *at = vector;
  for (int message = 0; message < 6; message++) {
    Bytes payload = next_field(&at, "payload"), expected = next_field(&at, "ciphertext"), got;
    SvWriter out = sv_writer(got.data, sizeof got.data);
    SvReader in = sv_reader(expected.data, expected.size);
    g_assert_true(sv_noise_write(&ends[message % 2], &(SvRandom){give, &ephemerals[message % 2]},
                                 payload.data, payload.size, &out));
    g_assert_cmpmem(got.data, out.size, expected.data, expected.size);
    g_assert_true(sv_noise_read(&ends[!(message % 2)], &in, got.data, payload.size));
    g_assert_cmpmem(got.data, payload.size, payload.data, payload.size);
  }
  Bytes hash = field(vector, "handshake_hash");
  g_assert_cmpmem(ends[0].hash, SV_KEY_SIZE, hash.data, hash.size);
}

static void noise(void) {
  g_autofree char *text = read_vectors("noise.json");
  if (!text)
    return;
  check_pattern(text, "NN", &sv_noise_nn);
  check_pattern(text, "NNpsk0", &sv_noise_nn_psk0);
  check_pattern(text, "NNpsk2", &sv_noise_nn_psk2);
  check_pattern(text, "XX", &sv_noise_xx);
}

static SvCpaceField view(const Bytes *bytes) {
  return (SvCpaceField){bytes->data, bytes->size};
}

static void assert_field(const char *text, const char *name, const uint8_t *got, size_t size) {
  Bytes expected = field(text, name);
  g_assert_cmpmem(got, size, expected.data, expected.size);
}

static void cpace(void) {
  g_autofree char *text = read_vectors("cpace.json");
  if (!text)
    return;
  Bytes password = field(text, "PRS"), channel = field(text, "CI"), session = field(text, "sid");
  Bytes data_a = field(text, "ADa"), data_b = field(text, "ADb");
  uint8_t generator[32], share_a[32], share_b[32], shared[32], key[SV_CPACE_KEY_SIZE];
  sv_cpace_generator(generator, view(&password), view(&channel), view(&session));
  assert_field(text, "g", generator, 32);
  g_assert_true(sv_cpace_multiply(share_a, field(text, "ya").data, generator));
  g_assert_true(sv_cpace_multiply(share_b, field(text, "yb").data, generator));
  assert_field(text, "Ya", share_a, 32);
  assert_field(text, "Yb", share_b, 32);
  g_assert_true(sv_cpace_multiply(shared, field(text, "ya").data, share_b));
  assert_field(text, "K", shared, 32);
  sv_cpace_key(key, view(&session), shared,
               (SvCpaceField[]){{share_a, 32}, view(&data_a), {share_b, 32}, view(&data_b)});
  assert_field(text, "ISK_IR", key, sizeof key);

  Bytes scalar = field(text, "s");
  g_assert_true(sv_cpace_multiply(shared, scalar.data, field(text, "X").data));
  assert_field(text, "G.scalar_mult_vfy(s,X)", shared, 32);
  g_assert_false(sv_cpace_multiply(shared, scalar.data, field(text, "Invalid Y1").data));
  g_assert_false(sv_cpace_multiply(shared, scalar.data, field(text, "Invalid Y2").data));
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_assert_cmpint(sodium_init(), >=, 0);
  g_test_add_func("/vectors/noise", noise);
  g_test_add_func("/vectors/cpace", cpace);
  return g_test_run();
}
